"""Markers in a streamed report become numbered citations, each backed by a real quotation."""

import re
from collections.abc import Iterable

from teamgraph.documents.markers import BRACKETED, Reference, only_references, references
from teamgraph.documents.passage import Passage
from teamgraph.documents.sources import Source, sources_section

# A token that reaches the end of the text so far may still grow, and is held back. Nothing else
# depends on what comes later, so the output is the same however the text is split.
_TOKEN = re.compile(rf"(?P<space> ?){BRACKETED}|(?P<ticks>`+|~+)|\n| \Z")
_HOME_MADE = re.compile(
    r"(?:\^|(?:source|ref|来源|來源):? ?)?[1-9]\d{0,2}(?: ?[,，、;–-] ?[1-9]\d{0,2})*(?:[:†].*†?source)?",
    re.IGNORECASE,
)
_OUR_SHAPE = re.compile(r"[a-z]\d[a-z\d]{4}")
_SUBSCRIPTED = re.compile(r"[A-Za-z0-9_\])]")


class Citations:
    """Numbers the citations of one report: `add` passages, `feed` the text, then `close`."""

    def __init__(self) -> None:
        self._passages: dict[str, Passage] = {}
        self._sources: dict[tuple[str, str, str], Source] = {}
        self._preformatted: set[int] = set()  # Sources that quote lines of code or of a table.
        self._held = ""
        self._written: list[str] = []
        self._previous = "\n"  # The last character written that is not a space.
        self._touching = False  # Whether the next token would directly follow a name, as in `a[3]`.
        self._fence = ""  # What opened the code block that we are in.
        self._inline = ""  # Likewise, for code within a line.

    @property
    def sources(self) -> list[Source]:
        """What has been cited so far, in order of first use."""
        return list(self._sources.values())

    def add(self, passages: Iterable[Passage]) -> None:
        """Allow these passages to be cited."""
        self._passages.update((passage.id, passage) for passage in passages)

    def feed(self, text: str) -> str:
        """Take the next piece of the report, and return what can be shown now."""
        if not self._passages:
            self._write(text)
            return text
        return self._scan(self._held + text, final=False)

    def close(self) -> str:
        """Return the rest of the report, and its list of sources in Markdown."""
        rest = self._scan(self._held, final=True)
        if not self._sources:
            return rest
        report = "".join(self._written)
        gap = "" if report.endswith("\n") else "\n"
        if self._fence:
            gap += self._fence + "\n"
        return f"{rest}{gap}\n{sources_section(self.sources, report, self._preformatted)}"

    def _scan(self, text: str, *, final: bool) -> str:
        already, position, end = len(self._written), 0, len(text)
        for token in _TOKEN.finditer(text):
            if token.end() == len(text) and not final and token[0] != "\n":
                end = token.start()
                break
            self._write(text[position : token.start()])
            position = token.end()
            if token["close"] or token["round_close"]:
                self._brackets(token, following=text[position : position + 1])
            elif token["square"] and position == len(text) and self._cut_off(token["square"]):
                continue
            else:
                self._track_code(token[0])
                self._write(token[0])
        self._write(text[position:end])
        self._held = text[end:]
        return "".join(self._written[already:])

    def _write(self, text: str) -> None:
        if text:
            self._written.append(text)
            self._previous = text.rstrip(" \t")[-1:] or self._previous
            self._touching = bool(_SUBSCRIPTED.match(text[-1]))

    def _track_code(self, token: str) -> None:
        if token == "\n":
            if len(self._inline) >= 3:
                self._fence = self._inline  # It began after a bullet or a quotation mark.
            self._inline = ""
        elif self._fence:
            if token.startswith(self._fence) and self._previous in "\n>":
                self._fence = ""
        elif self._inline:
            if token == self._inline:
                self._inline = ""
        elif token.startswith("`") or (token.startswith("~~~") and self._previous == "\n"):
            self._inline = token

    def _brackets(self, token: re.Match[str], *, following: str) -> None:
        inside = token["square"] or token["round"] or ""
        cited = references(inside)
        known = [reference for reference in cited if reference.id in self._passages]
        if known and (token["close"] or only_references(inside)):
            numbers = "".join(dict.fromkeys(f"[{self._number(reference)}]" for reference in known))
            # "[1](...)" would be a link, and to wherever the model pleased.
            self._write(token["space"] + numbers + _spare_bracket(token) + " " * (following == "("))
            self._touching = False
        elif token["close"] and following != "(" and self._is_false_citation(token, cited):
            self._write(_spare_bracket(token))
            self._touching = False
        else:
            self._write(token[0])

    def _is_false_citation(self, token: re.Match[str], cited: list[Reference]) -> bool:
        inside, group = token["square"].strip(), token[0].lstrip()
        if self._fence or self._inline or self._previous == "=":
            return False
        subscript = self._touching and token[0].startswith("[")
        if cited and only_references(inside):
            suspect = not subscript or any(_OUR_SHAPE.fullmatch(reference.id) for reference in cited)
        else:
            suspect = not subscript and bool(_HOME_MADE.fullmatch(inside))
        # "[1, 2, 3]" or "[sha256]" may be quoted from a document. A lone number would pass for ours.
        return suspect and (inside.isdigit() or not any(group in passage.text for passage in self._passages.values()))

    def _cut_off(self, inside: str) -> bool:
        """Whether the report ends in the middle of a marker, as when the model runs out of tokens."""
        return any(name.startswith(inside[:6]) for name in self._passages)

    def _number(self, reference: Reference) -> int:
        passage = self._passages[reference.id]
        spans = passage.sentences() or [(0, 0)]
        # Sentence numbers that the passage does not have still point to the right passage.
        if reference.first and reference.last:
            spans = spans[reference.first - 1 : reference.last] or spans
        start, end = spans[0][0], spans[-1][1]
        place = passage.path, passage.location_of(start, end), passage.text[start:end]
        source = self._sources.setdefault(place, Source(len(self._sources) + 1, *place, passage.url))
        laid_out = any(kind != "item" and first < end and start < last for kind, first, last in passage.blocks)
        if laid_out and "\n" in source.quote:
            self._preformatted.add(source.n)
        return source.n


def _spare_bracket(token: re.Match[str]) -> str:
    """The last bracket of "[see [k3f9a2]]" belongs to the text around the marker."""
    opened = token.start("square") - token.end("space")
    return token["close"][opened:] if token["close"] else ""
