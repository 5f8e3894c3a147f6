"""A team as a Mermaid flowchart."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from teamgraph.members.member import Member
from teamgraph.teams.drawing.diagram import Box, diagram

_ARROWS = {"next": "-->", "route": "-->", "branch": "-.->", "loop": "-.->|loop|", "handoff": "==>|handoff|"}
_SHAPES = {"function": "[{}]", "graph": "[[{}]]", "hub": "{{{{{}}}}}", "end": "([{}])"}
# Mermaid reads Markdown, HTML, icons, formulas and "direction TB" even inside quotes. So all punctuation becomes
# an entity, except where it is plainly part of a sentence or a name.
_HARMLESS = r"[,?()]|(?<=[A-Za-z])[.:](?= |$)|(?<=[A-Za-z0-9])[-_](?=[A-Za-z0-9])"
_SPECIAL = re.compile(rf"(?!{_HARMLESS})[!-/:-@\[-`{{-~¶ﬂ]|(?<=direction) ")

_Ids = dict[Box, str]


def mermaid(member: Member) -> str:
    root = diagram(member)
    numbers = count(1)
    ids: _Ids = defaultdict(lambda: f"n{next(numbers)}")
    lines = list(_declared(root, ids))
    # Links come last: inside a subgraph, one would pull its other end in.
    for box in root.walk():
        if box.hub:
            arrow = "<-->" if box.kind == "network" else "-->"
            lines += [f"{ids[box.hub]} {arrow} {ids[inner]}" for inner in box.inside]
        for link in box.links:
            lines.append(f"{ids[link.source]} {'<' * link.both_ways}{_ARROWS[link.kind]} {ids[link.target]}")
    return "\n".join(["flowchart TD", *(f"  {line}" for line in lines)])


def _declared(box: Box, ids: _Ids) -> Iterator[str]:
    title = box.name if box.kind in ("hub", "end", "agent") else f"{box.name} ({box.kind})"
    details = list(filter(None, [box.description, *box.notes]))
    if not box.rows:
        yield ids[box] + _SHAPES.get(box.kind, "({})").format(_label(title, *details))
        return
    # A subgraph's title has room for one line.
    yield f"subgraph {ids[box]}[{_label(title)}]"
    yield "  direction TB"
    if details:
        yield f"  {ids[box]}_about>{_label(*details)}]"
    for inner in filter(None, [box.hub, *box.inside]):
        yield from (f"  {line}" for line in _declared(inner, ids))
    yield "end"


def _label(*lines: str) -> str:
    return '"' + "<br>".join(_SPECIAL.sub(lambda found: f"#{ord(found[0])};", line) for line in lines) + '"'
