"""Settings for a process that does nothing but serve. An app that is mounted leaves them to its host."""

import asyncio
import gc
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

_OPEN_FILES = 10_240


def tune() -> None:
    # By default the collector takes a fifth of the time under load, much of it on modules that never go away.
    gc.freeze()
    gc.set_threshold(20_000, 5, 5)
    # The store's thread gives the interpreter up at every call into SQLite, and waits this long to get it back.
    sys.setswitchinterval(0.0005)
    # Sync models wait in these threads, and the default is a few for each core.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(256, "teamgraph-tool"))
    if sys.platform != "win32":
        import resource

        # A run holds a lock, its client's socket and one for each model call. The usual limit is 256 or 1,024.
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (min(_OPEN_FILES, hard) if hard >= 0 else _OPEN_FILES, hard))
