"""Each way in, as a function from a task to its answer."""

import asyncio
import json
import subprocess
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import fastmcp
import httpx2
from openai import AsyncOpenAI

from benchmarks.fleet.rig import TOKEN, Rig
from benchmarks.services import Postgres, Temporal
from benchmarks.ways import team as module
from teamgraph import Budget

Ask = Callable[[str], Awaitable[str]]

TEAM, _CALLS = f"{module.__file__}:team", 1000
_BUDGET = Budget(calls=_CALLS)


async def _library(task: str, store: str | None = None) -> str:
    return (await module.team.arun(task, store=store, budget=_BUDGET)).answer


async def _sync(task: str) -> str:
    return module.team.run(task, budget=_BUDGET).answer


async def _streamed(task: str) -> str:
    return "".join([event.text async for event in module.team.astream(task, budget=_BUDGET) if event.kind == "answer"])


async def _command(store: str, task: str) -> str:
    command = ["-m", "teamgraph", "run", task, "--team", TEAM, "--store", store, "--calls", str(_CALLS)]
    process = await asyncio.create_subprocess_exec(
        sys.executable, *command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    return (await process.communicate())[0].decode().strip()


async def _native(client: httpx2.AsyncClient, task: str) -> str:
    run = (await client.post("/api/runs", json={"task": task})).json()["id"]
    lines = (await client.get(f"/api/runs/{run}/events")).text.splitlines()
    events = (json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: "))
    return "".join(event["data"]["text"] for event in events if event["kind"] == "answer")


async def _chat(client: AsyncOpenAI, task: str) -> str:
    messages = [{"role": "user", "content": task}]
    chunks = await client.chat.completions.create(model="teamgraph", messages=messages, stream=True)
    return "".join([chunk.choices[0].delta.content or "" async for chunk in chunks])


async def _mcp(client: fastmcp.Client, task: str) -> str:
    return str((await client.call_tool("ask", {"task": task})).content[0].text)


@asynccontextmanager
async def ways_in() -> AsyncIterator[dict[str, Ask]]:
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        postgres, temporal = stack.enter_context(Postgres()), stack.enter_context(Temporal())
        rig = stack.enter_context(Rig(postgres, temporal, folder, TEAM))
        options = ["--port", "0", "--calls", str(_CALLS)]
        alone = rig.url(rig.start("serve", *options, "--store", "served.db", in_fleet=False))
        fleet = rig.url(rig.start("serve", *options))
        rig.workers(1)

        async def http(url: str) -> httpx2.AsyncClient:
            client = httpx2.AsyncClient(base_url=url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=120)
            return await stack.enter_async_context(client)

        chat = await stack.enter_async_context(AsyncOpenAI(base_url=f"{alone}/v1", api_key=TOKEN))
        mcp = await stack.enter_async_context(fastmcp.Client(f"{alone}/mcp", auth=TOKEN))
        yield {
            "`arun`": _library,
            "`run`": _sync,
            "`astream`": _streamed,
            "`arun` on SQLite": partial(_library, store=str(folder / "library.db")),
            "`arun` on PostgreSQL": partial(_library, store=postgres.url),
            "HTTP, streamed": partial(_native, await http(alone)),
            "OpenAI's API, streamed": partial(_chat, chat),
            "MCP": partial(_mcp, mcp),
            "HTTP and a worker": partial(_native, await http(fleet)),
            "`teamgraph run`": partial(_command, str(folder / "command.db")),
        }
