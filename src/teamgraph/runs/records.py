"""Stored runs: reading them back, and closing those that will never finish."""

from typing import Any

from teamgraph.documents import Source
from teamgraph.runs.conversation import Said, user_turn
from teamgraph.runs.events import Event, Log
from teamgraph.runs.pending import Pending
from teamgraph.runs.result import Beginning, Result
from teamgraph.runs.state import Update, settled
from teamgraph.runs.trace import Trace
from teamgraph.runs.wording import call_text
from teamgraph.store import queries, served
from teamgraph.store.database import Database
from teamgraph.store.queries import RunRow

_KEPT_CHARACTERS = 4000


def load_log(database: Database, run: str) -> Log:
    return Log(run, [Event.from_dict(run, each) for each in queries.events_of(database, run)])


def beginning_of(database: Database, row: RunRow) -> Beginning:
    if replay := row.setup.get("replay"):
        kept: Beginning = replay["beginning"]
        return kept
    turns = queries.turns(database, row.thread, row.position or 0)
    # What a chat client had said before the thread began is kept with the thread's first turn.
    history = (turns[0] if turns else row.turn or row.setup).get("history", [])
    edits = (edit for edit in row.setup["edits"] if not edit["epoch"])
    return Beginning(
        model=row.setup.get("model"),
        depth=row.setup["budget"]["depth"],
        attachments=row.setup["attachments"],
        conversation=[*history, *(said for turn in turns for said in turn["messages"])],
        passages=[passage for turn in turns for passage in turn["passages"]],
        state=[*(update for turn in turns for update in turn.get("updates", ())), *edits],
    )


def result_of(row: RunRow, log: Log, beginning: Beginning) -> Result:
    earlier = beginning["conversation"]
    outcome = row.outcome or {}
    status: Any = row.status
    own = row.turn["messages"] if row.turn else [user_turn(row.task, row.setup["attachments"])]
    return Result(
        id=row.id,
        thread=row.thread,
        status=status,
        reason=row.reason,
        output=outcome.get("output"),
        sources=[Source(**source) for source in outcome.get("sources", [])],
        pending=[Pending(**pending) for pending in outcome.get("pending", [])],
        trace=Trace(log.events, earlier),
        beginning=beginning,
        _answer=own[-1]["content"] if status == "done" else "",
        _conversation=[*earlier, *own],
    )


def load_result(database: Database, run: str) -> Result:
    row = queries.get_run(database, run)
    return result_of(row, load_log(database, run), beginning_of(database, row))


def updates_so_far(row: RunRow, log: Log) -> list[Update]:
    """An unfinished run's edits and updates. Work that was repeated after a crash counts once."""
    latest = {event.span: event.data["updates"] for event in log.of_kind("state")}
    return [*row.setup["edits"], *(update for updates in latest.values() for update in updates)]


def add_turn(row: RunRow, messages: list[Said], passages: list[dict[str, Any]], updates: list[Update]) -> None:
    """A later turn's replay starts from the `updates`."""
    row.turn = {"messages": messages, "passages": passages, "updates": updates}
    if "history" in row.setup:
        row.turn["history"] = row.setup.pop("history")


def close_unfinished(database: Database, row: RunRow, log: Log, reason: str) -> None:
    """End a run for good. The conversation keeps what it finished, and says what it did not."""
    note = "\n".join([f"[This request was not finished. {reason}]", *_what_happened(row, log)])
    state: list[Any] | None = None
    if row.position is not None:
        asked = user_turn(row.task, row.setup["attachments"])
        updates = settled(updates_so_far(row, log))
        add_turn(row, [asked, {"role": "assistant", "content": note}], [], updates)
        state = [*queries.thread_state(database, row.thread), *updates]
    else:
        row.turn = {"messages": [], "passages": []}
    row.status, row.reason, row.outcome = "cancelled", reason, None
    log.add("run_end", {"status": row.status, "reason": reason}, (row.team,), span="run")
    queries.save_run(database, row, [event.to_dict() for event in log.events], state)
    database.saver.delete_thread(row.id)


def fail(database: Database, run: str, reason: str) -> None:
    """Say why a run that no caller waits on cannot go on. It can be resumed once that is mended."""
    row = queries.get_run(database, run)
    if row.turn is None:
        row.status, row.reason = "failed", reason
        ended = load_log(database, run).add("run_end", {"status": "failed", "reason": reason}, (row.team,), span="run")
        queries.save_run(database, row, [ended.to_dict()], taken=list(served.orders_for(database, run)))


def _what_happened(row: RunRow, log: Log) -> list[str]:
    lines: dict[str, str] = {}
    calls: dict[str, str] = {}
    for event in log.events:
        data = event.data
        if event.kind in ("tool_start", "pending") and data["tool"]:
            calls[event.span] = f"- {event.agent}'s call {call_text(data['tool'], data['args'], 500)}"
        if event.kind == "tool_start":
            lines[event.span] = f"{calls[event.span]}: outcome unknown"
        elif event.kind == "pending" and data["kind"] == "question":
            lines[event.span] = f"- {event.agent} asked, and got no reply: {data['question']}"
        elif event.kind == "pending":
            lines.setdefault(event.span, f"{calls[event.span]}: not run")
        elif event.kind == "tool_end" or (event.kind == "end" and len(event.path) > 1):
            who = calls.get(event.span, f"- {event.agent}")
            said = f"failed: {data['error']}" if "error" in data else f"gave: {data['result']}"
            lines[event.span] = f"{who} {said[:_KEPT_CHARACTERS]}"
    return list(lines.values())


def leave_queue(database: Database, run: str) -> None:
    """Close a run that has not started. It has no part in its thread yet, so it needs no lock."""
    row = queries.get_run(database, run)
    if row.position is None and row.turn is None:
        close_unfinished(database, row, load_log(database, run), "It was cancelled.")


def stop_here(database: Database, run: str) -> bool:
    """Whether the run is live in this process."""
    stoppers = list(database.stoppers.get(run, ()))
    for stop in stoppers:
        stop()
    return bool(stoppers)


def cancel(database: Database, run: str) -> None:
    """Stop a live run wherever it is, or close one that is waiting to be resumed."""
    row = queries.get_run(database, run)
    if row.turn is not None:
        return
    queries.ask_to_cancel(database, run)
    if stop_here(database, run):
        return
    # If the thread is busy, its holder either is this run and sees the flag, or closes this run.
    with database.hold_if_free(row.thread) as held:
        if held and (row := queries.get_run(database, run)).turn is None:
            close_unfinished(held, row, load_log(database, run), "It was cancelled.")
    leave_queue(database, run)
