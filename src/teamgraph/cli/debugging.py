"""The commands that show why a run went as it did, and what else it might have done."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from teamgraph.cli import options
from teamgraph.cli.inspecting import Latest, find_run, open_store
from teamgraph.cli.origin import Origin
from teamgraph.cli.output import say, write, write_json
from teamgraph.errors import UsageError

_MOST_FINDINGS_SHOWN = 20


def trace(
    run_id: Latest = None,
    call: Annotated[int | None, Option(metavar="N", help="Show what model call #N was sent, and was not.")] = None,
    beside: Annotated[str | None, Option(metavar="RUN", help="Show the two runs side by side.")] = None,
    record: Annotated[Path | None, Option(metavar="FILE.yaml", help="Save the run, to replay it in a test.")] = None,
    store: options.StorePath = None,
    as_json: options.AsJson = False,
) -> None:
    """Show every decision, model call and tool call of a run, and what looks wrong in it."""
    from teamgraph import insight

    if sum(option is not None for option in (call, beside, record)) > 1:
        raise UsageError("Pass only one of --call, --beside and --record.")
    runs = open_store(store)
    result = runs.result(find_run(runs, run_id).id)
    if record is not None:
        insight.record(result, record)
        say(f"Wrote {record}.")
    elif call is not None:
        found = result.trace.call(call)
        write_json(vars(found) | {"withheld": list(map(vars, found.withheld))}) if as_json else write(str(found))
    elif beside is not None:
        comparison = insight.Comparison(result, runs.result(runs.find(beside).id))
        write_json(comparison.rows()) if as_json else write(str(comparison))
    elif as_json:
        findings = list(map(vars, insight.diagnose(result)))
        write_json({"id": result.id, "status": result.status, **result.trace.to_dict(), "findings": findings})
    else:
        lines = [f"- {finding}" for finding in insight.diagnose(result)]
        if (more := len(lines) - _MOST_FINDINGS_SHOWN) > 0:
            lines[_MOST_FINDINGS_SHOWN:] = [f"And {more:,} more, which --json lists."]
        write("\n".join([str(result.trace), "", "Findings:" if lines else "No findings.", *lines]))


def _pair(option: str, given: str | None) -> dict[str | int, str] | None:
    if given is None:
        return None
    step, equals, value = given.partition("=")
    if not equals:
        raise UsageError(f"{option} takes a step, then = and its new value. `teamgraph trace` shows the steps.")
    return {step.strip(): value}


def replay(
    run_id: Latest = None,
    member: Annotated[str | None, Option(metavar="NAME", help="Whose instructions or model to change.")] = None,
    instructions: Annotated[str | None, Option(metavar="TEXT", help="That member's new instructions.")] = None,
    model: Annotated[str | None, Option(metavar="M", help="That member's new model.")] = None,
    result: Annotated[str | None, Option(metavar="STEP=TEXT", help="Give a step another result.")] = None,
    route: Annotated[str | None, Option(metavar="STEP=MEMBER", help="Choose another member for a step.")] = None,
    live: Annotated[list[str] | None, Option(metavar="NAME", help="Run this tool or function again.")] = None,
    team: options.SameTeam = None,
    store: options.StorePath = None,
    as_json: options.AsJson = False,
    calls: options.Calls = None,
    tokens: options.Tokens = None,
    cost: options.Cost = None,
    seconds: options.Seconds = None,
) -> None:
    """Run a run again with one change, taking all that it does not affect from the record.

    A STEP is its id, its member's name, or '#N' from the trace.
    """
    from teamgraph.cli.running import runner_for
    from teamgraph.cli.sitting import EXIT_STATUS, Sitting

    results, routes = _pair("--result", result), _pair("--route", route)
    runs = open_store(store)
    found = find_run(runs, run_id)
    original, origin = runs.result(found.id), Origin.of_run(found, team)
    limits = options.limits(calls=calls, tokens=tokens, cost=cost, seconds=seconds)
    built, runner = runner_for(origin, os.fspath(runs), limits and limits | {"depth": found.budget.depth})
    from teamgraph.insight import Comparison, whatif

    playback = whatif.playback_for(
        built,
        original,
        member=member,
        instructions=instructions,
        model=model,
        result=results,
        route=routes,
        live=live or (),
    )
    sitting = Sitting(whatif.replaying(runner, playback), store and os.fspath(runs), as_json, shows_answer=False)
    replayed = sitting.see_through(whatif.start)
    if not as_json:
        write(str(Comparison(original, replayed)))
    raise Exit(EXIT_STATUS.get(replayed.status, 1))


COMMANDS: list[Callable[..., None]] = [trace, replay]
