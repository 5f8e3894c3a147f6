"""From a validated team file to members.

The constructors check names too, but cannot know on which line a name stands. So names are checked here first.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langgraph.pregel import Pregel

from teamgraph.errors import UsageError
from teamgraph.members.adopt import as_member
from teamgraph.members.agent import Agent
from teamgraph.members.function import Callback
from teamgraph.members.member import Member
from teamgraph.models.names import chat_model
from teamgraph.names import folded
from teamgraph.teamfile import schema
from teamgraph.teamfile.code import Code
from teamgraph.teamfile.equipment import Equipment, Late, LateAgent
from teamgraph.teamfile.places import Place, choices
from teamgraph.teamfile.tools import Sources
from teamgraph.teams.drawing.branches import declared_targets
from teamgraph.teams.network import Network
from teamgraph.teams.supervisor import Supervisor
from teamgraph.teams.team import Team
from teamgraph.teams.workflow import END, Workflow

_Constructor = Callable[..., Member]
"""It lacks only the settings that all members have."""


@dataclass
class _Handoff:
    by: str
    to: str
    place: Place
    within_reach: list[str] = field(default_factory=list)


def build(spec: schema.MemberSpec, place: Place, folder: Path) -> Member:
    builder = _Builder(folder)
    root = builder.member(spec, place)
    # A lone agent may yet be put in a team.
    for lost in builder.handoffs if isinstance(root, Team) else ():
        raise lost.place.error(
            f'"{lost.by}" hands over to "{lost.to}", which is not a member of a network or workflow around it. '
            + choices(lost.to, lost.within_reach, "Members")
        )
    if builder.models:
        _place_model_errors(root, builder.models)
    return root


def _place_model_errors(root: Member, models: Sequence[tuple[Member, str, Place]]) -> None:
    """A missing key or provider shows only when a run starts, as loading needs neither. It still gets its line."""
    prepare = root.prepare

    def placed() -> None:
        try:
            prepare()
        except UsageError:
            for member, name, place in models:
                if member.model == name:
                    with place.blamed():
                        chat_model(name)
            raise

    root.prepare = placed  # type: ignore[method-assign]


class _Builder:
    def __init__(self, folder: Path) -> None:
        self.code, self.sources = Code(folder), Sources(folder)
        self.handoffs: list[_Handoff] = []
        """Those that no team has taken yet."""
        self.models: list[tuple[Member, str, Place]] = []

    def member(self, spec: Any, place: Place, *, is_tool: bool = False) -> Member:
        if spec.input and not is_tool:
            raise (place / "input").error('"input" is for a member that is listed under "tools". Remove it.')
        if isinstance(spec, schema.ImportedSpec):
            return self._imported(spec, place)
        kinds: dict[type, Callable[[Any, Place], _Constructor]] = {
            schema.AgentSpec: self._agent,
            schema.SupervisorSpec: self._supervisor,
            schema.NetworkSpec: self._network,
            schema.WorkflowSpec: self._workflow,
        }
        earlier = len(self.handoffs)
        constructor, settings = kinds[type(spec)](spec, place), self._settings(spec, place)
        with place.blamed():
            member = constructor(**settings)
        if isinstance(member, Team) and member.takes_handoffs:
            self.handoffs[earlier:] = [each for each in self.handoffs[earlier:] if each.to not in member.members]
            for handoff in self.handoffs[earlier:]:
                handoff.within_reach += member.members
        if isinstance(spec.model, str):
            self.models.append((member, spec.model, place / "model"))
        return member

    def _settings(self, spec: schema.MemberSpec, place: Place) -> dict[str, Any]:
        settings = spec.model_dump(include={"name", "description"}) | {
            "share": self.code.function(spec.share, place / "share"),
            "output": self.code.typed("Output", spec.output, place / "output"),
            "state_schema": self.code.typed("State", spec.state, place / "state"),
        }
        if isinstance(spec, schema.ModelledSpec):
            settings["model"] = self.code.instance(spec.model, place / "model", BaseChatModel, "a chat model")
        if isinstance(spec, schema.InstructedSpec):
            settings["instructions"] = self.code.function(spec.instructions, place / "instructions", or_text=True)
            settings["middleware"] = [
                self.code.instance(each, place / "middleware" / index, AgentMiddleware, "agent middleware")
                for index, each in enumerate(spec.middleware)
            ]
        return settings

    def _imported(self, spec: schema.ImportedSpec, place: Place) -> Member:
        found = self.code.named(spec.path, place / "import")
        if isinstance(found, Member):
            _refuse_settings(spec, place, "an agent or a team", allowed={"input"})
            self.handoffs += [_Handoff(found.name, name, place) for name in sorted(found.hands_to())]
            return found
        if spec.output and spec.convert_output:
            raise (place / "output").error('Keep either "output" or "convert_output".')
        settings = self._settings(spec, place)
        for key, path in ("input", spec.convert_input), ("output", spec.convert_output):
            if path:
                settings[key] = self.code.function(schema.Import(**{"import": path}), place / f"convert_{key}")
        if isinstance(found, Pregel):
            if "messages" not in found.channels and not (spec.convert_input and spec.convert_output):
                raise place.error('This graph has no "messages". Give it "convert_input" and "convert_output".')
            if found.name == "LangGraph":
                settings["name"] = spec.name or spec.path.rpartition(":")[2]
        with place.blamed():
            return as_member(found, **settings)

    def _members(self, entries: Sequence[tuple[Any, Place]]) -> dict[str, Member]:
        members: dict[str, Member] = {}
        first: dict[str, Place] = {}
        for spec, place in entries:
            member = self.member(spec, place)
            if other := first.get(folded(member.name)):
                raise place.error(f'The name "{member.name}" is taken by the member on line {other.line}. Rename one.')
            members[member.name], first[folded(member.name)] = member, place
        return members

    def _agent(self, spec: schema.AgentSpec, place: Place) -> _Constructor:
        entries = [(self._tools(entry, here), here) for entry, here in _items(spec.tools, place / "tools")]
        middleware = (self.code.named(each.path, here) for each, here in _items(spec.middleware, place / "middleware"))
        theirs = [tool.name for each in middleware for tool in getattr(each, "tools", ())]
        equipment = Equipment(spec.name, entries, _items(spec.approve, place / "approve"), theirs)
        self.handoffs += [_Handoff(spec.name, name, here) for name, here in _items(spec.handoffs, place / "handoffs")]
        kind = partial(LateAgent, equipment) if equipment.late else Agent
        at_hand = equipment.settings(make_late=False)
        return partial(kind, **at_hand, handoffs=spec.handoffs, tool_timeout=spec.tool_timeout)

    def _tools(self, spec: Any, place: Place) -> Sequence[Any] | Late:
        if spec == "web":
            return self.sources.web(place)
        if isinstance(spec, schema.DocumentsSpec):
            return self.sources.documents(spec, place)
        if isinstance(spec, schema.McpSpec):
            return self.sources.mcp(spec, place)
        if isinstance(spec, schema.ImportedSpec):
            found = self.code.named(spec.path, place / "import")
            if not isinstance(found, Member | Pregel):
                _refuse_settings(spec, place, "a tool", allowed=set())
                return found if isinstance(found, list | tuple) else [found]
        arguments = self.code.typed("Input", spec.input, place / "input")
        return [self.member(spec, place, is_tool=True).as_tool(input=arguments)]

    def _supervisor(self, spec: schema.SupervisorSpec, place: Place) -> _Constructor:
        members = self._members(_items(spec.members, place / "members"))
        return partial(Supervisor, list(members.values()), stepwise=spec.stepwise, approve_plan=spec.approve_plan)

    def _network(self, spec: schema.NetworkSpec, place: Place) -> _Constructor:
        members = self._members(_items(spec.members, place / "members"))
        if spec.start:
            (place / "start").require(spec.start, members, "The start is")
        for source, targets in spec.routes.items():
            (place / "routes" / source).require(source, members, "The routes name")
            for target, here in _items(targets, place / "routes" / source):
                here.require(target, members, f'"{source}" hands over to')
        return partial(Network, list(members.values()), start=spec.start, routes=spec.routes)

    def _workflow(self, spec: schema.WorkflowSpec, place: Place) -> _Constructor:
        groups = [
            _items(stage.parallel, here / "parallel") if isinstance(stage, schema.Parallel) else [(stage, here)]
            for stage, here in _items(spec.stages, place / "stages")
        ]
        entries = [entry for group in groups for entry in group]
        members = self._members(entries)
        if END in members:
            raise entries[list(members).index(END)][1].error(f'"{END}" ends a workflow. Give the member another name.')
        if spec.answer:
            (place / "answer").require(spec.answer, members, "The answer is to come from")
        branches = {
            source: self._branch(source, branch, list(members), place / "branches" / source)
            for source, branch in spec.branches.items()
        }
        in_order = iter(members.values())
        stages = [[next(in_order) for _ in group] for group in groups]
        return partial(Workflow, stages, branches=branches, max_rounds=spec.max_rounds, answer=spec.answer)

    def _branch(self, source: str, spec: Any, members: list[str], place: Place) -> Any:
        place.require(source, members, "The branches name")
        if not (branch := self.code.function(spec, place)):
            raise place.error(f'"{source}" has no branch to choose. To stop after it, give it [{END}].')
        if callable(branch):
            with place.blamed():
                Callback(branch)
        for target, here in _items(declared_targets(branch) or [] if callable(branch) else branch, place):
            if target is not None:
                here.require(target, [*members, END], f'"{source}" branches to')
        return branch


def _items(items: Sequence[Any], place: Place) -> list[tuple[Any, Place]]:
    return [(item, place / index) for index, item in enumerate(items)]


def _refuse_settings(spec: schema.ImportedSpec, place: Place, what: str, allowed: set[str]) -> None:
    for key in sorted(spec.model_fields_set - allowed - {"path"}):
        raise (place / key).error(f'{spec.path} is {what}, whose settings are in its code. Remove "{key}".')
