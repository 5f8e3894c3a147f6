"""Runs, traces and calls as the native API shows them."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from teamgraph.errors import UsageError
from teamgraph.insight.diagnosis import diagnose
from teamgraph.runs.budget import Usage
from teamgraph.runs.result import Result
from teamgraph.runs.spans import Span
from teamgraph.runs.trace import Trace
from teamgraph.serve.markup import as_html
from teamgraph.serve.refusals import Refusal
from teamgraph.store.queries import RunRow

Json = dict[str, Any]


def summary(row: RunRow) -> Json:
    return {name: getattr(row, name) for name in ("id", "thread", "task", "status", "reason")} | {
        "created": datetime.fromtimestamp(row.created, UTC).isoformat(),
        "pending": (row.outcome or {}).get("pending", []),
    }


def run(row: RunRow, result: Result) -> Json:
    last = result.trace.events[-1].data if row.status == "paused" else {}
    return (summary(row) | result.to_dict()) | {
        "budget": row.setup["budget"],
        "spent": last.get("spent"),
        "answer_html": as_html(result.answer) if result.status == "done" else None,
    }


def trace(trace: Trace) -> Json:
    findings = [asdict(finding) for finding in diagnose(trace)]
    return trace.to_dict() | {"findings": findings, "spans": [_span(span) for span in trace.spans]}


def call(trace: Trace, number: int) -> Json:
    try:
        found = trace.call(number)
    except UsageError as error:
        raise Refusal(404, str(error), code="call_not_found") from None
    span = next(span for span in trace.spans if span.number == number)
    usage = _usage(span).to_dict()
    more = {"agent": found.agent, "usage": usage, "cost": usage["cost"], "seconds": span.seconds, "error": span.error}
    return asdict(found) | more


def _span(span: Span) -> Json:
    return {name: getattr(span, name) for name in ("number", "kind", "name", "step", "began", "ended", "error")} | {
        "parent": span.parent and span.parent.number,
        "path": span.start.path,
        "finished": span.end is not None,
        "cost": _usage(span).cost,
    }


def _usage(span: Span) -> Usage:
    return Usage.of(event for each in span.walk() for event in (each.start, each.end) if event)
