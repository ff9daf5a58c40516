"""Executes the tool calls of one run, with events, timeouts, approval for the web and repeat detection."""

import asyncio
import json
import logging
import math
import time
import uuid
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from research.errors import BadInputError, ResearchError
from research.events import Outcome, ToolCall, ToolResult
from research.results import Evidence
from research.tools.context import DeclinedError, ToolContext, current_call_id
from research.tools.registry import TOOLS
from research.tools.tool import Tool

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class CompletedCall:
    tool: Tool
    call: ToolCall
    result: ToolResult
    step: int | None  # the model step that requested it; None if code did

    @property
    def is_retrieval(self) -> bool:
        """Whether it is the automatic lookup in stored sources."""
        return self.step is None and not self.tool.uses_network


def get_call_key(tool: str, arguments: dict[str, Any]) -> str:
    """Equal for equivalent calls. Case and spacing are ignored in a search, and significant in code."""
    call = json.dumps([tool, arguments], sort_keys=True)
    return " ".join(call.casefold().split()) if "query" in arguments else call


def list_offered_tools(context: ToolContext) -> list[Tool]:
    """Queries the database, so async code calls it in a thread."""
    names = context.settings.research_tools
    if unknown := set(names or ()) - TOOLS.keys():
        raise BadInputError(f"RESEARCH_TOOLS names {', '.join(unknown)}. The tools are {', '.join(TOOLS)}.")
    return [
        tool
        for name, tool in TOOLS.items()
        if name in (names or TOOLS)
        and (not tool.uses_network or context.question.web is not False)
        and (context.services.may_change or not tool.changes)
        and tool.offered(context)
    ]


class ToolExecutor:
    def __init__(self, context: ToolContext, tools: Iterable[Tool]) -> None:
        self.context = context
        self.tools = {tool.name: tool for tool in tools}
        self.unlisted: set[str] = set()  # callable, but omitted from the prompt
        self.completed: list[CompletedCall] = []
        self.running: dict[str | None, str] = {}  # tool names by call id; a cancelled call stays here

    @property
    def evidence(self) -> list[Evidence]:
        """Every passage that a tool returned, the latest call's first."""
        by_number: dict[int, Evidence] = {}
        for completed in reversed(self.completed):
            by_number |= {item.number: item for item in completed.result.evidence if item.number not in by_number}
        return list(by_number.values())

    def has_called(self, tool: str) -> bool:
        return any(completed.call.tool == tool for completed in self.completed)

    def replace_evidence(self, completed: CompletedCall, evidence: list[Evidence]) -> None:
        """For the prompt only. The event in the run's log is unchanged."""
        result = completed.result.model_copy(update={"evidence": evidence})
        self.completed[self.completed.index(completed)] = replace(completed, result=result)

    def is_repeat(self, tool: str, arguments: dict[str, Any]) -> bool:
        """Only the model's own calls count, since it cannot always tell which calls code has made."""
        key = get_call_key(tool, arguments)
        for completed in reversed(self.completed):
            if completed.step is not None and get_call_key(completed.call.tool, completed.call.arguments) == key:
                return True
            if self.tools[tool].uses_workspace and any(shown.type == "file" for shown in completed.result.exhibits):
                return False  # the files have changed since
        return False

    async def execute(self, tool: Tool, arguments: dict[str, Any], reason: str, step: int | None = None) -> ToolResult:
        """Calls may run concurrently. A failure is returned as a result, not raised."""
        context, started = self.context, time.monotonic()
        call = ToolCall(tool=tool.name, arguments=arguments, reason=reason, call_id=uuid.uuid4().hex[:12])
        context.channel.emit(call)
        self.running[call.call_id] = tool.name
        token = current_call_id.set(call.call_id)
        outcome = await self._get_outcome(tool, arguments)
        current_call_id.reset(token)
        del self.running[call.call_id]
        if tool.uses_workspace:
            outcome.derived_from = list(dict.fromkeys([*outcome.derived_from, *context.workspace.attached]))
        seconds = time.monotonic() - started
        facts = {"tool": tool.name, "failed": outcome.failed, "seconds": round(seconds, 3)}
        log.info("Tool call", extra={"facts": facts})
        context.channel.emit(
            result := ToolResult(tool=tool.name, call_id=call.call_id, seconds=seconds, **dict(outcome))
        )
        self.completed.append(CompletedCall(tool, call, result, step))
        passages = [item.passage for item in result.evidence]
        context.permits.urls.update(passage.url for passage in passages if passage.url)
        if pages := {passage.source_id for passage in passages if passage.kind == "web" and passage.source_id}:
            await asyncio.to_thread(context.services.knowledge.writer.hold, pages)
        return result

    async def _get_outcome(self, tool: Tool, arguments: dict[str, Any]) -> Outcome:
        context, seconds = self.context, self.context.settings.research_tool_timeout
        try:
            if tool.uses_network and not tool.changes:  # a tool that sends asks for approval itself
                await context.require_web(tool.name, arguments)
            is_exempt = tool.is_long_running and math.isfinite(context.clocks.remaining_seconds)
            async with nullcontext() if is_exempt else context.clocks.limit_time(seconds):
                return await tool.function(context, **dict(tool.schema(**arguments)))
        except TimeoutError:
            return Outcome(message=f"{tool.name} did not finish within {seconds:g} s.", failed=True)
        except DeclinedError as refusal:
            return Outcome(message=str(refusal), reply=str(refusal), declined=True)
        except ResearchError as error:
            return Outcome(message=str(error), failed=True)
        except Exception as error:  # a fault in one tool must not discard the results of the others
            log.exception("%s failed", tool.name)
            return Outcome(message=f"{tool.name} failed unexpectedly ({type(error).__name__}).", failed=True)
