"""The command line. Its modules import LangChain late, so that help and the store's commands start at once."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence
from typing import NoReturn

import typer

from teamgraph.cli import debugging, evaluating, inspecting, options, running, serving
from teamgraph.cli.output import say
from teamgraph.errors import StoreError, TeamgraphError, UsageError

app = typer.Typer(
    help="Teams of LLM agents: fast, bounded, resumable and open to inspection.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _module in (running, debugging, inspecting, evaluating, serving):
    for _command in _module.COMMANDS:
        app.command(cls=options.Command)(_command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"teamgraph {version('teamgraph')}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: bool = typer.Option(False, "--version", help="Show the version.", is_eager=True, callback=_show_version),
    otel: bool = typer.Option(False, "--otel", help="Send spans to OpenTelemetry, without their text."),
    otel_prompts: bool = typer.Option(False, "--otel-prompts", help="Send them with prompts and replies."),
) -> None:
    if otel or otel_prompts:
        from teamgraph.insight import export_traces

        context.with_resource(export_traces(prompts=otel_prompts))


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Exits with 0 when done, 1 on failure, 2 on wrong usage and 3 when the run is paused."""
    # Imports and long traces make many objects and no garbage, and the last collection at exit frees nothing of use.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        app(arguments, prog_name="teamgraph")
    except TeamgraphError as error:
        say(f"Error: {error}", style="red")
        sys.exit(2 if isinstance(error, UsageError | StoreError) else 1)
    sys.exit(0)
