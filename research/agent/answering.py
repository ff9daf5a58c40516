"""Answers one question: retrieval, the agent, the citation check, and at most one retry."""

import asyncio
import re
from dataclasses import replace

from research.agent.background import Background
from research.agent.conclusion import Conclusion, conclude
from research.agent.react import run_agent
from research.agent.retrieval import retrieve_initial_evidence
from research.agent.state import Draft, Limits, RunState
from research.citations.answer import CitedAnswer, cite
from research.citations.marks import without_marks
from research.citations.sentences import sentences
from research.errors import ServiceError
from research.events import Channel, Notice, Progress
from research.models.chat import Fallback
from research.models.replies import ModelTimeoutError
from research.questions import Question
from research.tools.context import Permits, Services, ToolContext
from research.tools.executor import ToolExecutor, list_offered_tools
from research.tools.registry import TOOLS
from research.tools.remote.shortlist import add_shortlisted
from research.tools.remote.tools import remote_tools
from research.web.characters import clean

RUN_SECONDS = {"quick": 120, "auto": 300}
SLOW_MODEL_FACTOR = 3  # a model on the user's hardware may take a minute to read a prompt
SENTENCE_END = re.compile(r"[.!?。|](\s*\[\d+\])*\s*\Z")
LATE_CHECK_SECONDS = 3  # for checking text that the time limit interrupted


def create_context(
    question: Question, background: Background, services: Services, channel: Channel, models: Fallback
) -> ToolContext:
    permits = Permits([question.question, *(turn.question for turn in background.earlier)])
    web = not (background.has_attachments or question.tags) if question.web is None else question.web
    workspace, files = background.workspace, background.files
    return ToolContext(services, question, question.question, permits, channel, models, workspace, files, web)


async def answer(context: ToolContext, background: Background) -> Conclusion:
    context.context_tokens = await context.models.load(context.channel)
    settings, mode = context.settings, context.question.mode
    default_seconds = RUN_SECONDS[mode] * (SLOW_MODEL_FACTOR if context.models.current.is_slow else 1)
    seconds = settings.research_run_timeout or default_seconds
    with context.services.knowledge.chores.held_back():
        executor = ToolExecutor(context, await asyncio.to_thread(list_offered_tools, context))
        if mode == "auto":
            await add_shortlisted(executor, await remote_tools(context, set(TOOLS)))
        limits = Limits(settings.research_max_steps, seconds, context.clocks, context.channel.token_limit)
        state = RunState(executor, limits, background)
        return await conclude(state, await _write_checked_answer(state))


async def _write_checked_answer(state: RunState) -> CitedAnswer | None:
    """Leaves `state.draft` as the draft that the returned answer was made from."""
    context, cited, first_draft = state.context, None, Draft()
    try:
        async with context.clocks.limit_time(state.limits.seconds):
            await retrieve_initial_evidence(state)
            first_draft = await run_agent(state)
            cited = await _check_draft(state)
            if await _prepare_retry(state, cited) and (await run_agent(state)).text:
                second = await _check_draft(state)
                if _is_improvement(state, cited, second):
                    return second
    except TimeoutError:
        cause = f"The time limit of {state.limits.seconds:g} s was reached"
        awaited = ", ".join(state.executor.running.values()) or f"the model, {context.models.current.short_name}"
        context.channel.emit(Notice(text=f"{cause} while waiting for {awaited}."))
        if cited is None:
            return await _keep_partial_text(state, cause)
        first_draft.cut_short_by = cause
    except ServiceError as error:
        if cited is not None:
            state.notices.append(f"A second try failed. {error}")
        elif state.draft.text and isinstance(error.__cause__, ModelTimeoutError):
            return await _keep_partial_text(state, "The time limit for the model's reply was reached")
        elif state.tool_replies:
            return await _keep_partial_text(state, f"{str(error).rstrip('.')}. The run ended early")
        else:
            raise
    state.draft = first_draft
    return cited


async def _keep_partial_text(state: RunState, cause: str) -> CitedAnswer:
    draft = state.draft
    draft.cut_short_by, tail = cause, ""
    if not draft.text:
        draft.text, draft.is_streaming = "\n\n".join(state.tool_replies), False
    if draft.is_streaming and (spans := sentences(text := draft.text)) and not SENTENCE_END.search(text):
        # Part of a sentence may match a passage that the whole would contradict, so it gets no verdict.
        draft.text = text[: spans[-1][0]].rstrip()
        tail = without_marks(clean(text[len(draft.text) :]))
    try:
        cited = await asyncio.wait_for(_check_draft(state), LATE_CHECK_SECONDS)
    except TimeoutError:
        cited = await _check_draft(state, verify=False)
    rest = cite(tail.strip(), {}, question=state.question, known_urls=(), verify=False)
    head = cited.text + tail[: len(tail) - len(tail.lstrip())] if cited.text and rest.text else cited.text
    claims = [c.model_copy(update={"start": c.start + len(head), "end": c.end + len(head)}) for c in rest.claims]
    return replace(cited, text=head + rest.text, claims=[*cited.claims, *claims])


async def _check_draft(state: RunState, verify: bool = True) -> CitedAnswer:
    context = state.context
    if state.draft.text:
        context.channel.emit(Progress(text="Checking each sentence against its source"))
    return await asyncio.to_thread(
        cite,
        clean(state.draft.text),
        context.evidence.by_number,
        question=state.question,
        known_urls=context.permits.urls,
        verify=verify,
    )


async def _prepare_retry(state: RunState, cited: CitedAnswer) -> bool:
    """Return whether the model gets another try, and if so give it new evidence or a correction."""
    context, executor = state.context, state.executor
    if state.limit_reached or state.draft.is_small_talk or state.tool_replies:
        return False
    has_only_retrieved = all(c.is_retrieval or c.tool.name == "search_knowledge" for c in executor.completed)
    if (has_only_retrieved if state.is_embedded else not state.has_used_tools) and _lacks_evidence(state, cited):
        if state.is_embedded and not state.is_quick and (context.web or state.has_tables):
            state.hidden_calls.update(state.excerpts)
            state.excerpted_sentences.clear()
            state.required_tools = ("search_web", "query_table")
            state.correction = f"Use a tool to look this up: {state.question}"
            return True
        if context.web and "search_web" in executor.tools:
            query = " ".join([state.question, *(turn.question for turn in state.history[-1:])])
            await executor.execute(TOOLS["search_web"], {"query": query}, "The stored passages did not answer this.")
            return True
    if state.is_embedded and executor.has_called("query_table") and _count_doubts(cited):
        state.required_tools = ("query_table",)
        state.correction = f"That result does not state the answer. Write one query that computes it: {state.question}"
        return True
    if state.is_quick or not (contradictions := _list_contradictions(cited)):
        return False
    context.channel.emit(Notice(text="A source contradicts part of the draft, so the model is trying once more."))
    errors = " ".join(f"You wrote “{text}”, but the source says “{quote}”." for text, quote in contradictions)
    state.correction = f"Your draft was checked. {errors} Write the whole answer again, correctly."
    return True


def _lacks_evidence(state: RunState, cited: CitedAnswer) -> bool:
    """For an answer that was written without a search. A hosted model in auto mode decides that for itself."""
    has_read_files = any(item.origin == "attachment" for item in state.executor.evidence)
    if not (state.is_quick or state.context.models.current.is_slow) or (has_read_files and not state.context.web):
        return False
    if not cited.claims:
        return state.has_evidence
    if state.is_embedded:  # it cites passages whether or not they hold the answer
        return not any(claim.verdict in ("supported", "computed", "unchecked") for claim in cited.claims)
    return not cited.sources


def _is_improvement(state: RunState, first: CitedAnswer, second: CitedAnswer) -> bool:
    if state.is_embedded and first.sources and (not second.claims or (state.has_tables and _count_doubts(second))):
        return False
    return len(_list_contradictions(second)) <= len(_list_contradictions(first))


def _count_doubts(cited: CitedAnswer) -> int:
    return sum(claim.verdict in ("unconfirmed", "uncited") for claim in cited.claims)


def _list_contradictions(cited: CitedAnswer) -> list[tuple[str, str]]:
    return [(claim.text, claim.quote) for claim in cited.claims if claim.verdict == "contradicted"]
