"""Asking a person before a tool runs. One approval is good for one attempt."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from langgraph.errors import GraphInterrupt
from langgraph.types import Interrupt, interrupt

from teamgraph.runs.core import saved
from teamgraph.runs.job import Job
from teamgraph.runs.pending import Pending
from teamgraph.runs.run import call_key

Args = dict[str, Any]


@dataclass(frozen=True)
class Consent:
    args: Args
    id: str | None = None
    refusal: str | None = None


async def ask_consent(job: Job, tool: str, args: Args, fault_in: Callable[[Args], str | None]) -> Consent:
    note = None
    while True:
        # In a task of its own, so that a question that the tool itself asks cannot get this answer.
        decision = await saved("approval", partial(_ask, job, tool, args, note))
        kind, value = decision.get("kind"), decision.get("value")
        if kind == "reject":
            because = f" Their reason: {value}" if value else ""
            return Consent(args, refusal=f"Not run: the user rejected this call.{because}")
        if kind == "edit" and isinstance(value, dict):
            if fault := fault_in(args | value):
                note = f"the edit was refused: {fault}"
                continue
            args = args | value
        elif kind != "approve":
            note = 'answer {"kind": "approve"}, or "edit" or "reject" with a "value"'
            continue
        if decision.get("id") not in job.run.used_approvals:
            return Consent(args, decision.get("id"))
        note = "it was approved and started before, and its outcome is unknown"


async def _ask(job: Job, tool: str, args: Args, note: str | None) -> dict[str, Any]:
    request = {"teamgraph": "approval", "agent": job.path[-1], "tool": tool, "args": args, "note": note}
    try:
        answer = interrupt(request)
    except GraphInterrupt:
        # Checked second: one of two equal calls may have been rejected and the other approved.
        if (key := call_key(tool, args)) in job.run.rejected:
            return {"kind": "reject", "value": job.run.rejected[key]}
        raise
    return answer if isinstance(answer, dict) else {"kind": answer}


def note_asker(job: Job, stop: BaseException, tool: str | None = None, args: Args | None = None) -> None:
    """An interrupt does not say who raised it. The innermost member that it passes through did."""
    for each in stop.args[0] if isinstance(stop, GraphInterrupt) else ():
        job.run.askers.setdefault(each.id, (job, tool, args or {}))


def pending_in(root: Job, interrupts: Sequence[Interrupt[Any]]) -> list[Pending]:
    """Log what the run waits for, in the order in which the work was asked for."""
    found = [(asked, *root.run.askers.get(asked.id, (root, None, {}))) for asked in interrupts]
    requests = []
    for asked, job, tool, args in sorted(found, key=lambda each: each[1].place):
        value = asked.value
        if isinstance(value, dict) and value.get("teamgraph") == "approval":
            requests.append(Pending(asked.id, value["agent"], value["tool"], value["args"], note=value["note"]))
        else:
            requests.append(Pending(asked.id, "".join(job.path[-1:]), tool, args, "question", value))
        job.run.log.add("pending", dict(vars(requests[-1])), job.path, job.step, job.span)
    return requests
