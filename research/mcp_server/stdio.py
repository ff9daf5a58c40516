"""MCP on stdin and stdout. A client keeps this process for days, so it holds the data folder only while in use."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import anyio
from mcp.server.stdio import stdio_server

from research.connection import connect
from research.connection.interface import Connection
from research.mcp_server.server import create

IDLE_SECONDS = 3


class OnDemand:
    """The models stay loaded between uses, so opening the folder again is quick."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._opened = ExitStack()
        self._assistant: Connection | None = None
        self._users = 0
        self._timer: threading.Timer | None = None

    @contextmanager
    def open(self, _: object) -> Iterator[Connection]:
        with self._lock:
            self._assistant = assistant = self._assistant or self._opened.enter_context(connect())
            self._users += 1
        try:
            yield assistant
        finally:
            with self._lock:
                self._users -= 1
                if self._timer:
                    self._timer.cancel()
                self._timer = threading.Timer(IDLE_SECONDS, self.let_go)
                self._timer.daemon = True
                self._timer.start()

    def let_go(self) -> None:
        with self._lock:
            if not self._users:
                self._assistant = None
                self._opened.close()


def serve() -> None:
    assistants = OnDemand()
    server = create(assistants.open)

    async def run() -> None:
        async with stdio_server() as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    try:
        anyio.run(run)
    finally:
        assistants.let_go()
