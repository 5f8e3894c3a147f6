"""JSON and server-sent events, for whatever a model or a tool has put into a run."""

import json
from collections.abc import AsyncIterator
from typing import Any

from starlette.responses import JSONResponse, StreamingResponse

KEEP_ALIVE = b": waiting\n\n"


def encoded(value: Any) -> bytes:
    try:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=repr, allow_nan=False)
    except ValueError:  # Python writes NaN and Infinity, which no browser reads.
        return encoded(json.loads(json.dumps(value, default=repr), parse_constant=str))
    # Some clients also split lines at these.
    for character in "\x85\u2028\u2029":
        text = text.replace(character, f"\\u{ord(character):04x}")
    return text.encode(errors="replace")


def frame(data: Any, **fields: str) -> bytes:
    return "".join(f"{name}: {value}\n" for name, value in fields.items()).encode() + b"data: %b\n\n" % encoded(data)


class JsonResponse(JSONResponse):
    def render(self, content: Any) -> bytes:
        return encoded(content)


class EventStream(StreamingResponse):
    media_type = "text/event-stream"

    def __init__(self, frames: AsyncIterator[bytes], status_code: int = 200) -> None:
        super().__init__(frames, status_code, {"X-Accel-Buffering": "no"})  # Or nginx holds the events back.
