"""Keeps a connection to each MCP server, and makes it again when it is lost."""

import asyncio
import contextvars
import logging
import time
from contextlib import AsyncExitStack
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from research.errors import ServiceError
from research.models.loading import importing
from research.settings import Settings
from research.tools.remote.config import ServerConfig, read_config

if TYPE_CHECKING:
    from mcp import Client
    from mcp_types import CallToolResult, Tool

PATIENCE_SECONDS = 10  # from a server's start, for which questions wait for it
START_SECONDS = 120  # npx and uvx download a server as they start it
RETRY_SECONDS = 30
MAX_TOOLS = 1000
log = logging.getLogger(__name__)


def _import_sdk() -> None:
    with importing:
        import_module("mcp")


class Connection:
    """Its methods are for the runs' event loop."""

    def __init__(self, name: str, config: ServerConfig, log_folder: Path) -> None:
        self.name = name
        self.config = config
        self.tools: list[Tool] = []
        self.fault: str | None = None
        self._stderr = log_folder / "mcp-servers.log"
        self._client: Client | None = None
        self._task: asyncio.Task[None] | None = None
        self._settled, self._lost = asyncio.Event(), asyncio.Event()
        self._tried_at = 0.0

    async def ready(self, patience: float = PATIENCE_SECONDS) -> bool:
        if self._lost.is_set() and self._task:
            await asyncio.wait([self._task])
        if not self._task or (
            self._task.done() and (not self.fault or time.monotonic() > self._tried_at + RETRY_SECONDS)
        ):
            self._settled, self._lost, self._tried_at = asyncio.Event(), asyncio.Event(), time.monotonic()
            self._task = asyncio.create_task(self._keep(), context=contextvars.Context())
        if not self.fault:  # one that has failed is tried again behind the question
            settling = asyncio.ensure_future(self._settled.wait())
            await asyncio.wait([settling], timeout=max(0, self._tried_at + patience - time.monotonic()))
            settling.cancel()
        return self._client is not None

    async def call(self, tool: str, arguments: dict[str, Any]) -> "CallToolResult":
        from mcp import ConnectionClosedError, MCPError, SessionNotFoundError

        if not await self.ready() or not self._client:
            raise ServiceError(self.fault or f"The MCP server {self.name} is still starting.")
        try:
            return await self._client.call_tool(tool, arguments)
        except (ConnectionClosedError, SessionNotFoundError) as error:
            self._lost.set()  # the call is not repeated, as it may have had its effect
            raise ServiceError(f"The MCP server {self.name} went away. It may or may not have acted.") from error
        except MCPError as error:
            raise ServiceError(f"The MCP server {self.name} refused the call: {str(error)[:300]}") from error

    async def close(self) -> None:
        if self._task:
            self._lost.set() if self._client else self._task.cancel()
            await asyncio.wait([self._task])

    async def _keep(self) -> None:
        """One task opens and closes the client, as the SDK requires."""
        try:
            await asyncio.to_thread(_import_sdk)
            async with asyncio.timeout(START_SECONDS) as clock, AsyncExitStack() as opened:
                client = await self._connect(opened)
                self.tools = await _listed(client)
                clock.reschedule(None)
                self._client, self.fault = client, None
                self._settled.set()
                await self._lost.wait()
        except Exception as error:  # noqa: BLE001 - another program's failures come in every form
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            if not self._client:  # only the kind of error is named, as its text may hold a key
                self.fault = f"The MCP server {self.name} could not be reached ({type(error).__name__})."
                log.warning(self.fault)
        finally:
            self._client = None
            self._settled.set()

    async def _connect(self, opened: AsyncExitStack) -> "Client":
        import httpx2
        from mcp import Client, StdioServerParameters, stdio_client
        from mcp.client.sse import sse_client
        from mcp.client.streamable_http import streamable_http_client

        config = self.config
        if config.command:
            self._stderr.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            start = StdioServerParameters(command=config.command, args=config.args, env=config.env, cwd=config.cwd)
            transport = stdio_client(start, opened.enter_context(self._stderr.open("a")))
        elif config.type == "sse":
            transport = sse_client(str(config.url), config.headers)
        else:
            http = await opened.enter_async_context(httpx2.AsyncClient(headers=config.headers, timeout=None))
            transport = streamable_http_client(str(config.url), http_client=http)
        return await opened.enter_async_context(Client(transport, validate_tool_results=False))


async def _listed(client: "Client") -> list["Tool"]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor and page.tools and len(tools) < MAX_TOOLS:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools[:MAX_TOOLS]


class Servers:
    def __init__(self, settings: Settings, log_folder: Path) -> None:
        configs, self.config_faults = read_config(settings)
        self.connections = [Connection(name, config, log_folder) for name, config in configs.items()]
        for fault in self.config_faults:
            log.error(fault)

    async def ready(self, is_operator: bool = True, patience: float = PATIENCE_SECONDS) -> dict[Connection, bool]:
        """The servers that this user may use, and whether each is connected."""
        allowed = [server for server in self.connections if is_operator or server.config.everyone]
        return dict(zip(allowed, await asyncio.gather(*(server.ready(patience) for server in allowed)), strict=True))

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self.connections))
