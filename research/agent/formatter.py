"""Builds the prompt of each step within the model's context window."""

import json
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any

from llama_index.core.agent.react.formatter import ReActChatFormatter
from llama_index.core.llms import ChatMessage

from research.agent import prompts
from research.agent.examples import GENERAL_EXAMPLES, TABLE_EXAMPLES
from research.agent.history import format_history
from research.agent.retrieval import READ_ATTACHMENTS
from research.agent.state import RunState
from research.agent.tool_selection import SITUATIONAL_TOOLS, is_reading_step, list_described_tools, select_tools
from research.captions import counted
from research.citations.evidence import as_data, escape_keywords, estimate_passage_tokens, for_model
from research.errors import BadInputError
from research.events import Notice, ToolResult
from research.models.replies import estimate_tokens
from research.results import Evidence
from research.tools.executor import CompletedCall

HISTORY_TOKENS = 16_000
SLOW_HISTORY_TOKENS = 1200
CALL_OVERHEAD_TOKENS = 50  # labels, and the count of omitted passages
MAX_URL_CHARS = 300


class PromptFormatter(ReActChatFormatter):
    state: Any  # a RunState, which Pydantic must not validate or copy

    def format(self, *_: Any, **__: Any) -> list[ChatMessage]:
        return build_reading_messages(self.state) if is_reading_step(self.state) else build_messages(self.state)


def build_reading_messages(state: RunState) -> list[ChatMessage]:
    """Only search results and the question: the embedded model misreads passages after its tools and examples."""
    calls, shown = [completed for completed in state.visible_calls if completed.result.evidence], set[int]()
    results = [
        _format_result(state, c.result.model_copy(update={"message": ""}), state.excerpts[c.call.call_id], shown)
        for c in calls
    ]
    state.prompt_passages = shown
    queries = "; ".join(as_data(completed.call.arguments["query"]) for completed in calls)
    subject = f"Topic: {queries}\n" if state.history else ""
    request = "\n\n".join(filter(None, [*results, state.correction, f"{subject}Question: {state.question}"]))
    return [ChatMessage(role="system", content=prompts.EMBEDDED_READING), ChatMessage(role="user", content=request)]


def build_messages(state: RunState) -> list[ChatMessage]:
    """Priority: the question, the workspace, the last turn, the newest tool results, the remaining history."""
    context, calls = state.context, state.visible_calls
    tools = list_described_tools(state)
    situational = [tool for tool in tools if state.is_embedded and tool.name in SITUATIONAL_TOOLS]
    system = prompts.format_system_prompt([tool for tool in tools if tool not in situational], state.is_embedded)
    more_tools, closing = prompts.format_more_tools(situational), _format_closing(state)
    reply_tokens = min(context.context_tokens // (8 if state.is_embedded else 4), 4000)
    examples, table_examples = GENERAL_EXAMPLES * state.is_embedded, TABLE_EXAMPLES * state.has_tables
    example_texts = [text for _, text in examples + table_examples]
    fixed_text = "".join([system, *example_texts, more_tools, state.question, closing])
    remaining_tokens = context.context_tokens - reply_tokens - estimate_tokens(fixed_text) - 60 - 6 * len(example_texts)
    if remaining_tokens < 0:
        raise BadInputError("The question is too long for this model. Shorten it, or attach the long part as a file.")
    workspace = state.workspace_description[:remaining_tokens]  # characters, so under a third of the budget
    workspace = workspace and f"{prompts.WORKSPACE}\n{workspace}{prompts.EMBEDDED_TABLE_HINT * state.has_tables}"
    remaining_tokens -= estimate_tokens(workspace)

    history_tokens = SLOW_HISTORY_TOKENS if context.models.current.is_slow else HISTORY_TOKENS
    last_turn_tokens = sum(estimate_tokens(turn.question + turn.answer) + 100 for turn in state.history[-1:])
    history_tokens = max(history_tokens, min(last_turn_tokens, context.reading_tokens))
    reserved_tokens = min(history_tokens, remaining_tokens // 4) if state.history else 0
    selected, unused_tokens = _select_passages(state, calls, remaining_tokens - reserved_tokens)
    if omitted_count := len(calls) - len(selected):
        closing = f"{counted(omitted_count, 'earlier call')} did not fit here, with their results.\n{closing}".strip()
    calls = [completed for completed in calls if completed.call.call_id in selected]
    shown: set[int] = set()

    def format_result(completed: CompletedCall) -> str:
        return _format_result(state, completed.result, selected[completed.call.call_id], shown)

    # Whole files come before the history, so that they stay in a prefix cache from turn to turn.
    parts = [("system", system), *examples, ("user", more_tools), *table_examples, ("user", workspace)]
    for completed in (completed for completed in calls if completed.tool is READ_ATTACHMENTS):
        # Unless the reading looks like its own call, the embedded model asks for the files again.
        parts += [("assistant", prompts.EMBEDDED_READ_CALL)] * state.is_embedded
        parts.append(("user", "Observation: " * state.is_embedded + format_result(completed)))
    history_tokens = min(history_tokens, reserved_tokens + unused_tokens)
    parts += [
        *format_history(state.history, state.background.recalled, history_tokens, shown),
        ("user", state.question),
    ]
    for step, group in groupby((c for c in calls if c.tool is not READ_ATTACHMENTS), attrgetter("step")):
        step_calls = list(group)
        if step is None:
            label = "Observation: " if state.is_embedded else "Result of {}, already run for this question:\n"
            parts += [("user", label.format(c.tool.name) + format_result(c)) for c in step_calls]
            continue
        thought = f"Thought: {step_calls[0].call.reason}\n" if step_calls[0].call.reason else ""
        parts.append(("assistant", thought + "\n".join(map(_format_action, step_calls))))
        parts += [("user", f"Observation: {format_result(completed)}") for completed in step_calls]
    state.prompt_passages = shown
    # Many chat templates require alternating roles.
    by_role = groupby(filter(itemgetter(1), [*parts, ("user", closing)]), itemgetter(0))
    return [ChatMessage(role=role, content="\n\n".join(text for _, text in group)) for role, group in by_role]


def _format_closing(state: RunState) -> str:
    if state.limit_reached:
        return f"{state.correction}\n{prompts.ANSWER_NOW}".strip()
    if state.correction or not state.is_embedded or not state.visible_calls:
        return state.correction
    tools, is_call_required = select_tools(state)
    if is_call_required:
        return prompts.EMBEDDED_CALL_NOW.format(tools=" or ".join(tools), question=state.question)
    if not (state.has_evidence or state.has_used_tools):
        return state.question
    is_last_step = (state.step_count or state.has_used_tools) and "search_web" not in tools
    template = prompts.EMBEDDED_ANSWER_NOW if is_last_step else prompts.EMBEDDED_ANSWER_IF_KNOWN
    return template.format(question=state.question)


def _format_action(completed: CompletedCall) -> str:
    return f"Action: {completed.tool.name}\nAction Input: {json.dumps(completed.call.arguments, ensure_ascii=False)}"


def _select_passages(
    state: RunState, calls: Sequence[CompletedCall], remaining_tokens: int
) -> tuple[dict[str | None, list[Evidence]], int]:
    """By call id, the passages that fit, and the unused tokens. The calls of one step share the budget equally."""
    selected: dict[str | None, list[Evidence]] = {}
    counted_numbers: set[int] = set()
    for _, group in groupby(reversed(calls), lambda completed: completed.step or completed.call.call_id):
        step_calls = list(group)
        # A slow model reads every token on the user's hardware, so a whole step gets at most two budgets.
        scale = min(1, 2 / len(step_calls)) if state.context.models.current.is_slow else 1
        for index, completed in enumerate(step_calls):
            result = completed.result
            text = completed.call.reason + _format_action(completed) + _format_message(state, result)
            fixed_tokens = estimate_tokens(text + _format_addresses(state, result, result.evidence))
            if fixed_tokens + CALL_OVERHEAD_TOKENS > remaining_tokens:
                continue
            remaining_tokens -= fixed_tokens + CALL_OVERHEAD_TOKENS
            budget, used_tokens = remaining_tokens // (len(step_calls) - index), 0
            passages = selected[completed.call.call_id] = []
            for item in [] if result.reply else state.excerpts.get(result.call_id, result.evidence):
                is_free = item.number in counted_numbers and result.call_id not in state.excerpts
                cost = 0 if is_free else estimate_passage_tokens(item.passage)
                is_optional = len(passages) >= max(result.required_count, 1)
                if used_tokens + cost > (min(budget, scale * state.context.evidence_tokens) if is_optional else budget):
                    break
                used_tokens += cost
                counted_numbers.add(item.number)
                passages.append(item)
            remaining_tokens -= used_tokens
    return selected, remaining_tokens


def _format_message(state: RunState, result: ToolResult) -> str:
    """A reply that comes with evidence stands in for those passages, and cites them."""
    summary = escape_keywords(result.reply) if result.evidence else ""
    text = f"{'Error: ' * result.failed}{as_data(result.message)}\n{summary}".strip().encode()
    max_bytes = state.context.context_tokens  # under a third of the window
    omitted = f"… ({len(text) - max_bytes:,} more bytes did not fit)" * (len(text) > max_bytes)
    return text[:max_bytes].decode(errors="ignore") + omitted


def _format_addresses(state: RunState, result: ToolResult, passages: Sequence[Evidence]) -> str:
    urls = dict.fromkeys([*(item.passage.url or "" for item in passages), *result.links])
    readable = " ".join(as_data(url) for url in urls if 0 < len(url) < MAX_URL_CHARS)
    return f"Addresses: {readable}" if readable and not state.is_embedded else ""


def _format_result(state: RunState, result: ToolResult, passages: Sequence[Evidence], shown: set[int]) -> str:
    lines = [_format_message(state, result)]
    is_excerpted = result.call_id in state.excerpts
    for item in passages:
        lines.append(
            f"Passage {item.number} is above." if item.number in shown and not is_excerpted else for_model(item)
        )
        shown.add(item.number)
    if not result.reply and len(passages) < len(result.evidence):
        counts = f"{'parts of ' * is_excerpted}{len(passages)} of the {counted(len(result.evidence), 'passage')}"
        lines.append(f"Only {counts} fit here.")
        if result.call_id not in state.reported_calls:
            state.reported_calls.add(result.call_id)
            state.context.channel.emit(Notice(text=f"The model was shown {counts} from {result.tool}."))
    return "\n".join(filter(None, [*lines, _format_addresses(state, result, passages)]))
