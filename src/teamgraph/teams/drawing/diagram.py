"""A team as boxes and links. All three drawings are views of this."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from teamgraph.members.agent import Agent
from teamgraph.members.function import Callback
from teamgraph.members.hosted import MemberTool
from teamgraph.members.member import Member
from teamgraph.runs.state import fields_of
from teamgraph.teams.drawing.branches import declared_targets
from teamgraph.teams.network import Network
from teamgraph.teams.supervisor import Supervisor
from teamgraph.teams.team import Team
from teamgraph.teams.workflow import END, Workflow

LinkKind = Literal["next", "route", "branch", "loop", "handoff"]

_LONGEST_DESCRIPTION = 160
_MOST_LISTED = 12
_MOST_OPEN_ROUTES = 8
# Persian words and many emoji are spelled with these.
_JOINERS = "\u200c\u200d"


@dataclass(eq=False)
class Box:
    name: str
    kind: str
    """A member's kind, or "hub" or "end"."""
    description: str = ""
    notes: list[str] = field(default_factory=list)
    rows: list[list[Box]] = field(default_factory=list)
    """What is inside, in order. Members that share a row run in parallel."""
    hub: Box | None = None
    """It stands for a link to everything inside."""
    links: list[Link] = field(default_factory=list)
    """Those that end on a box directly inside. A handoff may start deeper."""

    @property
    def inside(self) -> list[Box]:
        return [box for row in self.rows for box in row]

    def walk(self) -> Iterator[Box]:
        yield self
        for box in self.inside:
            yield from box.walk()


@dataclass(frozen=True)
class Link:
    source: Box
    target: Box
    kind: LinkKind
    both_ways: bool = False


def diagram(member: Member) -> Box:
    box = Box(_one_line(member.name), member.kind)
    _fill(box, member, {})
    return box


def _fill(box: Box, member: Member, reach: Mapping[str, tuple[Box, Box]]) -> None:
    """`reach` has, for each name that a handoff could go to, its box and its team's."""
    inside = [(each, Box(_one_line(each.name), each.kind)) for each in member.inside]
    by_name = {each.name: inner for each, inner in inside}
    box.description = _description(member)
    box.notes += _notes(member)
    box.rows = [[inner] for _, inner in inside]
    if isinstance(member, Team) and member.takes_handoffs:
        reach = {**reach, **{name: (inner, box) for name, inner in by_name.items()}}
    for each, inner in inside:
        _fill(inner, each, reach)
    if isinstance(member, Workflow):
        _link_stages(box, member, by_name)
    elif isinstance(member, Network):
        _link_routes(box, member, by_name)
    elif isinstance(member, Supervisor):
        box.hub = Box("delegates one step at a time" if member.stepwise else "plans and delegates", "hub")
    elif inside:
        box.hub = Box("calls as tools", "hub")
    for name in dict.fromkeys(member.handoffs if isinstance(member, Agent) else ()):
        if name in reach:
            target, team = reach[name]
            team.links.append(Link(box, target, "handoff"))
        else:
            box.notes.append(f"hands over to {_one_line(name)}, outside")


def _description(member: Member) -> str:
    # A team with none of its own describes itself by its members, which are drawn anyway.
    if isinstance(member, Team) and member.description.startswith(f"A team of {next(iter(member.members))}"):
        return ""
    text = _one_line(member.description)
    return text if len(text) <= _LONGEST_DESCRIPTION else f"{text[: _LONGEST_DESCRIPTION - 1]}…"


def _notes(member: Member) -> list[str]:
    lists: dict[str, list[str]] = {}
    if isinstance(member, Agent):
        lists["tools"] = [tool.name for tool in member.tools if not isinstance(tool.wired, MemberTool)]
        lists["tools"] += [tool.name for each in member.middleware for tool in getattr(each, "tools", ())]
        # A team file's agent has tools that are only made for a run.
        lists["tools"] += getattr(member, "late_tools", ())
        members = {tool.name: tool.wired.member.name for tool in member.tools if isinstance(tool.wired, MemberTool)}
        approve = {*(members.get(name, name) for name in member.approve), *getattr(member, "late_approve", ())}
        lists["needs approval"] = sorted(approve)
    if isinstance(member, Supervisor) and member.approve_plan:
        lists["needs approval"] = ["each plan"]
    lists["state"] = list(fields_of(member.state_schema))
    lists["output"] = list(member.output.model_fields) if member.output else []
    return [_one_line(f"{label}: {_listed(names)}") for label, names in lists.items() if names]


def _listed(names: list[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def _link_routes(box: Box, network: Network, boxes: Mapping[str, Box]) -> None:
    boxes[network.start].notes.append("starts")
    open_to_all = {name for name, targets in network.routes.items() if boxes.keys() <= {name, *targets}}
    if len(boxes) > 2 and len(open_to_all) == len(boxes):
        box.hub = Box("any may hand over to any", "hub")
        return
    # Links from many members to all the others would bury the routes that say something.
    noted = open_to_all if len(open_to_all) * (len(boxes) - 1) > _MOST_OPEN_ROUTES else set()
    for name in noted:
        boxes[name].notes.append("may hand over to anyone")
    routes = dict.fromkeys((one, other) for one in boxes if one not in noted for other in network.routes[one])
    order = {name: number for number, name in enumerate(boxes)}
    for source, target in routes:
        both_ways = source != target and (target, source) in routes
        if not both_ways or order[source] < order[target]:
            box.links.append(Link(boxes[source], boxes[target], "route", both_ways))


def _link_stages(box: Box, workflow: Workflow, members: Mapping[str, Box]) -> None:
    stages = [*workflow.stages, [END]]
    boxes = {**members, END: Box(END, "end")}
    index = {name: number for number, stage in enumerate(stages) for name in stage}
    chosen = {name: _successors(workflow, name, box) for name, box in members.items()}
    jumped_to = {target for targets in chosen.values() for target in targets}
    for name, targets in chosen.items():
        # When a member of a parallel stage always branches, the order never goes on from the others.
        overruled = name not in jumped_to and any(None not in chosen[each] for each in stages[index[name]])
        in_order = [] if overruled else stages[index[name] + 1]
        is_choice = len(targets) > 1
        for target in dict.fromkeys(each for one in targets for each in (in_order if one is None else [one])):
            if target in boxes and (target != END or END in jumped_to or is_choice):
                kind: LinkKind = "loop" if index[target] <= index[name] else "branch" if is_choice else "next"
                box.links.append(Link(boxes[name], boxes[target], kind))
    has_end = any(link.target is boxes[END] for link in box.links)
    box.rows = [[boxes[name] for name in stage] for stage in (stages if has_end else workflow.stages)]
    if any(link.kind == "loop" for link in box.links):
        box.notes.append(f"max rounds: {workflow.max_rounds}")
    if workflow.answer:
        boxes[workflow.answer].notes.append("gives the answer")


def _successors(workflow: Workflow, name: str, box: Box) -> list[str | None]:
    """`None` stands for the next stage. A function that chooses is noted on the box."""
    branch = workflow.branches.get(name)
    if not isinstance(branch, Callback):
        return [*branch] if branch else [None]
    targets = declared_targets(branch.function)
    called = getattr(branch.function, "__name__", "")
    chooser = f"{called}()" if called.isidentifier() else "a function"
    box.notes.append(f"{chooser} chooses who is next" if targets else f"{chooser} may choose any member next")
    return targets or [None]


def _one_line(text: str) -> str:
    """With everything that a terminal would obey, or XML refuse, spelled out."""
    words = " ".join(text.split())
    return "".join(char if char.isprintable() or char in _JOINERS else ascii(char)[1:-1] for char in words)
