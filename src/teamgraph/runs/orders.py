"""A resume that is accepted now and carried out later, maybe by another process."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from teamgraph.errors import UsageError
from teamgraph.runs import records
from teamgraph.runs.budget import Budget
from teamgraph.runs.events import Log
from teamgraph.runs.pending import Decision, Pending
from teamgraph.store import served
from teamgraph.store.database import Database
from teamgraph.store.engine import Json
from teamgraph.store.queries import RunRow


@dataclass(frozen=True)
class Orders:
    names: list[str] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    budget: Budget | None = None


def waiting(database: Database, run: str) -> Orders:
    found = served.orders_for(database, run)
    budgets = [Budget(**order["budget"]) for order in found.values() if "budget" in order]
    decisions = [Decision(**order["decision"]) for order in found.values() if "decision" in order]
    return Orders(list(found), decisions, budgets[-1] if budgets else None)


def place(database: Database, row: RunRow, decisions: Sequence[Decision], budget: Budget | None) -> None:
    """Store what `Runner.proceed` is to apply. A decision that was made before is passed over."""
    log = records.load_log(database, row.id)
    fresh = fresh_among(decisions, undecided(log), log)
    orders: dict[str, Json] = {each.id: {"decision": vars(each)} for each in fresh}
    if budget:
        orders[f"budget {time.time_ns()}"] = {"budget": asdict(budget)}
    elif not decisions and row.status in ("paused", "failed") and not (row.outcome or {}).get("pending"):
        orders["go on"] = {}
    if row.turn is None:
        served.add_orders(database, row.id, orders)


def undecided(log: Log) -> dict[str, Pending]:
    """A run that has gone on after one decision lists nothing as pending, but still waits for the others."""
    latest = {event.data["id"]: event for event in log.events if event.kind in ("pending", "decision")}
    return {id: Pending(**event.data) for id, event in latest.items() if event.kind == "pending"}


def fresh_among(decisions: Sequence[Decision], pending: dict[str, Pending], log: Log) -> list[Decision]:
    """One that was sent twice, or for an old request, is passed over."""
    asked = {event.data["id"] for event in log.of_kind("pending")}
    fresh: dict[str, Decision] = {}
    for decision in decisions:
        if decision.id not in asked:
            raise UsageError(f"Run {log.run} made no request {decision.id!r}. Pending: {', '.join(pending) or 'none'}.")
        if decision.id in pending and fresh.setdefault(decision.id, pending[decision.id].checked(decision)) != decision:
            raise UsageError(f"Two different decisions were given for the request {decision.id}.")
    return list(fresh.values())
