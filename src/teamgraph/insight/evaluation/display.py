"""An evaluation for a terminal and for a notebook. Whatever a model or a file said is shown as plain text."""

from collections import defaultdict
from html import escape
from typing import TYPE_CHECKING

from rich.cells import cell_len

from teamgraph.insight.evaluation.scores import Score
from teamgraph.insight.evaluation.trials import Trial
from teamgraph.redaction import redacted
from teamgraph.runs.conversation import sendable
from teamgraph.runs.wording import brief
from teamgraph.terminal import printable

if TYPE_CHECKING:
    from teamgraph.insight.evaluation.report import Evaluation

_MOST_WRONG_SHOWN = 10
_HEADINGS = ["Team", "Passed", "Accuracy", "95% interval", "Route", "Failed", "Paused"]
_HEADINGS += ["Calls", "Tokens", "Cost", "Time"]


def as_text(evaluation: Evaluation) -> str:
    rows = [[_safe(cell) for cell in row] for row in _table(evaluation)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def line(row: list[str]) -> str:
        name, *gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        return "  ".join([row[0] + name, *(gap + cell for gap, cell in zip(gaps, row[1:], strict=True))])

    faults = ("\n  ".join([heading, *lines]) for heading, lines in _faults(evaluation).items())
    # The table comes last, where a terminal leaves it in view.
    return _safe("\n\n".join(filter(None, [*faults, "\n".join(map(line, rows)), *_findings(evaluation)])))


def as_html(evaluation: Evaluation) -> str:
    def tag(name: str, *texts: str) -> str:
        return "".join(f"<{name}>{escape(_safe(text))}</{name}>" for text in texts)

    rows = (f"<tr>{tag('td' if number else 'th', *row)}</tr>" for number, row in enumerate(_table(evaluation)))
    faults = (
        f"<details>{tag('summary', heading)}<ul>{tag('li', *lines)}</ul></details>"
        for heading, lines in _faults(evaluation).items()
    )
    findings = tag("p", *(line for finding in _findings(evaluation) for line in finding.splitlines()))
    # Or a notebook would set the text between two prices as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore"><table>{"".join(rows)}</table>{findings}{"".join(faults)}</div>'


def _safe(text: str) -> str:
    return sendable(printable(redacted(text)))


def _percent(share: float) -> str:
    """One miss in a thousand is not 100%."""
    return f"{share:.0%}" if share in (0, 1) or 0.01 <= share <= 0.99 else f"{min(max(share, 0.001), 0.999):.1%}"


def _table(evaluation: Evaluation) -> list[list[str]]:
    return [_HEADINGS, *map(_row, evaluation.scores.values())] if evaluation.scores else []


def _row(score: Score) -> list[str]:
    low, high = (round(end, 9) for end in score.interval)
    return [
        brief(score.team, 40),
        f"{score.passed}/{score.runs}",
        _percent(score.accuracy),
        f"{_percent(low)} to {_percent(high)}",
        "-" if score.route_accuracy is None else _percent(score.route_accuracy),
        str(score.failed),
        str(score.paused),
        f"{score.calls:.1f}",
        f"{score.tokens:,.0f}",
        "unknown" if score.cost is None else f"${score.cost:.5f}" if score.cost else "$0",
        f"{score.seconds:.{1 if score.seconds >= 1 else 2}f} s",
    ]


def _findings(evaluation: Evaluation) -> list[str]:
    legend = ["Calls, tokens and cost are the mean for one run, and time is the median."] * bool(evaluation.scores)
    gaps = [
        f"{each.team} against {each.baseline}: {each.difference * 100:+.0f} points "
        f"({each.interval[0] * 100:+.0f} to {each.interval[1] * 100:+.0f}); "
        f"better on {each.better_on} of {each.tasks} tasks, worse on {each.worse_on}."
        for each in evaluation.differences
    ]
    parts = ["\n".join([*legend, *evaluation.notes]), "\n".join(gaps), evaluation.verdict or ""]
    if evaluation.threshold is not None and not evaluation.stopped:
        score = evaluation.scores[evaluation.teams[0]]
        parts.append(
            f"{score.team} passed {score.passed} of {score.runs}, which "
            f"{'meets' if evaluation.passed else 'is below'} the threshold of {evaluation.threshold * 100:g}%."
        )
    return [part for part in parts if part]


def _faults(evaluation: Evaluation) -> dict[str, list[str]]:
    """Every case with a run that failed or paused, and the first few that only gave a wrong result."""
    found = {}
    for team in evaluation.teams:
        cases: dict[int, list[Trial]] = defaultdict(list)
        for trial in evaluation.failures:
            if trial.team == team:
                cases[trial.number].append(trial)
        wrong = [number for number, trials in cases.items() if all(t.result.status == "done" for t in trials)]
        hidden = set(wrong[_MOST_WRONG_SHOWN:])
        lines = [_fault(trials, evaluation.repeats) for number, trials in cases.items() if number not in hidden]
        if lines:
            more = [f"And {len(hidden):,} more with a wrong result. An export has them all."] * bool(hidden)
            found[f"Not passed by {team}:"] = [*lines, *more]
    return found


def _fault(trials: list[Trial], repeats: int) -> str:
    shown = next((trial for trial in trials if trial.result.status != "done"), trials[0])
    times = f" ({len(trials)} of {repeats} runs)" if repeats > 1 else ""
    return f"{shown.case.label}{times}: {brief('; '.join(shown.faults), 400)}"
