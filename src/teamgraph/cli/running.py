"""The commands that run a team."""

import os
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from teamgraph.cli import options
from teamgraph.cli.origin import Origin
from teamgraph.cli.output import read_line, say
from teamgraph.errors import UsageError

if TYPE_CHECKING:
    from teamgraph.members.member import Member
    from teamgraph.runs.runner import Runner


def runner_for(
    origin: Origin, store: str | None, limits: dict[str, Any], state: str | None = None
) -> tuple[Member, Runner]:
    from teamgraph.runs.budget import Budget

    budget, values = Budget(**limits) if limits else None, options.json_object(state, "--state")
    member = origin.build()
    # A team file's servers and documents open now, where Ctrl-C reaches them.
    member.prepare()
    return member, replace(member.runner(store=store, budget=budget, state=values), origin=origin.to_dict())


def _store(store: str | None, no_store: bool) -> str | None:
    if no_store and store:
        raise UsageError("Pass --store or --no-store, not both.")
    return None if no_store else options.store_at(store)


def _standard_input() -> str:
    from teamgraph.documents.readers.text import decode

    try:
        return decode(sys.stdin.buffer.read()).strip()
    except Exception as error:
        raise UsageError(f"Cannot read the task from standard input: {error}") from None


def run(
    task: Annotated[str, Argument(help='The question or task. "-" reads it from standard input.')],
    docs: options.Docs = None,
    web: options.Web = False,
    team: options.Team = None,
    model: options.Model = None,
    thread: options.Thread = None,
    store: options.StorePath = None,
    no_store: options.NoStore = False,
    as_json: options.AsJson = False,
    output: options.Output = None,
    state: options.State = None,
    calls: options.Calls = None,
    tokens: options.Tokens = None,
    cost: options.Cost = None,
    seconds: options.Seconds = None,
    depth: options.Depth = None,
    parallel: options.Parallel = None,
) -> None:
    """Answer a question from documents, or give a task to your own team."""
    from teamgraph.cli.sitting import EXIT_STATUS, Sitting, check_writable

    origin = Origin.given(team, docs, web, model)
    text = _standard_input() if task == "-" else options.as_typed(task)
    if not text.strip():
        raise UsageError("The task is empty. Say what the team should do.")
    if thread and no_store:
        raise UsageError("A thread lives in the store, so --thread cannot go with --no-store.")
    check_writable(output)
    limits = options.limits(calls=calls, tokens=tokens, cost=cost, seconds=seconds, depth=depth, parallel=parallel)
    _, runner = runner_for(origin, _store(store, no_store), limits, state)
    result = Sitting(runner, store, as_json, output).see_through(lambda each: each.start(text, thread))
    raise Exit(EXIT_STATUS.get(result.status, 1))


def chat(
    docs: options.Docs = None,
    web: options.Web = False,
    team: options.Team = None,
    model: options.Model = None,
    thread: options.Thread = None,
    store: options.StorePath = None,
    no_store: options.NoStore = False,
    calls: options.Calls = None,
    tokens: options.Tokens = None,
    cost: options.Cost = None,
    seconds: options.Seconds = None,
) -> None:
    """Talk with a team. The budget is for each message."""
    import secrets

    from teamgraph.cli.sitting import EXIT_STATUS, Sitting

    limits = options.limits(calls=calls, tokens=tokens, cost=cost, seconds=seconds)
    _, runner = runner_for(Origin.given(team, docs, web, model), _store(store, no_store), limits)
    sitting = Sitting(runner, store)
    thread, status = thread or secrets.token_hex(6), 0
    say(f"Thread {thread}. Ctrl-C stops an answer, and exit or Ctrl-D leaves.", style="dim")
    while (message := _next_message()) is not None:
        try:
            result = sitting.see_through(lambda each: each.start(message, thread))
            status = EXIT_STATUS.get(result.status, 1)
        except KeyboardInterrupt:
            say("Cancelled.", style="yellow")
    raise Exit(status)


def _next_message() -> str | None:
    while True:
        try:
            if typed := sys.stdin.isatty():
                say("")
            line = read_line("> " if typed else "", remember=True).strip()
        except EOFError, KeyboardInterrupt:
            return None
        if line:
            return None if line.lower().removeprefix("/") in ("exit", "quit") else line


def resume(
    run_id: Annotated[
        str | None, Argument(metavar="[RUN]", help="Its id, or the start of it. Default: the latest unfinished run.")
    ] = None,
    approve: Annotated[list[str] | None, Option(metavar="ID", help="Approve a pending request.")] = None,
    edit: Annotated[list[str] | None, Option(metavar="ID=JSON", help="Approve it with changed arguments.")] = None,
    reject: Annotated[list[str] | None, Option(metavar="ID[=WHY]", help="Reject it.")] = None,
    reply: Annotated[list[str] | None, Option(metavar="ID=TEXT", help="Reply to a pending question.")] = None,
    team: options.SameTeam = None,
    model: Annotated[str | None, Option(metavar="M", help="Default: the run's own.")] = None,
    store: options.StorePath = None,
    as_json: options.AsJson = False,
    output: options.Output = None,
    state: options.State = None,
    calls: options.Calls = None,
    tokens: options.Tokens = None,
    cost: options.Cost = None,
    seconds: options.Seconds = None,
    depth: options.Depth = None,
    parallel: options.Parallel = None,
) -> None:
    """Go on after an approval, a spent budget, a failure or a crash. A budget option is the new total."""
    from dataclasses import asdict

    from teamgraph.cli.deciding import from_options
    from teamgraph.cli.inspecting import find_run, open_store
    from teamgraph.cli.progress import Answer
    from teamgraph.cli.sitting import EXIT_STATUS, Sitting, check_writable

    check_writable(output)
    # The run goes on in its own folder.
    runs = open_store(store)
    output, store = output and output.absolute(), store and os.fspath(runs)
    found = find_run(runs, run_id, unfinished=True)
    origin = Origin.of_run(found, team)
    decisions = from_options(
        runs.result(found.id).pending, approve=approve or (), edit=edit or (), reject=reject or (), reply=reply or ()
    )
    limits = options.limits(calls=calls, tokens=tokens, cost=cost, seconds=seconds, depth=depth, parallel=parallel)
    limits = limits and asdict(found.budget) | limits
    _, runner = runner_for(replace(origin, model=model or origin.model), os.fspath(runs), limits, state)
    result = Sitting(runner, store, as_json, output).see_through(lambda each: each.resume(found.id, decisions))
    if found.status == "done" and not as_json and not output:
        answer = Answer()
        answer.add(result.answer)
        answer.end(result.sources)
    raise Exit(EXIT_STATUS.get(result.status, 1))


COMMANDS: list[Callable[..., None]] = [run, chat, resume]
