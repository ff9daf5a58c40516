"""Gathers evidence before the first model call, so that a known topic costs one call."""

import asyncio

from research.agent.history import register_history
from research.agent.state import RunState
from research.captions import counted
from research.citations.evidence import as_data, estimate_passage_tokens
from research.events import Outcome
from research.knowledge.ranking import RELEVANT
from research.results import Passage
from research.tools.context import ToolContext
from research.tools.registry import TOOLS
from research.tools.search_web import CLEARLY_RELEVANT
from research.tools.sections import load_if_within, number_sections
from research.tools.tool import Tool
from research.tools.workspace_summary import describe_workspace, workspace_tables

MAX_NAMED_FILES = 30
WORKSPACE_CHARS = 4000
SLOW_WORKSPACE_CHARS = 2000


async def read_attachments(context: ToolContext) -> Outcome:
    """Return whole the attached sources that fit `context.reading_tokens`, smallest first."""
    sources = await asyncio.to_thread(context.list_attached_sources)
    sources = [source for source in sources if source.id not in context.unsearched_files]
    loaded: dict[str, list[Passage]] = {}
    remaining_tokens = context.reading_tokens
    for source in sorted(sources, key=lambda source: source.passages):
        if passages := await load_if_within(context, source, remaining_tokens):
            loaded[source.id] = passages
            remaining_tokens -= sum(map(estimate_passage_tokens, passages))
    context.unsearched_files.update(loaded)
    files = number_sections(context, [loaded[source.id] for source in sources if source.id in loaded], "attachment")
    evidence = [item for file in files for item in file]
    message = f"The user attached {counted(len(sources), 'file')}."
    if too_long := [f"{s.title} ({counted(s.passages, 'passage')})" for s in sources if s.id not in loaded]:
        message += f" {len(too_long)} did not fit whole: {as_data(', '.join(too_long[:MAX_NAMED_FILES]))}."
    return Outcome(message=message, evidence=evidence, required_count=len(evidence))


READ_ATTACHMENTS = Tool(read_attachments, finds_evidence=True)


async def retrieve_initial_evidence(state: RunState) -> None:
    context, executor = state.context, state.executor
    await _load_attachments(state)
    state.history = register_history(context, state.background.earlier)
    has_unread_files = bool(set(context.files) - context.unsearched_files)
    # A follow-up's own words match passages on other subjects, which the embedded model cannot tell apart.
    state.checks_memory_first = state.is_embedded and bool(state.history) and not has_unread_files
    if state.checks_memory_first or (context.question.attachments and not has_unread_files):
        is_relevant = False
    else:
        is_relevant = await search_stored_sources(state, state.question)
        if state.is_embedded and context.question.web is not False and not (state.is_quick or context.files):
            # It chooses a tool first, and reads these passages only if that is a search which they answer.
            state.checks_memory_first = True
            state.hidden_calls.update(completed.call.call_id for completed in executor.completed)
    if state.is_quick and context.web:
        await _refresh_private_pages(state)
        # Only the model can write a follow-up's query, so there it is offered the tool instead.
        if "search_web" in executor.tools and not state.history and (context.files or not is_relevant):
            await executor.execute(TOOLS["search_web"], {"query": state.question}, "Nothing stored answers this well.")


async def _load_attachments(state: RunState) -> None:
    if not state.is_quick:
        await describe_files(state)
    if set(state.context.files) - state.context.unsearched_files:
        await state.executor.execute(READ_ATTACHMENTS, {}, "Attached files that fit go into the prompt whole.")


async def reload_attachments(state: RunState) -> None:
    """Select the attachments' evidence again, after the context window has changed."""
    context = state.context
    if previous := [c.call.call_id for c in state.visible_calls if c.tool is READ_ATTACHMENTS]:
        state.hidden_calls.update(previous)
        context.unsearched_files.clear()
        await _load_attachments(state)
        if set(context.files) - context.unsearched_files:
            await search_stored_sources(state, state.question)


async def describe_files(state: RunState) -> None:
    context, workspace = state.context, state.context.workspace
    max_chars = SLOW_WORKSPACE_CHARS if context.models.current.is_slow else WORKSPACE_CHARS
    state.workspace_description = await asyncio.to_thread(describe_workspace, workspace, max_chars)
    if state.is_embedded and "query_table" in state.executor.tools:  # shown rows, it would guess at their totals
        tables = await asyncio.to_thread(workspace_tables, workspace)
        state.has_tables = bool(tables)
        context.unsearched_files.update(filter(None, (workspace.attachments.get(table.file) for table in tables)))


async def search_stored_sources(state: RunState, query: str) -> bool:
    """Return whether a relevant passage was found."""
    context = state.context
    if await asyncio.to_thread(context.services.knowledge.sources.is_empty):
        return False
    result = await state.executor.execute(TOOLS["search_knowledge"], {"query": query}, "First, check what is stored.")
    is_relevant = any(item.passage.score >= RELEVANT for item in result.evidence)
    has_file_passages = any(item.origin == "attachment" for item in result.evidence)
    if state.is_embedded and not (is_relevant or has_file_passages) and (context.web or context.files):
        state.hidden_calls.add(result.call_id)  # it would answer from weak matches instead of using a tool
    return is_relevant


async def reuse_stored_passages(state: RunState, query: str, is_only_search: bool) -> bool:
    """Return whether stored passages clearly answer `query`. Only then do they go into the prompt."""
    completed_calls = state.executor.completed
    retrieved = [completed for completed in completed_calls if completed.tool.name == "search_knowledge"]
    if not (retrieved and is_only_search):  # otherwise the retrieval for the question itself stands
        known_count = len(completed_calls)
        await search_stored_sources(state, query)
        retrieved = completed_calls[known_count:]
    min_score = CLEARLY_RELEVANT if state.context.web else RELEVANT
    # Only pages can be found again by a search, so the user's own sources need a lower score.
    passages = [item.passage for completed in retrieved for item in completed.result.evidence]
    is_answered = any(passage.score >= (min_score if passage.kind == "web" else RELEVANT) for passage in passages)
    call_ids = {completed.call.call_id for completed in retrieved}
    state.hidden_calls = state.hidden_calls - call_ids if is_answered else state.hidden_calls | call_ids
    return is_answered


async def _refresh_private_pages(state: RunState) -> None:
    """Quick mode reuses a page for a day at most. Retrieval drops older public pages; private ones are fetched here."""
    cutoff, executor = state.context.get_fresh_after(), state.executor
    for completed in [completed for completed in executor.completed if completed.tool.name == "search_knowledge"]:
        evidence = completed.result.evidence
        urls = {i.passage.url for i in evidence if i.origin == "memory" and i.passage.fetched_at < cutoff} - {None}
        reason = "The stored copy is over a day old."
        reads = (executor.execute(TOOLS["read_page"], {"url": url, "question": state.question}, reason) for url in urls)
        refreshed = {url for url, read in zip(urls, await asyncio.gather(*reads), strict=True) if not read.failed}
        current = [item for item in evidence if item.passage.url not in refreshed]
        executor.replace_evidence(completed, current)
