"""What a chat or MCP client is told of a paused run. Neither can decide for it: a model may be writing their words."""

import re

from teamgraph.runs.result import Result

_PAUSED = re.compile(r"\[Run ([0-9a-f]{12}) is paused\]")


def paused(result: Result, console: str | None) -> str:
    """`console` is its address, if there is one."""
    need = "decide" if result.pending else "let it go on"
    command = f"`teamgraph resume {result.id}`"
    where = f"in the console at {console} or with `POST {console}api/runs/{result.id}/resume`" if console else None
    return f"[Run {result.id} is paused] {result.reason}\n\nA person must {need} {where or f'with {command}'}."


def run_paused_in(text: str) -> str | None:
    return next(reversed(_PAUSED.findall(text)), None)
