"""The MCP server, for either transport. What needs approval is put to the client's user, or else refused."""

import asyncio
import json
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, closing
from typing import Any, TypeVar

import mcp_types as types
from anyio import to_thread
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel, ValidationError

from research import captions
from research.connection.interface import Connection
from research.errors import ResearchError, ServiceError
from research.events import ApprovalRequest, Finished, ToolCall
from research.mcp_server import replies
from research.questions import ClaimAndPassage, Id, QuestionText, Web, explain
from research.results import Mode, Result

T = TypeVar("T")
Context = ServerRequestContext[Any, Any]
Open = Callable[[Any], AbstractContextManager[Connection]]  # takes the HTTP request, where there is one
NO_FIELDS = {"type": "object", "properties": {}}
NOBODY_TO_ASK = "That needs the user's approval, and this client can't ask for it. Do it in Research Assistant's chat."


class Research(BaseModel):
    question: QuestionText
    mode: Mode = "auto"
    web: Web = None
    conversation: Id | None = None


OWN_TOOLS = [
    types.Tool(
        name="research",
        description="Answer a question from the web and the knowledge base, with citations that are checked.",
        input_schema=Research.model_json_schema(),
    ),
    types.Tool(
        name="check_citation",
        description="Check whether a passage supports a claim, and quote the words that decide it.",
        input_schema=ClaimAndPassage.model_json_schema(),
    ),
]


class Handlers:
    def __init__(self, open_assistant: Open) -> None:
        self._open = open_assistant

    async def list_tools(self, context: Context, _: object) -> types.ListToolsResult:
        try:
            specs = await self._with_assistant(context, lambda assistant: assistant.tools())
        except ResearchError as error:
            raise MCPError(types.INVALID_REQUEST, str(error)) from error
        tools = (types.Tool(name=s.name, description=s.description, input_schema=s.parameters) for s in specs)
        return types.ListToolsResult(tools=[*OWN_TOOLS, *tools])

    async def call_tool(
        self, context: Context, call: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        try:
            if call.name == "research":
                return replies.of_research(await self._research(context, Research(**call.arguments or {})))
            if call.name == "check_citation":
                return await self._check(context, ClaimAndPassage(**call.arguments or {}))
            return await self._use(context, call)
        except ValidationError as error:
            return replies.refusal(explain(error.errors()))
        except ResearchError as error:
            return replies.refusal(str(error))

    async def _with_assistant(self, context: Context, work: Callable[[Connection], T]) -> T:
        def opened() -> T:
            with self._open(context.request) as assistant:
                return work(assistant)

        return await to_thread.run_sync(opened, abandon_on_cancel=True)

    async def _research(self, context: Context, asked: Research) -> Result:
        loop, is_over = asyncio.get_running_loop(), threading.Event()

        def follow(assistant: Connection) -> Result:
            with closing(assistant.ask(asked.question, **asked.model_dump(exclude={"question"}))) as events:  # type: ignore[type-var]
                for position, event in enumerate(events):
                    if is_over.is_set():
                        break  # the client has gone, and leaving stops the run
                    if isinstance(event, Finished):
                        return event.result
                    if isinstance(event, ToolCall):
                        report = context.session.report_progress(position, None, captions.call_summary(event))
                        asyncio.run_coroutine_threadsafe(report, loop)
            raise ServiceError("The run was stopped.")

        try:
            return await self._with_assistant(context, follow)
        finally:
            is_over.set()

    async def _check(self, context: Context, pair: ClaimAndPassage) -> types.CallToolResult:
        verdict, quote = await self._with_assistant(context, lambda it: it.check(pair.claim, pair.passage))
        checked = {"verdict": verdict, "quote": quote}
        text = types.TextContent(text=json.dumps(checked, ensure_ascii=False))
        return types.CallToolResult(content=[text], structured_content=checked)

    async def _use(
        self, context: Context, call: types.CallToolRequestParams, approved: str | None = None
    ) -> types.CallToolResult | types.InputRequiredResult:
        if answer := (call.input_responses or {}).get("approval"):
            if getattr(answer, "action", None) != "accept":
                return replies.refusal("The user did not approve that.")
            approved = call.request_state
        reply = await self._with_assistant(context, lambda it: it.use_tool(call.name, call.arguments or {}, approved))
        if not (request := reply.approval):
            return replies.of_tool(reply)
        session = context.session
        if not session.client_capabilities or session.client_capabilities.elicitation is None:
            return replies.refusal(NOBODY_TO_ASK)
        if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            form = types.ElicitRequestFormParams(message=_in_words(request), requested_schema=NO_FIELDS)
            asking: Any = {"approval": types.ElicitRequest(params=form)}
            return types.InputRequiredResult(input_requests=asking, request_state=request.id)
        if not session.can_send_request:
            return replies.refusal(NOBODY_TO_ASK)
        if (await session.elicit_form(_in_words(request), NO_FIELDS, context.request_id)).action != "accept":
            return replies.refusal("The user did not approve that.")
        return await self._use(context, call, request.id)


def _in_words(request: ApprovalRequest) -> str:
    return "\n".join([request.effect, *(f"{name}: {value}" for name, value in request.arguments.items())])


def create(open_assistant: Open) -> Server[Any]:
    handlers = Handlers(open_assistant)
    return Server("research-assistant", on_list_tools=handlers.list_tools, on_call_tool=handlers.call_tool)


def over_http(open_assistant: Open) -> StreamableHTTPSessionManager:
    """The gate has checked the Host and the Origin already."""
    return StreamableHTTPSessionManager(create(open_assistant), stateless=True)
