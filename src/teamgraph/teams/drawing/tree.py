"""A team as an indented tree, for the terminal."""

from collections import defaultdict
from collections.abc import Iterator

from teamgraph.members.member import Member
from teamgraph.teams.drawing.diagram import Box, diagram

_WORDS = {
    "next": "then",
    "route": "may hand over to",
    "branch": "may branch to",
    "loop": "may loop back to",
    "handoff": "may hand off to",
}

_Leads = dict[Box, dict[str, list[str]]]


def text(member: Member) -> str:
    """Plain text, with no colour codes."""
    root = diagram(member)
    leads: _Leads = defaultdict(lambda: defaultdict(list))
    for link in (link for box in root.walk() for link in box.links):
        leads[link.source][link.kind].append(link.target.name)
        if link.both_ways:
            leads[link.target][link.kind].append(link.source.name)
    return "\n".join(_lines(root, leads))


def _lines(box: Box, leads: _Leads) -> Iterator[str]:
    yield f"{box.name} ({box.kind})" + (f": {box.description}" if box.description else "")
    rows = [row for row in box.rows if row[0].kind != "end"]
    details = [*box.notes, *(f"{_WORDS[kind]} → {', '.join(names)}" for kind, names in leads[box].items())]
    for detail in [*details, *([box.hub.name] if box.hub else [])]:
        yield f"{'│' if rows else ' '} {detail}"
    parts = [
        list(_lines(row[0], leads))
        if len(row) == 1
        else ["in parallel", *_branches([list(_lines(each, leads)) for each in row])]
        for row in rows
    ]
    yield from _branches(parts)


def _branches(parts: list[list[str]]) -> Iterator[str]:
    for number, (first, *rest) in enumerate(parts, 1):
        fork, stem = ("└── ", "    ") if number == len(parts) else ("├── ", "│   ")
        yield fork + first
        yield from (stem + line for line in rest)
