"""Two runs side by side."""

import io
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from teamgraph.runs.result import Result
from teamgraph.runs.spans import STOPPED, Span
from teamgraph.runs.wording import brief, call_text, dollars
from teamgraph.terminal import html_table, in_notebook, printable

_MOST_SAME_ROWS = 30


@dataclass(frozen=True, repr=False)
class Comparison:
    original: Result
    result: Result

    def rows(self) -> list[list[str]]:
        """Each has a mark and the two runs' cells. The mark is "=" where they did the same."""
        runs = self.original, self.result
        steps = list(self._steps())
        if sum(row[0] == "=" for row in steps) > _MOST_SAME_ROWS:
            same = sum(row[0] == "=" for row in steps)
            steps = [["=", *[f"{same:,} steps and tool calls"] * 2], *(row for row in steps if row[0] != "=")]
        ends = [run.answer if run.status == "done" else f"{run.status}: {run.reason}" for run in runs]
        return [["", *(f"Run {run.id}" for run in runs)], *steps, ["Spent", *map(_spent, runs)], ["Answer", *ends]]

    def _steps(self) -> Iterator[list[str]]:
        old, new = ([span for span in run.trace.spans[1:] if _is_shown(span)] for run in (self.original, self.result))
        old, new = (sorted(spans, key=_place) for spans in (old, new))
        matcher = SequenceMatcher(None, list(map(_subject, old)), list(map(_subject, new)), autojunk=False)
        for _, a, b, c, d in matcher.get_opcodes():
            for before, after in zip_longest(old[a:b], new[c:d]):
                same = before and after and _outcome(before) == _outcome(after)
                mark = "=" if same else "≠" if before and after else "+" if after else "-"
                yield [mark, _cell(before), _cell(after)]

    def __repr__(self) -> str:
        headings, *rows = self.rows()
        grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, expand=True)
        for heading in headings:
            grid.add_column(heading, ratio=1 if heading else None, overflow="fold")
        for row in rows:
            if row[0] == "Spent":
                grid.add_row()
            grid.add_row(*(Text(printable(cell)) for cell in row))
        page = io.StringIO()
        Console(
            file=page, width=shutil.get_terminal_size((120, 24)).columns, force_jupyter=False, color_system=None
        ).print(grid)
        return "\n".join(line.rstrip() for line in page.getvalue().splitlines())

    def _repr_html_(self) -> str:
        return in_notebook(html_table(self.rows()))


def _is_shown(span: Span) -> bool:
    return span.kind == "member" or (span.kind == "tool" and not span.workers())


def _place(span: Span) -> list[tuple[int, str]]:
    """The order of the tree, with a plan's steps by id: parallel steps begin in another order each time."""
    return [
        (0, each.step) if each.step and _is_only(each) else (each.number, "")
        for each in reversed([span, *span.around()])
    ]


def _is_only(step: Span) -> bool:
    return step.parent is not None and sum(note.kind == "plan" for note in step.parent.notes) == 1


def _subject(span: Span) -> str:
    name = call_text(span.name, span.start.data["args"]) if span.kind == "tool" else span.label
    return "· " * (sum(map(_is_shown, span.around())) - 1) + name


def _outcome(span: Span) -> tuple[str, str, str | None]:
    return _subject(span), span.result, span.error


def _cell(span: Span | None) -> str:
    if span is None:
        return ""
    calls = [each for each in span.walk() if each.replayed or not each.children]
    source = " (recorded)" if span.replayed or all(each.replayed for each in calls) else ""
    source = " (replaced)" if any(note.kind == "change" for note in span.notes) else source
    ended = f"failed: {span.error}" if span.error else span.result if span.end else "unfinished"
    ended = "stopped" if span.error == STOPPED else ended
    return f"{_subject(span)}{source} → {brief(ended, 100)}" if ended else f"{_subject(span)}{source}"


def _spent(run: Result) -> str:
    usage = run.usage
    tools = sum(span.kind == "tool" and _is_shown(span) and not span.replayed for span in run.trace.spans)
    return (
        f"model calls: {usage.calls:,}, tool calls: {tools:,}, tokens: {usage.input_tokens:,} in and "
        f"{usage.output_tokens:,} out, cost: {dollars(usage.cost)}, {run.trace.seconds:.1f} s"
    )
