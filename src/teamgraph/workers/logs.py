"""Structured logs. They hold ids, counts and times, and never a task, an answer or a token."""

import json
import logging
from datetime import UTC, datetime
from typing import Any

from teamgraph.redaction import redacted
from teamgraph.runs.result import Result

logger = logging.getLogger("teamgraph")


def note(event: str, **fields: Any) -> None:
    logger.info(event, extra={"fields": fields})


def note_run(result: Result) -> None:
    note("run", run=result.id, status=result.status, seconds=round(result.trace.seconds, 3), **result.usage.to_dict())


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return redacted(json.dumps(line, default=repr))


def log_to_standard_error() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    # FastMCP prints in a style of its own.
    logging.getLogger("fastmcp").handlers.clear()
    logging.getLogger("fastmcp").propagate = True
    logging.getLogger("fastmcp").setLevel(logging.WARNING)
    logger.setLevel(logging.INFO)
