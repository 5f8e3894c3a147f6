"""An agent's tools, some of which wait for its first run: so loading starts no server and builds no index."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from teamgraph.members.agent import Agent
from teamgraph.members.hosted import MemberTool
from teamgraph.members.tools import Tool
from teamgraph.runs.background import in_thread
from teamgraph.runs.job import Job, Model
from teamgraph.runs.work import Work
from teamgraph.teamfile.places import Place


@dataclass(frozen=True)
class Late:
    """Tools that are not made yet."""

    make: Callable[[], Sequence[Any]]
    names: Sequence[str]
    named_all: bool = True
    """If not, only a server knows the names, and `names` says which server."""


@dataclass(frozen=True)
class Equipment:
    owner: str
    entries: Sequence[tuple[Sequence[Any] | Late, Place]]
    approve: Sequence[tuple[str, Place]]
    from_middleware: Sequence[str]

    @property
    def late(self) -> list[Late]:
        return [entry for entry, _ in self.entries if isinstance(entry, Late)]

    def settings(self, *, make_late: bool) -> dict[str, Any]:
        """An agent's `tools` and `approve`. Without the late ones, names are checked as far as they are known."""
        tools: list[Any] = []
        made = {name: name for name in self.from_middleware}
        """Each tool's name, by the name that the file knows it by."""
        taken = list(made)
        for entry, place in self.entries:
            if isinstance(entry, Late) and not make_late:
                for name in entry.names if entry.named_all else ():
                    self._take(name, name, taken, place)
                continue
            for tool in entry.make() if isinstance(entry, Late) else entry:
                with place.blamed():
                    name = Tool.of(tool, self.owner).name
                written = tool.member.name if isinstance(tool, MemberTool) else name
                self._take(name, written, taken, place)
                tools.append(tool)
                made[name if written in made else written] = name
        if make_late or all(each.named_all for each in self.late):
            known = dict.fromkeys([*made, *(name for name in taken if name not in made.values())])
            for name, place in self.approve:
                place.require(name, known, f'"{self.owner}" needs approval for', "tool")
        return {"tools": tools, "approve": [made[name] for name, _ in self.approve if name in made]}

    def _take(self, name: str, written: str, taken: list[str], place: Place) -> None:
        if name in taken:
            raise place.error(f'{self.owner} has two tools named "{written}". Rename one, or give a server a "prefix".')
        taken.append(name)


class LateAgent(Agent):
    """It can be drawn at once. The agent with all of the tools is built when a run first needs it."""

    def __init__(self, equipment: Equipment, **settings: Any) -> None:
        super().__init__(**settings)
        self.late_tools = [name for each in equipment.late for name in each.names]
        self.late_approve = [name for name, _ in equipment.approve if name not in self.approve]
        self._equipment, self._settings = equipment, settings
        self._whole: Agent | None = None
        self._equipping = threading.Lock()

    def _equipped(self) -> Agent:
        with self._equipping:
            self._whole = self._whole or Agent(**self._settings | self._equipment.settings(make_late=True))
            return self._whole

    def check(self, model: Model | None, reach: Sequence[str] | None) -> None:
        super().check(model, reach)
        self._equipped()

    def outline(self) -> list[str]:
        # What the file says, not what a server lists: a server that gains a tool must not strand paused runs.
        parts = [*(f"the tool {n}" for n in self.late_tools), *(f"approval for {n}" for n in self.late_approve)]
        return [*super().outline(), *sorted(f"{part} of {self.name}" for part in parts)]

    async def work(self, job: Job) -> Work:
        # A member that a user's function calls has not been checked.
        return await (self._whole or await in_thread(self._equipped)).work(job)
