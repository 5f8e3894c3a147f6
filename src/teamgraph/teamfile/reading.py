"""From a file to plain data, with the line of every part.

Every scalar stays text until the schema says what it is. So `no`, `007` and `1.10` can be names.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from teamgraph.errors import UsageError
from teamgraph.teamfile.places import Keys, Place

MOST_BYTES = 1_000_000
MOST_VALUES = 20_000
MOST_LEVELS = 50

_NULLS = ("", "~", "null", "Null", "NULL")
_TAGS = ("tag:yaml.org,2002:str", "tag:yaml.org,2002:seq", "tag:yaml.org,2002:map")
_TOO_DEEP = f"It nests more than {MOST_LEVELS} levels deep, or an alias contains itself. Flatten it."
_TOO_MANY = (
    f"With any aliases spelled out, it has over {MOST_VALUES:,} keys and values or {MOST_BYTES:,} characters. "
    "Use fewer, or build the team in Python."
)
_QUOTE = "Put the text in quotes."
# By the words of PyYAML's complaint.
_FIXES = {
    "'\\t'": "Indent with spaces, not tabs.",
    "'`'": "Remove the ``` lines of a Markdown block, or put the text in quotes.",
    "mapping values are not allowed": 'Check the indentation, and put text that contains ": " in quotes.',
    "could not find expected ':'": 'Write "key: value", with a plain colon and a space after it.',
    "another document": 'A file holds one team. Remove this "---".',
    "undefined alias": "Define it above with &name. If this is text, put it in quotes.",
    "flow": "Close the bracket. Inside [ ] and { }, put text such as ${NAME} or list[str] in quotes.",
    "escape": "Use single quotes around text with backslashes.",
    "quoted scalar": "Close the quote.",
    "cannot start any token": _QUOTE,
    "while scanning an a": _QUOTE,
}
# Pasted from a page, or typed in Chinese mode, these look like the spaces that YAML needs.
_FALSE_SPACE = re.compile(r" *(?:-|(?:- )?[\w-]+:)?([\xa0\u3000])")


class Unquoted(str):
    """Text that may turn out to be a number or a truth value."""


def read(file: Path) -> tuple[Any, Place]:
    place = Place(str(file))
    root = _parsed(_text(file), place)
    if root is None:
        raise place.error('The file is empty. The smallest team is one line: "agent: helper".')
    place.lines[()] = _line(root)
    return _Walk(place).value(root, (), 0), place


def _text(file: Path) -> str:
    from teamgraph.documents.readers import UnreadableError
    from teamgraph.documents.readers.text import decode

    try:
        with file.open("rb") as stream:
            data = stream.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise UnreadableError(f"it is larger than {MOST_BYTES:,} bytes")
        return decode(data) if data else ""
    except (OSError, ValueError, UnreadableError) as error:
        why = getattr(error, "strerror", None) or error
        raise UsageError(f"Cannot read the team file {file}: {why}.") from None


def _parsed(text: str, place: Place) -> yaml.Node | None:
    try:
        root: yaml.Node | None = _Composer(text, place).get_single_node()
    except yaml.MarkedYAMLError as error:
        # PyYAML's own message quotes the line, which may hold a secret.
        problem = ", ".join(filter(None, [error.context, error.problem]))
        fix = next((fix for words, fix in _FIXES.items() if words in problem), "Check the indentation and quotes.")
        # What was left open is found out later than it was written.
        left_open = any(words in problem for words in ("simple key", "flow", "quoted scalar"))
        mark = (error.context_mark if left_open else None) or error.problem_mark
        line = mark.line + 1 if mark else 1
        for at, written in list(enumerate(text.split("\n", line), 1))[max(0, line - 2) : line]:
            if found := _FALSE_SPACE.match(written):
                line, fix = at, f"Replace the character U+{ord(found[1]):04X} with a plain space."
                break
        raise place.error(f"This is not valid YAML ({problem}). {fix}", line) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise place.error(f"YAML does not allow the character U+{error.character:04X}. Delete it.", line) from None
    except UsageError:
        raise
    except (ValueError, OverflowError) as error:  # Such as "\U99999999".
        raise UsageError(f"{place.file}: This is not valid YAML ({error}). {_FIXES['escape']}") from None
    return root


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


class _Composer(yaml.BaseLoader):
    """Stops at the limits, since parsing all of a large file takes seconds."""

    def __init__(self, text: str, place: Place) -> None:
        super().__init__(text)
        self._place = place
        self._values = self._level = 0

    def compose_node(self, parent: Any, index: Any) -> yaml.Node:
        if self._level > MOST_LEVELS or self._values > MOST_VALUES:
            raise self._place.error(_TOO_DEEP if self._level > MOST_LEVELS else _TOO_MANY, self.line + 1)
        self._values += 1
        self._level += 1
        node = super().compose_node(parent, index)
        self._level -= 1
        return node


class _Walk:
    """Spells out aliases, and counts as it goes, since a few lines of them can stand for billions of values."""

    def __init__(self, place: Place) -> None:
        self._place = place
        self._values = self._characters = 0

    def value(self, node: yaml.Node, keys: Keys, level: int) -> Any:
        self._admit(node, level)
        if isinstance(node, yaml.ScalarNode):
            if node.style:
                return node.value
            return None if node.value in _NULLS else Unquoted(node.value)
        if isinstance(node, yaml.SequenceNode):
            self._place.lines.update({(*keys, index): _line(item) for index, item in enumerate(node.value)})
            return [self.value(item, (*keys, index), level + 1) for index, item in enumerate(node.value)]
        entries = self._entries(node, level)
        self._place.lines.update({(*keys, key): line for key, (line, _) in entries.items()})
        return {key: self.value(item, (*keys, key), level + 1) for key, (_, item) in entries.items()}

    def _entries(self, mapping: yaml.Node, level: int) -> dict[str, tuple[int, yaml.Node]]:
        entries: dict[str, tuple[int, yaml.Node]] = {}
        for key, item in mapping.value:
            self._admit(key, level)
            if not isinstance(key, yaml.ScalarNode):
                raise self._place.error("A key must be text. Put text that starts with { or [ in quotes.", _line(key))
            if key.value in entries:
                first = entries[key.value][0]
                raise self._place.error(f'"{key.value}" is already set on line {first}. Keep one.', _line(key))
            entries[key.value] = _line(key), item
        if "<<" in entries:
            line, merged = entries.pop("<<")
            for base in merged.value if isinstance(merged, yaml.SequenceNode) else [merged]:
                if not isinstance(base, yaml.MappingNode):
                    raise self._place.error('"<<" takes the alias of a mapping, as in "<<: *defaults".', line)
                self._admit(base, level + 1)
                entries = self._entries(base, level + 1) | entries
        return entries

    def _admit(self, node: yaml.Node, level: int) -> None:
        self._values += 1
        self._characters += len(node.value) if isinstance(node, yaml.ScalarNode) else 0
        if level > MOST_LEVELS:
            raise self._place.error(_TOO_DEEP, _line(node))
        if self._values > MOST_VALUES or self._characters > MOST_BYTES:
            raise self._place.error(_TOO_MANY, _line(node))
        if node.tag not in _TAGS:
            tag = node.tag.replace("tag:yaml.org,2002:", "!!")
            raise self._place.error(f"Tags such as {tag} are not read. Remove it, or quote the text.", _line(node))
