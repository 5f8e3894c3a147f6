"""The commands that run no model."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from teamgraph.cli import options
from teamgraph.cli.origin import Origin, open_documents
from teamgraph.cli.output import say, write, write_json
from teamgraph.errors import UsageError
from teamgraph.terminal import table

if TYPE_CHECKING:
    from teamgraph.runs.store import RunSummary, Store

Latest = Annotated[str | None, Argument(metavar="[RUN]", help="Its id, or the start of it. Default: the latest.")]

_SEARCHED_RUNS = 200


def open_store(store: str | None) -> Store:
    from teamgraph.runs.store import Store

    return Store(options.store_at(store))


def find_run(store: Store, run_id: str | None, *, unfinished: bool = False) -> RunSummary:
    if run_id is not None:
        return store.find(run_id)
    for found in store.runs(limit=_SEARCHED_RUNS if unfinished else 1):
        if not unfinished or found.status in ("paused", "failed"):
            return found
    raise UsageError(f"{store} has no {'paused or failed ' * unfinished}run.")


def _whole_id(store: Store, run_id: str) -> str:
    if (found := store.find(run_id).id) != run_id:
        raise UsageError(f"This cannot be undone, so it takes the whole id. {run_id!r} is the start of {found}.")
    return run_id


def runs(
    thread: Annotated[str | None, Option(metavar="T", help="Only this thread's.")] = None,
    threads: Annotated[bool, Option("--threads", help="List threads instead.")] = False,
    limit: Annotated[int, Option(metavar="N", min=1, help="How many.")] = 20,
    store: options.StorePath = None,
    as_json: options.AsJson = False,
) -> None:
    """List stored runs, the latest first."""
    from teamgraph.runs.wording import brief

    opened = open_store(store)
    if as_json:
        write_json(
            [
                asdict(each)
                for each in (opened.threads(limit=limit) if threads else opened.runs(thread=thread, limit=limit))
            ]
        )
        return
    if threads:
        rows = [("THREAD", "RUNS", "LATEST")]
        rows += [(t.id, str(t.runs), f"{t.updated.astimezone():%Y-%m-%d %H:%M}") for t in opened.threads(limit=limit)]
        _table(rows)
        return
    found = opened.runs(thread=thread, limit=limit)
    lines = [(r.id, r.status, f"{r.created.astimezone():%Y-%m-%d %H:%M}", r.thread, brief(r.task, 50)) for r in found]
    _table([("RUN", "STATUS", "STARTED", "THREAD", "TASK"), *lines])


def _table(rows: Sequence[Sequence[str]]) -> None:
    if len(rows) == 1:
        say("Nothing is stored yet.")
    else:
        write(table(rows))


def cancel(run_id: Annotated[str, Argument(metavar="RUN")], store: options.StorePath = None) -> None:
    """End a run for good, in whichever process it is. Its finished work is kept."""
    opened = open_store(store)
    opened.cancel(_whole_id(opened, run_id))
    status = opened.summary(run_id).status
    say(f"Run {run_id} is {status}." if status in ("done", "cancelled") else f"Run {run_id} has been told to stop.")


def delete(
    run_id: Annotated[str | None, Argument(metavar="[RUN]")] = None,
    thread: Annotated[str | None, Option(metavar="T", help="Delete this whole thread.")] = None,
    older_than: Annotated[float | None, Option(metavar="DAYS", help="Delete threads that are idle this long.")] = None,
    store: options.StorePath = None,
) -> None:
    """Delete a run, a thread or old threads from the store."""
    match run_id, thread, older_than:
        case str(), None, None:
            opened = open_store(store)
            opened.delete_run(_whole_id(opened, run_id))
        case None, str(), None:
            open_store(store).delete_thread(thread)
        case None, None, float():
            return say(f"Threads deleted: {open_store(store).delete_old_threads(days=older_than):,}.")
        case _:
            raise UsageError("Name either a run, a thread with --thread, or an age with --older-than.")
    return say(f"Deleted {run_id or thread}.")


def search(
    query: Annotated[str, Argument(help="Words to look for.")],
    docs: Annotated[str, Option(metavar="PATH", help="A file or folder.")],
    k: Annotated[int, Option("-k", metavar="N", min=1, help="How many passages.")] = 5,
    as_json: options.AsJson = False,
) -> None:
    """Show the passages that retrieval finds."""
    found = open_documents(docs).search(options.as_typed(query), k)
    if as_json:
        write_json([passage.to_dict() for passage in found])
        return
    if not found:
        say("Nothing found.")
    for number, passage in enumerate(found, 1):
        heading = f" ({' › '.join(passage.heading)})" if passage.heading else ""
        body = "\n".join(f"   {line}" for line in passage.text.splitlines())
        write(f"{number}. {passage.path}, {passage.location}{heading}\n{body}\n")


class Format(StrEnum):
    text = "text"
    mermaid = "mermaid"
    svg = "svg"


def draw(
    team: options.Team = None,
    docs: options.Docs = None,
    kind: Annotated[Format, Option("--format", help="For the terminal, Markdown or a browser.")] = Format.text,
) -> None:
    """Draw a team."""
    member = Origin.given(team, docs, False, None).build()
    from teamgraph.teams import drawing

    write(getattr(drawing, kind.value)(member).rstrip("\n"))


def schema() -> None:
    """Print the JSON Schema of team files, for editors."""
    from teamgraph.teamfile import json_schema

    write_json(json_schema())


COMMANDS: list[Callable[..., None]] = [cancel, runs, delete, search, draw, schema]
