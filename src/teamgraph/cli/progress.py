"""Shows a run as it goes: a line for each thing that happened, and on a terminal, what each member is doing now."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from rich.console import Console, Group
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from teamgraph.cli.output import count, say, write
from teamgraph.cli.rendering import Rendering
from teamgraph.documents.sources import Source
from teamgraph.runs.events import Event
from teamgraph.runs.result import Result
from teamgraph.runs.spans import STOPPED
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


class Answer:
    """A terminal gets it rendered, and anything else gets the Markdown as it is."""

    def __init__(self, before_showing: Callable[[], None] = lambda: None) -> None:
        self._before_showing = before_showing
        self._console = Console()
        self._rendering = Rendering(self._console) if sys.stdout.isatty() else None
        self._gap = ""

    def add(self, piece: str) -> None:
        if self._rendering:
            self._show(self._rendering.feed(piece))
        else:
            write(piece, end="")

    def end(self, sources: Sequence[Source]) -> None:
        if self._rendering:
            self._show(self._rendering.close(sources))
        else:
            write("")

    def _show(self, blocks: list[Text]) -> None:
        for block in blocks:
            self._before_showing()
            self._console.print(Text(self._gap) + block, soft_wrap=True)
            self._gap = "\n"


class Progress:
    def __init__(self, *, show_answer: bool) -> None:
        self._show_answer = show_answer
        self._working: dict[str, _Working] = {}
        self._answering = False
        self._answer = Answer(self._stop_live)
        self._live: Live | None = None

    def follow(self, events: Iterable[Event]) -> Result:
        sources: Sequence[Source] = ()
        self._start_live()
        try:
            for event in events:
                if event.result:
                    sources = event.result.sources
                    return event.result
                self._show(event)
        finally:
            self._stop_live()
            if self._answering:
                self._answer.end(sources)
        raise AssertionError("Every stream ends with a result.")

    def _start_live(self) -> None:
        """A new one each time: one that is started again erases as many lines as it last showed."""
        if stderr().is_terminal and not self._live:
            self._live = Live(console=stderr(), transient=True, redirect_stdout=False, get_renderable=self._rows)
            self._live.start()

    def _stop_live(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None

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
                self._answer.add(event.text)
                # Its rows show the words of the block that is being written. Through a pipe, they are on the screen.
                if sys.stdout.isatty():
                    self._start_live()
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
        elif event.kind == "tool_end" and data.get("error", STOPPED) != STOPPED:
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
