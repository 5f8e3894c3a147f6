"""Shows a run as it goes: a line for each thing that happened, and on a terminal, what each member is doing now."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from rich.console import Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from teamgraph.cli.output import count, say, write
from teamgraph.runs.events import Event
from teamgraph.runs.result import Result
from teamgraph.runs.wording import brief, call_text, describe
from teamgraph.terminal import printable, stderr

_MOST_ROWS = 10


@dataclass
class _Working:
    start: Event
    spinner: Spinner = field(default_factory=lambda: Spinner("dots", style="cyan"))
    words: str = ""

    def show(self, activity: str) -> None:
        parts = (printable(_label(self.start)), "bold"), (f" {printable(activity)}", "dim")
        self.spinner.update(text=Text.assemble(*parts, no_wrap=True, overflow="ellipsis"))


class Progress:
    def __init__(self, *, show_answer: bool) -> None:
        self._show_answer = show_answer
        self._working: dict[str, _Working] = {}
        self._answering = False
        self._live = Live(console=stderr(), transient=True, redirect_stdout=False, get_renderable=self._rows)

    def follow(self, events: Iterable[Event]) -> Result:
        if stderr().is_terminal:
            self._live.start()
        try:
            for event in events:
                if event.result:
                    return event.result
                self._show(event)
        finally:
            self._stop_live()
            if self._answering:
                write("")
        raise AssertionError("Every stream ends with a result.")

    def _stop_live(self) -> None:
        if self._live.is_started:
            self._live.stop()

    def _rows(self) -> Group:
        working = list(self._working.items())
        leaves = [each for span, each in working if not any(other.startswith(f"{span}/") for other, _ in working)]
        return Group(*(each.spinner for each in leaves[:_MOST_ROWS]))

    def _show(self, event: Event) -> None:
        if event.kind == "answer":
            if self._show_answer:
                if not self._answering and stderr().is_terminal:
                    self._stop_live()
                    say("")
                self._answering = True
                write(event.text, end="")
            return
        line = self._track(event) or describe(event)
        # Lines in the middle of the answer would break it up wherever both streams end up together.
        if line and not self._answering:
            name = Text(printable(_label(event)), style="bold cyan")
            stderr().print(Text.assemble(name, " ", printable(line)), soft_wrap=True)

    def _track(self, event: Event) -> str:
        """Keep the live rows current, and give the line that the event leaves behind."""
        data = event.data
        if event.kind == "start":
            self._working[event.span] = working = _Working(event)
            working.show(brief(data["task"], 200))
            return f"starts: {brief(data['task'], 100)}" if len(event.path) > 1 else ""
        if event.kind == "end":
            took = event.time - self._working.pop(event.span).start.time
            if len(event.path) == 1:
                return ""
            return f"failed: {brief(data['error'], 200)}" if "error" in data else f"is done in {took:.1f} s"
        owner = self._working.get(event.span.rpartition("/")[0])
        if owner and event.kind == "model_start":
            owner.words = ""
            owner.show("is thinking")
        elif owner and event.kind == "text":
            owner.words = (owner.words + event.text)[-200:]
            owner.show(" ".join(owner.words.split())[-60:])
        elif event.kind == "tool_start":
            line = f"{'replays' if 'recorded' in data else 'calls'} {call_text(data['tool'], data['args'])}"
            if owner:
                owner.show(line)
            return line
        elif event.kind == "tool_end" and "error" in data:
            return f"gets an error from {data['tool']}: {brief(data['error'], 120)}"
        return ""


def _label(event: Event) -> str:
    name = " › ".join(event.path[1:] or event.path)
    return f"{name} [{event.step}]" if event.step else name


def closing_line(result: Result, seconds: float) -> str:
    usage = result.usage
    parts = [count(usage.calls, "model call"), f"{usage.input_tokens:,} tokens in", f"{usage.output_tokens:,} out"]
    if usage.cost:
        parts.append(f"${usage.cost:.4f}")
    return f"{result.status.capitalize()}: {', '.join(parts)}, {seconds:.1f} s. Run {result.id}."
