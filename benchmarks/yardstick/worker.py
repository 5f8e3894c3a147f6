"""Runs one contender in its own environment. Orders and replies are lines of JSON on standard input and output.

A contender is a function of the model's URL. It gives a function from a question to the answer, or to its pieces.
"""

import asyncio
import json
import os
import sys
import time
import traceback
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pkgutil import resolve_name
from typing import Any, TextIO

from benchmarks.yardstick import job


async def do_job(ask: job.Ask | job.Stream, question: str) -> dict[str, Any]:
    began, used, first_word, answer = time.time(), time.process_time(), None, ""
    if isinstance(reply := ask(question), AsyncIterator):
        async for piece in reply:
            first_word, answer = first_word or time.time(), answer + piece
    else:
        answer = await reply
    spent = {"ended": time.time(), "cpu": time.process_time() - used}
    return {"answer": answer, "began": began, "first_word": first_word} | spent


async def serve(build: Callable[[str], job.Ask | job.Stream], replies: TextIO) -> None:
    async def obey(order: dict[str, Any]) -> None:
        try:
            reply = await do_job(build(order["url"]), order["question"])
        except Exception:
            reply = {"error": traceback.format_exc()}
        print(json.dumps(reply | {"url": order["url"]}), file=replies, flush=True)

    # Some peers wait for the model in these threads, and the default of a few per core would queue their jobs.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(256))
    async with asyncio.TaskGroup() as jobs:
        while line := await asyncio.to_thread(sys.stdin.readline):
            jobs.create_task(obey(json.loads(line)))


if __name__ == "__main__":
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever a peer prints stays out of the replies.
    contender = partial(resolve_name(f"benchmarks.yardstick.{sys.argv[1]}"), **json.loads(sys.argv[2]))
    asyncio.run(serve(cache(contender), replies))
