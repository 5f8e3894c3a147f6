"""Sees one run through: shows it, asks for approvals, and says how it ended."""

import os
import shlex
import sys
import time
from collections.abc import Callable, Coroutine, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teamgraph.cli import deciding
from teamgraph.cli.output import at_terminal, say, write_json
from teamgraph.cli.progress import Progress, closing_line
from teamgraph.errors import UsageError
from teamgraph.runs import background
from teamgraph.runs.events import Event
from teamgraph.runs.result import Result
from teamgraph.store.location import located, shown

if TYPE_CHECKING:
    from teamgraph.runs.runner import Runner

Begin = Callable[["Runner"], Coroutine[Any, Any, Result]]

EXIT_STATUS = {"done": 0, "paused": 3}

_SMALL_MODEL = "The default local model is small and slow, and few teams do well on it. Name another with --model."


def check_writable(output: Path | None) -> None:
    """Before the run, so that no finished report is lost."""
    if output is None:
        return
    if output.is_dir() or not output.parent.is_dir():
        raise UsageError(f"Cannot write {output}: {'it is a folder' if output.is_dir() else 'its folder is missing'}.")
    if not os.access(output if output.exists() else output.parent, os.W_OK):
        raise UsageError(f"Cannot write {output}: permission denied.")


@dataclass
class Sitting:
    runner: Runner
    named_store: str | None
    """As the user gave it, for the command to resume with."""
    as_json: bool = False
    output: Path | None = None
    shows_answer: bool = True
    _has_met_local_model: bool = field(default=False, init=False)

    def see_through(self, begin: Begin) -> Result:
        started = time.monotonic()
        result = self._follow(self.runner, begin)
        seconds = time.monotonic() - started
        while result.pending and at_terminal() and not self.as_json:
            if not (decisions := deciding.ask(result.pending)):
                break
            started, run_id = time.monotonic(), result.id
            result = self._follow(replace(self.runner, state=None), lambda each: each.resume(run_id, decisions))  # noqa: B023
            seconds += time.monotonic() - started
        self._report(result, seconds)
        return result

    def _follow(self, runner: Runner, begin: Begin) -> Result:
        with closing(background.iterate(lambda: runner.events(begin))) as events:
            progress = Progress(show_answer=self.shows_answer and not self.as_json and not self.output)
            return progress.follow(self._warning_of_small_model(events))

    def _warning_of_small_model(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            if event.kind == "model_start" and event.data.get("named") == "local" and not self._has_met_local_model:
                self._has_met_local_model = True
                if _needs_warning(self.runner):
                    say(_SMALL_MODEL, style="yellow")
            yield event

    def _report(self, result: Result, seconds: float) -> None:
        if self.as_json:
            write_json(result.to_dict())
        if self.output and result.status == "done":
            try:
                self.output.write_text(result.answer.rstrip("\n") + "\n", encoding="utf-8", errors="replace")
            except OSError as error:
                sys.stdout.write("" if self.as_json else result.answer + "\n")
                raise UsageError(f"Cannot write {self.output}: {error.strerror}.") from None
            say(f"Wrote {self.output}.")
        for pending in result.pending:
            deciding.show(pending)
        if result.status != "done" and not result.pending:
            say(f"{'Error: ' * (result.status == 'failed')}{result.reason}", style="red")
        say(closing_line(result, seconds), style="dim")
        if result.status in ("paused", "failed") and isinstance(self.runner.store, str):
            say(f"To go on: {self._resume_command(result)}")

    def _resume_command(self, result: Result) -> str:
        words = ["teamgraph", "resume", result.id]
        if self.named_store:
            words += ["--store", shown(located(self.named_store))]
        if self.output:
            words += ["-o", str(self.output)]
        for pending in result.pending:
            short = pending.id[: deciding.SHORT_ID]
            words += ["--approve", short] if pending.kind == "approval" else ["--reply", f"{short}=TEXT"]
        if spent := result.trace.events[-1].data.get("spent"):
            words += [f"--{spent['name']}", str(spent["limit"] * 2 or 1)]
        return shlex.join(words)


def _needs_warning(runner: Runner) -> bool:
    """The built-in team is made for the small model, whoever named it has chosen it, and a replay may not call it."""
    origin = runner.origin or {}
    return bool(origin["team"]) and not (origin["default_model"] or _names_local(runner.member) or runner.playback)


def _names_local(member: Any) -> bool:
    return member.model == "local" or any(map(_names_local, member.inside))
