"""The server as a process of its own: its socket, its logs and its signals."""

import os
import socket
from collections.abc import Callable
from types import FrameType

import uvicorn

from teamgraph.errors import UsageError
from teamgraph.serve.app import TeamApp
from teamgraph.workers.logs import note
from teamgraph.workers.tuning import tune


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise UsageError(f"Cannot listen on {host}, port {port}: {error.strerror}. Pass another --port.") from None


class Server(uvicorn.Server):
    def __init__(self, app: TeamApp, announce: Callable[[], None]) -> None:
        settings = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            server_header=False,
            ws="none",
            loop="asyncio",
            # Longer than clients keep an idle connection, so that none is closed as a request sets out on it.
            timeout_keep_alive=75,
            timeout_graceful_shutdown=5,
        )
        super().__init__(settings)
        self._app, self._service, self._announce = app, app.service, announce

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        tune()
        await self._app.started()  # Uvicorn would bury a mistake in the settings in a traceback.
        await super().startup(sockets)
        if self.started:
            self._announce()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Uvicorn would raise the signal again afterwards, and a clean stop would look like a crash."""
        if self.should_exit:
            os._exit(1)  # Asked twice. The runs are recovered as after a crash.
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # First, since uvicorn waits for open streams, and they end with their runs.
        note("stopping", runs=len(self._service.dispatcher.feeds))
        await self._service.stop()
        await super().shutdown(sockets)
        note("stopped")
