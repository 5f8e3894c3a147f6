"""MCP on standard input and output, for a client that starts the server itself."""

import asyncio
import os
import signal
from contextlib import suppress

from teamgraph.serve.mcp import mcp_server
from teamgraph.serve.service import Service
from teamgraph.workers.tuning import tune


async def serve_stdio(service: Service) -> None:
    """Until the input ends, or a signal comes."""
    tune()
    signalled = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        with suppress(NotImplementedError):  # Windows
            asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    # Clients start many such processes, and none should take up work that nobody has asked it for.
    async with service.running(recover=False):
        serving = asyncio.create_task(mcp_server(service).run_stdio_async(show_banner=False))
        await asyncio.wait([serving, asyncio.create_task(signalled.wait())], return_when=asyncio.FIRST_COMPLETED)
    if not serving.done():
        os._exit(0)  # Nothing can interrupt the thread that reads the input, and the runs are put away by now.
    serving.result()
