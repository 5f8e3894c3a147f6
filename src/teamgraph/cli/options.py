"""Options that several commands share."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_data_path
from typer import Option
from typer.core import TyperCommand

from teamgraph.errors import UsageError

Docs = Annotated[str | None, Option(metavar="PATH", help="A file or folder for the built-in research team.")]
Web = Annotated[bool, Option("--web", help="Let the research team search the web. Its queries leave this machine.")]
Team = Annotated[str | None, Option(metavar="FILE.yaml|module:name", help="Your own team.")]
SameTeam = Annotated[str | None, Option(metavar="FILE.yaml|module:name", help="Default: the run's own.")]
Model = Annotated[
    str | None,
    Option(
        metavar="M", help='"provider:name", "NAME@URL", "local" or "local:SOURCE". Default: TEAMGRAPH_MODEL or local.'
    ),
]
Thread = Annotated[str | None, Option(metavar="T", help="The conversation to start or continue.")]
StorePath = Annotated[
    str | None, Option("--store", metavar="FILE|URL", help="Default: TEAMGRAPH_STORE, or runs.db in your data folder.")
]
NoStore = Annotated[bool, Option("--no-store", help="Write no run to disk.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Output = Annotated[Path | None, Option("-o", "--output", metavar="FILE", help="Write the answer to this file.")]
State = Annotated[str | None, Option(metavar="JSON", help="Values to set in the team's shared state.")]
Calls = Annotated[int | None, Option(metavar="N", help="Budget: model calls. Default: 100.")]
Tokens = Annotated[int | None, Option(metavar="N", help="Budget: tokens. Default: 1000000.")]
Cost = Annotated[float | None, Option(metavar="USD", help="Budget: cost.")]
Seconds = Annotated[float | None, Option(metavar="S", help="Budget: time, pauses left out.")]
Depth = Annotated[int | None, Option(metavar="N", help="Budget: members inside members. Default: 5.")]
Parallel = Annotated[int | None, Option(metavar="N", help="Budget: model calls at once. Default: 8.")]

_TAKEN_ONCE = {
    "docs": "--docs takes one file or folder. Put the documents in one folder, and pass that.",
    "team": "--team takes one team here. Make them members of one team, or compare them with `teamgraph eval`.",
}


class Command(TyperCommand):
    """Typer would keep the last of a repeated option, and a run would quietly miss the other's documents."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option in given:
            if option.name in _TAKEN_ONCE and not option.multiple and given.count(option) > 1:
                raise UsageError(_TAKEN_ONCE[option.name])
        return super().parse_args(ctx, args)


def store_at(given: str | None) -> str:
    if given is not None:
        return given
    return os.environ.get("TEAMGRAPH_STORE") or str(user_data_path("teamgraph", appauthor=False) / "runs.db")


def as_typed(argument: str) -> str:
    """In an ASCII locale, Python hands other characters over as escaped bytes."""
    return argument.encode(errors="surrogateescape").decode(errors="replace")


def limits(**given: float | None) -> dict[str, Any]:
    return {name: limit for name, limit in given.items() if limit is not None}


def json_object(text: str | None, what: str) -> dict[str, Any]:
    try:
        value = json.loads(text or "{}")
    except ValueError:
        value = None
    if not isinstance(value, dict):
        raise UsageError(f'{what} takes a JSON object, such as {{"amount": 20}}, not {text}.')
    return value
