"""A download as passages.

The parsers are native code, and a small page can keep one busy for hours. So each page is read in a process that
can be stopped.
"""

import json
import os
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from teamgraph.documents import Passage
from teamgraph.research.web.errors import WebError, brief
from teamgraph.research.web.fetching import Download

_SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "application/pdf": ".pdf",
    "text/markdown": ".md",
    "text/x-rst": ".rst",
    "text/csv": ".csv",
    "text/plain": ".txt",
}
_UNDECLARED = ("", "application/octet-stream", "binary/octet-stream")
_PROGRAM = Path(__file__).with_name("reader_process.py")
_PROCESSES = threading.BoundedSemaphore(8)
_LONGEST_ANCHOR = 200
_MOST_HEADINGS = 8


def read(download: Download, deadline: float) -> list[Passage]:
    """Raises `TimeoutError` when `time.monotonic()` reaches the deadline."""
    suffix = _suffix(download)
    with _PROCESSES:
        if (seconds := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        try:
            process = subprocess.run(
                [sys.executable, "-P", _PROGRAM, suffix, download.charset[:40], str(seconds)],
                input=download.body,
                capture_output=True,
                timeout=seconds,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, sys.path)))},
            )
        except subprocess.TimeoutExpired as error:
            raise TimeoutError from error
    if process.returncode:
        cause = process.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise WebError(brief(cause or "its reader crashed"))
    return [_placed(Passage.from_dict(fields), str(download.url)) for fields in json.loads(process.stdout)]


def _suffix(download: Download) -> str:
    """The kind of file whose reader suits the page."""
    if download.body.startswith(b"%PDF-"):
        return ".pdf"
    named = PurePosixPath(download.url.path).suffix.lower()
    if download.media_type in _UNDECLARED:
        return named if named in _SUFFIXES.values() else ".html"
    if download.media_type == "text/plain" and named in (".md", ".rst", ".csv"):  # As code hosts serve them.
        return named
    if download.media_type not in _SUFFIXES:
        raise WebError(f"it is {brief(download.media_type)}, and only HTML, PDF and text are read")
    return _SUFFIXES[download.media_type]


def _placed(passage: Passage, address: str) -> Passage:
    anchor = f"#{quote(passage.url, safe='=')}" if 0 < len(passage.url) <= _LONGEST_ANCHOR else ""
    return replace(passage, path=address, url=address + anchor, heading=passage.heading[-_MOST_HEADINGS:])
