"""The command that runs teams on cases."""

from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from teamgraph.cli import options
from teamgraph.cli.origin import Origin
from teamgraph.cli.output import say, write, write_json
from teamgraph.errors import UsageError

if TYPE_CHECKING:
    from teamgraph.insight.evaluation import Evaluation
    from teamgraph.members.member import Member

_INTERRUPTED_STATUS = 130


def eval(
    cases: Annotated[Path, Argument(help="A CSV, YAML or JSON Lines file of tasks and what is expected of each.")],
    team: Annotated[
        list[str] | None,
        Option(metavar="[NAME=]FILE.yaml|module:name", help="Your own team. Give several to compare them."),
    ] = None,
    docs: options.Docs = None,
    web: options.Web = False,
    model: options.Model = None,
    compare: Annotated[
        bool, Option("--compare", help="Run the team's members as a supervisor, a network and a single agent.")
    ] = False,
    check: Annotated[str | None, Option(metavar="FILE.py:name", help="Your own test of every result.")] = None,
    repeats: Annotated[int, Option(metavar="N", min=1, help="Runs of each case.")] = 1,
    concurrency: Annotated[
        int | None, Option(metavar="N", min=1, help="Runs at once. Default: 4, or 1 on the local model.")
    ] = None,
    threshold: Annotated[
        str | None, Option(metavar="0.9|90%", help="Exit with 1 if the first team's accuracy is lower.")
    ] = None,
    as_json: options.AsJson = False,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="Write every run to this .json or .csv file.")
    ] = None,
    store: Annotated[
        str | None, Option(metavar="FILE|URL", help="Keep the runs, for `trace`. Default: keep none.")
    ] = None,
    calls: options.Calls = None,
    tokens: options.Tokens = None,
    cost: options.Cost = None,
    seconds: options.Seconds = None,
) -> None:
    """Score a team on cases, or find out whether you need one. The budget is for each run."""
    origins = [(name, Origin.given(source, docs, web, model)) for name, source in _sources(team)]
    if compare and not team:
        raise UsageError("--compare rearranges your own team. Pass --team.")
    least = _share(threshold)

    from teamgraph.insight.evaluation import load_cases

    loaded = load_cases(cases)
    _check_output(output, cases)

    from teamgraph.insight.evaluation import EvaluationStopped, evaluate
    from teamgraph.runs.budget import Budget
    from teamgraph.teamfile import import_object

    try:
        evaluation = evaluate(
            _teams(origins),
            loaded,
            compare=compare,
            check=import_object(check) if check else None,
            repeats=repeats,
            concurrency=concurrency,
            threshold=least,
            budget=Budget(**options.limits(calls=calls, tokens=tokens, cost=cost, seconds=seconds)),
            store=store,
        )
    except EvaluationStopped as stop:
        # An earlier export is worth more than the news that a key is wrong.
        if any(trial.result.status != "failed" for trial in stop.evaluation.trials):
            _report(stop.evaluation, as_json, output)
        elif as_json:
            write_json(stop.evaluation.to_dict())
        raise
    _report(evaluation, as_json, output if evaluation.trials else None)
    raise Exit(_INTERRUPTED_STATUS if evaluation.stopped else int(least is not None and not evaluation.passed))


def _sources(given: list[str] | None) -> list[tuple[str | None, str | None]]:
    found: list[tuple[str | None, str | None]] = []
    for text in given or ():
        name, is_named, source = text.partition("=")
        found.append((name, source) if is_named and not Path(text).exists() else (None, text))
    return found or [(None, None)]


def _teams(origins: list[tuple[str | None, Origin]]) -> dict[str, Member]:
    """Two versions of a team have the same name, and are then known by where they come from."""
    built = [origin.build() for _, origin in origins]
    own = [team.name for team in built]
    names = [
        name or (team.name if own.count(team.name) == 1 else str(origin.team)[-100:])
        for (name, origin), team in zip(origins, built, strict=True)
    ]
    if len(set(names)) < len(names):
        raise UsageError("Two teams have the same name. Name each, as in --team old=a.yaml --team new=b.yaml.")
    return dict(zip(names, built, strict=True))


def _share(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        share = Decimal(text.strip().removesuffix("%")) / (100 if "%" in text else 1)
        if 0 <= share <= 1:
            return float(share)
    except InvalidOperation:
        pass
    raise UsageError(f"--threshold is a share such as 0.9, or a percentage such as 90%, not {text}.")


def _check_output(output: Path | None, cases: Path) -> None:
    from teamgraph.cli.sitting import check_writable
    from teamgraph.insight.evaluation.export import checked_ending

    if output is None:
        return
    checked_ending(output)
    check_writable(output)
    if output.exists() and output.samefile(cases.expanduser()):
        raise UsageError(f"-o would overwrite the cases in {output}. Name another file.")


def _report(evaluation: Evaluation, as_json: bool, output: Path | None) -> None:
    if as_json:
        write_json(evaluation.to_dict())
    else:
        write(str(evaluation))
    if output:
        evaluation.save(output)
        say(f"Wrote {output}.")


COMMANDS: list[Callable[..., None]] = [eval]
