"""What a chat or MCP client is told of a paused run. Neither can decide for it: a model may be writing their words."""

import re

from teamgraph.runs.result import Result

_PAUSED = re.compile(r"\[Run ([0-9a-f]{12}) is paused\]")


def paused(result: Result, how: str) -> str:
    need = "decide" if result.pending else "let it go on"
    return f"[Run {result.id} is paused] {result.reason}\n\nA person must {need} {how}."


def at_console(address: str, run: str) -> str:
    return f"in the console at {address} or with `POST {address}api/runs/{run}/resume`"


def run_paused_in(text: str) -> str | None:
    return next(reversed(_PAUSED.findall(text)), None)
