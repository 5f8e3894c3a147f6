"""A recording as a YAML file that people can read and diff."""

import json
import os
from pathlib import Path
from typing import Any

import yaml

from teamgraph.errors import UsageError
from teamgraph.redaction import known_keys
from teamgraph.runs.recording import FORMAT, Recording
from teamgraph.runs.result import Result
from teamgraph.store.queries import to_json

LARGEST = 100_000_000


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        # In a block, YAML would read these as line ends.
        fits_a_block = "\n" in text and not any(odd in text for odd in "\x85\u2028\u2029")
        return self.represent_scalar(
            "tag:yaml.org,2002:str", text, "|" if fits_a_block else '"' if "\x85" in text else None
        )


_Dumper.add_representer(str, _Dumper.represent_text)


def record(run: Result, path: str | os.PathLike[str]) -> None:
    """Save a finished run for `assert_replays`. The file holds all that its models were sent, less API keys."""
    if run.status != "done":
        raise UsageError(f"Only a finished run can be recorded, and run {run.id} is {run.status}.")
    stored = json.loads(to_json(Recording.of(run).to_dict(), known_keys()))
    text = yaml.dump(stored, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=110, default_flow_style=False)
    try:
        Path(path).write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None


def load_recording(path: str | os.PathLike[str]) -> Recording:
    try:
        if (size := Path(path).stat().st_size) > LARGEST:
            raise UsageError(f"{path} has {size:,} bytes, and the limit for a recording is {LARGEST:,}.")
        stored: Any = yaml.load(Path(path).read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}. Make it with record(result, path).") from None
    except yaml.YAMLError as error:
        raise UsageError(f"{path} is not a recording: {' '.join(str(error).split())}") from None
    if not isinstance(stored, dict) or not isinstance(stored.get("format"), int):
        raise UsageError(f"{path} is not a recording: it has no `format`.")
    if stored["format"] > FORMAT:
        raise UsageError(f"{path} has format {stored['format']}, which needs a newer teamgraph.")
    try:
        return Recording.from_dict(stored)
    except (KeyError, TypeError) as error:
        raise UsageError(f"{path} is damaged ({type(error).__name__}: {error}). Record the run again.") from None
