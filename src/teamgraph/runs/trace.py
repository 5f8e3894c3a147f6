"""What happened in a run, for people and for code."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from html import escape

from teamgraph.errors import UsageError
from teamgraph.runs.budget import Usage
from teamgraph.runs.calls import ModelCall, withheld_from
from teamgraph.runs.conversation import Said
from teamgraph.runs.events import Event
from teamgraph.runs.history import History
from teamgraph.runs.requests import Json, Requests
from teamgraph.runs.spans import Span, critical_path, spans_of
from teamgraph.runs.wording import describe, dollars, span_line
from teamgraph.terminal import html_table, in_notebook, printable, table

_LONGEST_PATH_SHOWN = 12


@dataclass(frozen=True)
class Spending:
    """One member's own calls, without those of the members inside it. Parallel calls' seconds add up."""

    usage: Usage
    model_seconds: float
    tool_seconds: float


@dataclass(frozen=True, repr=False)
class Trace:
    """Iterate over it for the events, or print it."""

    events: Sequence[Event]
    earlier: Sequence[Said] = ()
    """The thread's conversation before the run, which its requests refer to."""

    def __iter__(self) -> Iterator[Event]:
        return iter(self.events)

    def __len__(self) -> int:
        return len(self.events)

    @cached_property
    def spans(self) -> list[Span]:
        """Every piece of a member's work, tool call and model call, in the order in which they began."""
        return spans_of(self.events)

    @property
    def seconds(self) -> float:
        return self.spans[0].seconds if self.spans else 0.0

    @property
    def critical_path(self) -> list[Span]:
        return critical_path(self.spans[0]) if self.spans else []

    @cached_property
    def agents(self) -> dict[str, Spending]:
        """By the member's path below the outermost team, such as "desk › writer"."""
        own: dict[str, list[Span]] = defaultdict(list)
        for span in self.spans:
            if span.kind != "member":
                own[" › ".join(span.start.path[1:] or span.start.path)].append(span)
        return {
            name: Spending(
                Usage.of(event for span in spans for event in (span.start, span.end) if event),
                sum(span.seconds for span in spans if span.kind == "model"),
                sum(span.seconds for span in spans if span.kind == "tool" and not span.workers()),
            )
            for name, spans in own.items()
        }

    @property
    def calls(self) -> list[ModelCall]:
        """Every model call."""
        return [self._call(span) for span in self.spans if span.kind == "model"]

    def call(self, number: int) -> ModelCall:
        """The model call that the printed trace shows as #number."""
        calls = {span.number: span for span in self.spans if span.kind == "model"}
        if number not in calls:
            listed = ", ".join(map(str, list(calls)[:30])) + ", …" * (len(calls) > 30)
            raise UsageError(f"#{number} is not a model call of this run. Model calls: {listed or 'none'}.")
        return self._call(calls[number])

    def _call(self, span: Span) -> ModelCall:
        withheld = sorted(withheld_from(span), key=lambda each: each.number)
        return ModelCall(
            span.number, span.start.path, span.name, *self.request(span), span.outcome.get("reply"), withheld
        )

    @cached_property
    def _requests(self) -> Requests:
        return Requests(self.events)

    @cached_property
    def _history(self) -> History:
        return History(self.earlier)

    def request(self, call: Span) -> tuple[list[Json], list[Json]]:
        """A model call's messages and tools."""
        return self._requests.messages(call.start, self._history), self._requests.tools(call.start)

    def to_dict(self) -> Json:
        return {
            "seconds": self.seconds,
            "agents": {
                name: each.usage.to_dict() | {"model_seconds": each.model_seconds, "tool_seconds": each.tool_seconds}
                for name, each in self.agents.items()
            },
            "critical_path": [span.number for span in self.critical_path],
            "events": [event.to_dict() for event in self.events],
            "earlier": list(self.earlier),
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), ensure_ascii=False, default=repr)

    def __repr__(self) -> str:
        tree = "\n".join(line for root in self.spans[:1] for line in _tree(root, "", ""))
        summary = [table(self._rows())] * bool(self.agents) + [self._path_line()] * (len(self.spans) > 1)
        return printable("\n\n".join([tree or "Nothing has run.", *summary]))

    def _repr_html_(self) -> str:
        tree = "".join(_html_tree(root) for root in self.spans[:1])
        summary = f"{html_table(self._rows())}<p>{escape(self._path_line())}</p>" if self.agents else ""
        return in_notebook(tree + summary)

    def _rows(self) -> list[list[str]]:
        rows = [["AGENT", "CALLS", "TOKENS IN", "OUT", "COST", "MODEL TIME", "TOOL TIME"]]
        for name, each in self.agents.items():
            counts = (f"{n:,}" for n in (each.usage.calls, each.usage.input_tokens, each.usage.output_tokens))
            rows.append(
                [name, *counts, dollars(each.usage.cost), f"{each.model_seconds:.1f} s", f"{each.tool_seconds:.1f} s"]
            )
        return rows

    def _path_line(self) -> str:
        path = self.critical_path
        longest = sorted(path, key=lambda span: -span.seconds)[:_LONGEST_PATH_SHOWN]
        steps = [
            f"#{span.number} {span.name if span.kind == 'tool' else span.start.agent} {span.seconds:.1f} s"
            for span in sorted(longest, key=lambda span: span.number)
        ]
        shorter = f", and {len(path) - len(longest):,} shorter" * (len(path) > len(longest))
        return f"Critical path, {self.seconds:.1f} s: {' → '.join(steps)}{shorter}"


def _inside(span: Span) -> list[Span | str]:
    # Only a stop that still holds is news.
    over = [note.seq for note in span.notes if note.kind == "run_end"][:-1]
    notes = [(note.seq, line) for note in span.notes if (line := describe(note)) and note.seq not in over]
    numbered: list[tuple[int, Span | str]] = [*notes, *((child.number, child) for child in span.children)]
    return [each for _, each in sorted(numbered, key=lambda pair: pair[0])]


def _tree(item: Span | str, fork: str, indent: str) -> Iterator[str]:
    yield fork + (item if isinstance(item, str) else span_line(item))
    inside = [] if isinstance(item, str) else _inside(item)
    for number, each in enumerate(inside, 1):
        last = number == len(inside)
        yield from _tree(each, indent + ("└─ " if last else "├─ "), indent + ("   " if last else "│  "))


def _html_tree(item: Span | str) -> str:
    line = escape(printable(item if isinstance(item, str) else span_line(item)))
    if isinstance(item, str):
        return f"<div><i>{line}</i></div>"
    if not (inside := _inside(item)):
        return f"<div>{line}</div>"
    rail = "margin-left:.4em;padding-left:1em;border-left:1px solid #8886"
    body = "".join(map(_html_tree, inside))
    return (
        f'<details open><summary style="display:list-item">{line}</summary><div style="{rail}">{body}</div></details>'
    )
