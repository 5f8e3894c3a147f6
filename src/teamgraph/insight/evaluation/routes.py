"""Who took part in a run, and whether that was the expected route."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby

from teamgraph.names import folded
from teamgraph.runs.events import Event


@dataclass(frozen=True)
class Visit:
    path: tuple[str, ...]
    worked: bool
    """False for one that only passed the request on, as a network's first member often must."""


def visits_in(events: Iterable[Event]) -> list[Visit]:
    """In the order in which they began. A team that put members to work is there through them."""
    starts: dict[str, Event] = {}
    handed: set[str] = set()
    acted: set[str] = set()
    for event in events:
        if event.kind == "start" and not (event.agent == "output" and event.span.endswith("/output")):
            starts.setdefault(event.span, event)  # Other than the agent that gives a team's answer its type.
        elif event.kind == "handoff":
            handed.update([span for span, start in starts.items() if start.agent == event.data["by"]][-1:])
        elif event.kind in ("tool_start", "pending"):
            acted.add(event.span.rpartition("/")[0])
    teams = {span for span, start in starts.items() if start.data["member"] in ("supervisor", "network", "workflow")}
    led = {span for span in teams if any(other.startswith(f"{span}/") for other in starts)}
    branching = {start.path for start in starts.values() if start.data["member"] == "workflow"}
    return [
        # A workflow's stage does its work and then hands over.
        Visit(start.path, span in acted or span not in handed or start.path[:-1] in branching)
        for span, start in starts.items()
        if span not in led
    ]


def follows(visits: Sequence[Visit], stages: Sequence[Sequence[str]]) -> bool:
    """The named members took part in this order, the last of them did work, and nobody else did any."""
    # The outermost team is named only for what it does by itself.
    paths = [list(map(folded, visit.path[1:] or visit.path)) for visit in visits]
    named = {folded(name) for stage in stages for name in stage}
    # A member's subagents are part of it, and so is the agent that called a subagent that is named.
    callers = {tuple(path[:end]) for path in paths if named & set(path) for end in range(len(path))}
    for visit, path in zip(visits, paths, strict=True):
        if visit.worked and not named & set(path) and tuple(map(folded, visit.path[1:])) not in callers:
            return False
    after = 0
    for number, stage in enumerate(stages, 1):
        counted = [at for at in range(after, len(visits)) if visits[at].worked or number < len(stages)]
        found = [next((at for at in counted if folded(name) in paths[at]), -1) for name in stage]
        if -1 in found:
            return False
        after = max(found) + 1
    return True


def route_text(visits: Sequence[Visit]) -> str:
    """Those that only passed the request on are in brackets."""
    names = (visit.path[-1] if visit.worked else f"({visit.path[-1]})" for visit in visits)
    return " > ".join(name for name, _ in groupby(names))
