"""The commands that put a team behind a server, and on workers."""

import os
import secrets
import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any
from urllib.parse import quote

from typer import Option

from teamgraph.cli import options
from teamgraph.cli.origin import Origin
from teamgraph.errors import UsageError

if TYPE_CHECKING:
    from teamgraph.runs.budget import Budget

Name = Annotated[
    str | None, Option("--name", metavar="NAME", help="Marks its runs in the store. Default: from the team's path.")
]
Grace = Annotated[float, Option(metavar="S", help="Time that runs get to finish at a stop.")]
Namespace = Annotated[str | None, Option(metavar="NAME", help="Temporal's. Default: TEMPORAL_NAMESPACE, or default.")]
TaskQueue = Annotated[
    str | None, Option(metavar="NAME", help="Temporal's. Default: TEMPORAL_TASK_QUEUE, or from the store and --name.")
]


def serve(
    docs: options.Docs = None,
    web: options.Web = False,
    team: options.Team = None,
    model: options.Model = None,
    store: options.StorePath = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8000,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    allow_host: Annotated[list[str] | None, Option(metavar="NAME", help="Also answer to this host name.")] = None,
    stdio: Annotated[bool, Option("--stdio", help="Serve only MCP, on standard input and output.")] = False,
    name: Name = None,
    calls: options.Calls = None,
    tokens: options.Tokens = None,
    cost: options.Cost = None,
    seconds: options.Seconds = None,
    depth: options.Depth = None,
    parallel: options.Parallel = None,
    ceiling: Annotated[
        str | None, Option(metavar="JSON", help='How far clients may raise the budget, such as {"calls": 500}.')
    ] = None,
    running: Annotated[int, Option(metavar="N", help="Runs at work at once.")] = 200,
    queued: Annotated[int, Option(metavar="N", help="Runs that may wait beyond those.")] = 1000,
    grace: Grace = 5,
    temporal: Annotated[str | None, Option(metavar="HOST:PORT", help="Hand runs to workers, through Temporal.")] = None,
    namespace: Namespace = None,
    task_queue: TaskQueue = None,
    live_chat: Annotated[
        bool, Option("--live-chat", help="With workers, stream chat answers, though a takeover may break one off.")
    ] = False,
) -> None:
    """Serve a team: a console, an HTTP API, OpenAI's chat API and MCP. TEAMGRAPH_TOKEN sets the token."""
    origin = Origin.given(team, docs, web, model)
    # Out of the environment, where the team's tools and their child processes would find it.
    token = os.environ.pop("TEAMGRAPH_TOKEN", "") or secrets.token_hex(24)

    from teamgraph.runs.budget import Budget
    from teamgraph.serve import Limits

    given = options.limits(calls=calls, tokens=tokens, cost=cost, seconds=seconds, depth=depth, parallel=parallel)
    budget, limits = Budget(**given), Limits(running=running, queued=queued, grace=grace)
    settings: dict[str, Any] = {"budget": budget, "ceiling": _ceiling(budget, ceiling), "limits": limits}
    settings |= {"store": options.store_at(store), "name": name or _name(origin), "origin": origin.to_dict()}
    if temporal is not None:
        from teamgraph.workers import Temporal

        settings |= {"temporal": Temporal(temporal, namespace, task_queue), "live_chat": live_chat}
    elif namespace or task_queue:
        raise UsageError("--namespace and --task-queue go with --temporal HOST:PORT.")
    if stdio:
        _on_stdio(origin, settings)
    else:
        _on_port(origin, settings, token, host, port, allow_host or [])


def worker(
    docs: options.Docs = None,
    web: options.Web = False,
    team: options.Team = None,
    model: options.Model = None,
    store: Annotated[str | None, Option(metavar="URL", help="The servers' store. Default: TEAMGRAPH_STORE.")] = None,
    temporal: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Default: TEMPORAL_ADDRESS, or localhost:7233.")
    ] = None,
    namespace: Namespace = None,
    task_queue: TaskQueue = None,
    name: Name = None,
    running: Annotated[int, Option(metavar="N", help="Runs at work at once.")] = 100,
    grace: Grace = 5,
) -> None:
    """Carry out the runs that `serve --temporal` accepts."""
    origin = Origin.given(team, docs, web, model)
    os.environ.pop("TEAMGRAPH_TOKEN", None)  # It may share the servers' environment, and tools must not see this.

    from teamgraph.workers import Temporal, Worker, logs
    from teamgraph.workers.process import work

    settings: dict[str, Any] = {"name": name or _name(origin), "running": running, "grace": grace}
    settings |= {"store": options.store_at(store), "temporal": Temporal(temporal, namespace, task_queue)}
    built = Worker(origin.build(), **settings)
    logs.log_to_standard_error()
    work(built)


def _on_port(origin: Origin, settings: dict[str, Any], token: str, host: str, port: int, names: list[str]) -> None:
    import asyncio

    from teamgraph.serve import TeamApp, process
    from teamgraph.serve.service import Service
    from teamgraph.store.database import opened
    from teamgraph.workers import logs

    # The port and the store first: a fault in either should not wait for documents to be read.
    with process.listen(host, port) as listener, opened(settings["store"]):
        shown = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
        app = TeamApp(Service(origin.build(), **settings), token, [shown, *names])
        link = f"http://{shown}:{listener.getsockname()[1]}/#token={quote(token, safe='')}"
        logs.log_to_standard_error()
        if "temporal" in settings:
            from teamgraph.workers.temporal.queue import reach

            asyncio.run(reach(settings["temporal"]))  # Uvicorn does not act on Ctrl-C until it has started.
        process.Server(app, lambda: print(link, flush=True)).run([listener])


def _on_stdio(origin: Origin, settings: dict[str, Any]) -> None:
    import asyncio

    from teamgraph.serve.service import Service
    from teamgraph.serve.stdio import serve_stdio
    from teamgraph.workers import logs

    with redirect_stdout(sys.stderr):  # What the team's module prints would reach the client as a message.
        service = Service(origin.build(), **settings)
    logs.log_to_standard_error()
    asyncio.run(serve_stdio(service))


def _ceiling(budget: Budget, given: str | None) -> Budget:
    limits = options.json_object(given, "--ceiling")
    if unknown := limits.keys() - vars(budget).keys():
        raise UsageError(f"A budget has no limit {unknown.pop()!r}. Limits: {', '.join(vars(budget))}.")
    return replace(budget, **limits)


def _name(origin: Origin) -> str:
    """The same after the team or its model is edited, and different for another file or folder of documents."""
    parts = [str(Path(part).expanduser().resolve()) for part in (origin.team, origin.docs) if part]
    return " ".join([*parts, *["--web"] * origin.web])


COMMANDS = (serve, worker)
