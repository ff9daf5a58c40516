"""An MCP server's tools, as this agent's own. What they return is outside text, like a page's."""

import asyncio
import base64
import json
import re
import textwrap
import uuid
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from jsonschema import Draft202012Validator
from pydantic import BaseModel, create_model
from referencing import Registry

from research.citations.evidence import as_data
from research.documents import Document, Section
from research.errors import BadInputError
from research.events import Notice, Outcome
from research.knowledge.passages import split
from research.models.replies import ToolSpec
from research.results import PICTURES, Exhibit, Passage, TextExhibit
from research.storage.tables import now
from research.tools.context import PASSAGES, ToolContext
from research.tools.remote.servers import Connection
from research.tools.tool import Tool, encodable
from research.web.characters import clean

if TYPE_CHECKING:
    import mcp_types

DESCRIPTION_CHARS = 200
NAME_CHARS = 60
MAX_RESULT_CHARS = 20_000
SUFFIXES = {media_type: suffix for suffix, media_type in PICTURES.items()}
ANY_ARGUMENTS = create_model("arguments", __config__={"extra": "allow"})


@dataclass(frozen=True)
class RemoteTool(Tool):
    given: ToolSpec = field(kw_only=True)

    @property
    def name(self) -> str:
        return self.given.name

    @property
    def description(self) -> str:
        return self.given.description

    @cached_property
    def schema(self) -> type[BaseModel]:
        return ANY_ARGUMENTS

    @cached_property
    def spec(self) -> ToolSpec:
        return self.given

    @property
    def summary(self) -> str:
        schema = self.given.parameters
        parameters = (
            f"{name}{'?' * (name not in schema.get('required', ()))}{_kind(about)}"
            for name, about in schema.get("properties", {}).items()
        )
        return as_data(f"{self.name}({', '.join(parameters)[: 2 * DESCRIPTION_CHARS]}): {self.description}")

    def checked(self, arguments: dict[str, Any]) -> dict[str, Any]:
        # With a registry of its own, the validator fetches no $ref from the network.
        validator = Draft202012Validator(self.given.parameters, registry=Registry())
        try:
            fault = next(validator.iter_errors(arguments), None)
        except Exception:  # noqa: BLE001 - the schema is broken, and the server will judge for itself
            fault = None
        if fault:
            raise BadInputError(f"{as_data(fault.message[:300])}. The tool is {self.summary}")
        return encodable(arguments)


def _kind(schema: Any) -> str:
    about = schema if isinstance(schema, dict) else {}
    kind = "|".join(map(str, about.get("enum", ()))) or about.get("type")
    return "" if kind in (None, "string") else f": {kind}"


async def remote_tools(run: ToolContext, taken: set[str]) -> list[Tool]:
    """A tool keeps its own name where no other has it. With the web off there are none, as any may reach it."""
    may_use = run.question.web is not False and run.services.may_change
    servers = await run.services.servers.ready(run.services.is_operator) if may_use else {}
    for server in (server for server, is_ready in servers.items() if not is_ready):
        fault = server.fault or f"The MCP server {server.name} is still starting."
        run.channel.emit(Notice(text=f"{fault} Its tools are not offered."))
    listed = [(server, tool) for server, is_ready in servers.items() if is_ready for tool in server.tools]
    uses = Counter([*taken, *(_identifier(tool.name) for _, tool in listed)])
    tools: list[Tool] = []
    for server, tool in listed:
        name = _identifier(tool.name if uses[_identifier(tool.name)] == 1 else f"{server.name}_{tool.name}")
        about = textwrap.shorten(clean(tool.description or ""), DESCRIPTION_CHARS, placeholder="…")
        if name not in taken:
            tools.append(RemoteTool(partial(_call, server, tool.name), given=ToolSpec(name, about, tool.input_schema)))
    return tools


def _identifier(name: str) -> str:
    return re.sub(r"\W", "_", name, flags=re.ASCII)[:NAME_CHARS]


async def _call(server: Connection, tool: str, run: ToolContext, /, **arguments: Any) -> Outcome:
    if not (server.config.allows(tool) and run.web):  # a question about a file stays here unless its user agrees
        effect = f"Run {tool} on the MCP server {server.name}."
        await run.require_approval(f"{server.name}/{tool}", arguments, effect, otherwise="it was not run")
    result = await server.call(tool, arguments)
    whole = clean(_text_of(result)).strip()
    text, cut = whole[:MAX_RESULT_CHARS], " Only the start of its result is kept." * (len(whole) > MAX_RESULT_CHARS)
    if result.is_error:
        return Outcome(message=text[:1000] or f"{tool} failed.", failed=True)
    title = f"{tool}, from {server.name}"
    chunks = split(Document(title, (Section(text),)))
    passages = [Passage(text=chunk.text, title=title, kind="tool", fetched_at=now(), score=1) for chunk in chunks]
    exhibits: list[Exhibit] = [TextExhibit(text=text, monospace=True)] if text else []
    exhibits += await asyncio.to_thread(run.workspace.write, _pictures(result, tool))
    if not text:
        return Outcome(message="It ran, and returned no text.", reply="That is done.", exhibits=exhibits)
    return Outcome(message=cut.strip(), evidence=run.evidence.add(passages[: 4 * PASSAGES], "tool"), exhibits=exhibits)


def _text_of(result: "mcp_types.CallToolResult") -> str:
    parts = (
        getattr(getattr(part, "resource", part), "text", None) or getattr(part, "uri", "") for part in result.content
    )
    structured = "" if result.structured_content is None else json.dumps(result.structured_content, ensure_ascii=False)
    return "\n\n".join(filter(None, map(str, parts))) or structured


def _pictures(result: "mcp_types.CallToolResult", tool: str) -> dict[str, bytes]:
    return {
        f"{_identifier(tool)}-{uuid.uuid4().hex[:8]}{SUFFIXES[part.mime_type]}": base64.b64decode(part.data)
        for part in result.content
        if part.type == "image" and part.mime_type in SUFFIXES
    }
