"""MCP over HTTP. Requests hold no session, so any replica can serve any of them."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from starlette.types import Receive, Scope, Send

from research.assistant import Assistant
from research.errors import ForbiddenError
from research.installation import Installation
from research.models.loading import importing


def _import_server() -> Any:
    with importing:  # the SDK takes most of a second, so it waits for the first client
        return import_module("research.mcp_server.server")


class McpEndpoint:
    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self._manager: asyncio.Future[Any] | None = None
        self._task: asyncio.Task[None] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._manager:
            self._manager = asyncio.get_running_loop().create_future()
            self._task = asyncio.create_task(self._serve(self._manager))
        await (await asyncio.shield(self._manager)).handle_request(scope, receive, send)

    def close(self) -> None:
        if self._task:
            self._task.cancel()

    async def _serve(self, started: asyncio.Future[Any]) -> None:
        manager = (await asyncio.to_thread(_import_server)).over_http(self._assistant_for)
        async with manager.run():
            started.set_result(manager)
            await asyncio.Future()

    @contextmanager
    def _assistant_for(self, request: Any) -> Iterator[Assistant]:
        if not request.state.user.may("ask"):
            raise ForbiddenError("MCP needs a key with the scope ask.")
        yield Assistant(self._installation, request.state.user)
