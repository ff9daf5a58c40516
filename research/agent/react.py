"""LlamaIndex's ReActAgent, with this product's formatter, parser, LLM and tools. Every model runs this loop."""

import asyncio
import uuid
from collections.abc import Sequence
from functools import partial
from typing import Any

from llama_index.core.agent.workflow import AgentOutput, ReActAgent, ToolCall, ToolCallResult
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.tools import FunctionTool, ToolMetadata, ToolSelection
from llama_index.core.workflow import Context, step

from research.agent.excerpts import add_excerpts
from research.agent.formatter import PromptFormatter
from research.agent.parser import MAX_CALLS, StepParser
from research.agent.retrieval import reload_attachments, reuse_stored_passages
from research.agent.state import MAX_PARSE_ERRORS, Draft, RunState
from research.agent.step_llm import StepLLM
from research.agent.tool_selection import select_tools
from research.events import Notice
from research.models.replies import Caller, OverflowedError
from research.tools.tool import Tool

MIN_CONTEXT_TOKENS = 1200


class ResearchAgent(ReActAgent):
    state: Any  # a RunState, which Pydantic must not validate or copy
    output_parser: StepParser

    async def take_step(self, ctx: Any, llm_input: list[ChatMessage], tools: Sequence[Any], memory: Any) -> AgentOutput:
        """ReActAgent's step, extended from one call to all the calls in the reply."""
        state: RunState = self.state
        limit, parser = state.limit_reached, self.output_parser
        state.draft, parser.tools, parser.calls = Draft(cut_short_by=limit), select_tools(state)[0], []
        final = AgentOutput(response=ChatMessage(role="assistant"), current_agent_name=self.name)
        if limit and state.has_used_tools and not state.has_evidence:
            return final
        if state.is_embedded:
            await asyncio.to_thread(add_excerpts, state)
        output = await super().take_step(ctx, llm_input, tools, memory)
        state.step_count += 1
        state.required_tools = ()
        if output.retry_messages:
            return final if limit else output
        if parser.calls and not (calls := await _drop_answered_searches(state, parser.calls)):
            output.tool_calls, output.retry_messages = [], [output.response]
        elif parser.calls:
            output.tool_calls = [
                ToolSelection(tool_id=uuid.uuid4().hex, tool_name=name, tool_kwargs={"arguments": arguments})
                for name, arguments in calls
            ]
        return output

    @step(num_workers=MAX_CALLS)
    async def call_tool(self, ctx: Context, ev: ToolCall) -> ToolCallResult:
        """Raises the library's concurrency from 4 calls."""
        return await super().call_tool(ctx, ev)


async def run_agent(state: RunState) -> Draft:
    """Step until the model answers or reaches a limit. A fallback model keeps the evidence."""
    context = state.context
    await context.models.attempt(context.channel, partial(_run_within_window, state))
    called = [completed.tool.name for completed in state.executor.completed if completed.step is not None]
    # A translation that a model restated would be checked as claims without a source.
    if state.tool_replies and (state.is_embedded or called == ["translate"] or not state.draft.text):
        state.draft.text = "\n\n".join(state.tool_replies)
    return state.draft


async def _run_within_window(state: RunState, caller: Caller) -> None:
    context, llm = state.context, StepLLM(state=state, caller=caller)
    if state.model not in (None, caller.model):  # a fallback
        context.context_tokens = caller.context_tokens
        await reload_attachments(state)
    state.model, context.context_tokens = caller.model, min(context.context_tokens, caller.context_tokens)
    while True:
        try:
            return await _run_workflow(state, llm)
        except OverflowedError:
            context.context_tokens = min(llm.prompt_tokens, context.context_tokens * 2 // 3)
            if context.context_tokens < MIN_CONTEXT_TOKENS:
                raise
            context.channel.emit(Notice(text="The prompt was too long for the model, so it is being shortened."))
            await reload_attachments(state)


async def _run_workflow(state: RunState, llm: StepLLM) -> None:
    parser = StepParser(state)
    agent = ResearchAgent(
        state=state,
        llm=llm,
        tools=[_to_function_tool(tool, state, parser) for tool in state.executor.tools.values()],
        output_parser=parser,
        formatter=PromptFormatter(state=state),
        streaming=False,  # StepLLM streams to the run's log
    )
    # The formatter fits the prompt to the model, so this memory must neither trim nor load a tokenizer.
    memory = ChatMemoryBuffer(token_limit=10**9, tokenizer_fn=str.split)
    handler = agent.run(user_msg=state.question, memory=memory, max_iterations=state.limits.steps + MAX_PARSE_ERRORS)
    ending = asyncio.ensure_future(handler.stop_event_result())
    ending.add_done_callback(lambda task: task.cancelled() or task.exception())  # or asyncio logs the cancellation
    try:
        await asyncio.wait([ending])
        ending.result()
    except asyncio.CancelledError:
        await handler.cancel_run()
        raise


def _to_function_tool(tool: Tool, state: RunState, parser: StepParser) -> FunctionTool:
    async def execute_tool(arguments: dict[str, Any]) -> str:
        return (await state.executor.execute(tool, arguments, parser.thought, state.step_count)).message

    return FunctionTool(async_fn=execute_tool, metadata=ToolMetadata(tool.summary, tool.name))


async def _drop_answered_searches(
    state: RunState, calls: list[tuple[str, dict[str, Any]]]
) -> list[tuple[str, dict[str, Any]]]:
    """Drop the first web searches that stored passages answer clearly, unless the model asked for fresh pages."""
    is_enabled, state.checks_memory_first = state.checks_memory_first, False
    remaining = []
    for name, arguments in calls:
        is_checked = is_enabled and name == "search_web" and not arguments.get("fresh")
        if not (is_checked and await reuse_stored_passages(state, arguments["query"], len(calls) == 1)):
            remaining.append((name, arguments))
    return remaining
