"""Decides a run's status. Every run ends in an answer or a named cause."""

import asyncio
from dataclasses import dataclass, field

from research.agent.notices import list_age_notices, list_coverage_notices, list_filter_notices, list_undone_actions
from research.agent.state import MAX_PARSE_ERRORS, RunState
from research.citations.answer import CitedAnswer, cite
from research.citations.evidence import as_data
from research.errors import ServiceError
from research.results import Evidence, Status
from research.web.markdown import escape_markdown

QUOTED_PASSAGES = 2
WEAK_MATCH = "No passage matches the question clearly, so this may not answer it."
NO_EVIDENCE = "I found no evidence that answers this. Try other words, or attach a document."


@dataclass(frozen=True)
class Conclusion:
    status: Status
    answer: CitedAnswer
    notices: list[str] = field(default_factory=list)


async def conclude(state: RunState, cited: CitedAnswer | None) -> Conclusion:
    draft, calls = state.draft, state.executor.completed
    if cited is None or not cited.text.strip():
        return await _conclude_without_answer(state)
    has_searched = any(completed.tool.finds_evidence and not completed.is_retrieval for completed in calls)
    has_acted = any(
        c.result.reply or (c.result.exhibits and not c.result.failed) for c in calls if not c.tool.finds_evidence
    )
    is_confirmed = any(claim.verdict in ("supported", "computed") for claim in cited.claims)
    # The embedded model answers from whatever it is shown, so the reranker and the check decide when it abstains.
    is_guess = state.is_embedded and state.has_only_weak_matches and not has_acted and not draft.is_small_talk
    is_unfounded = has_searched and not (state.has_evidence or has_acted or draft.is_small_talk)
    if (is_guess or is_unfounded) and not is_confirmed:
        return _conclude_without_evidence(state)
    notices = [
        *[WEAK_MATCH] * is_guess,
        *list_undone_actions(state, cited.text),
        *state.notices,
        *cited.disagreements,
        *list_filter_notices(cited, state.executor.evidence),
        *list_age_notices(state.context, cited),
        *await asyncio.to_thread(list_coverage_notices, state, cited),
    ]
    if draft.cut_short_by:
        return Conclusion("partial", cited, [f"{draft.cut_short_by}, so this answer may be incomplete.", *notices])
    is_empty = not (cited.claims or cited.sources or has_acted or draft.is_small_talk)
    if is_empty and (has_searched or (state.is_quick and not state.history)):
        return Conclusion("no_evidence", cited, notices)
    return Conclusion("partial" if is_guess else "answered", cited, notices)


async def _conclude_without_answer(state: RunState) -> Conclusion:
    cause, executor = state.draft.cut_short_by, state.executor
    if changes := [c.result.reply for c in executor.completed if c.tool.changes and c.result.reply]:
        notices = [f"{cause}, so the rest of the request may not be done."] if cause else []
        return Conclusion("partial" if cause else "answered", CitedAnswer(changes[-1], [], [], []), notices)
    cause = cause or ("The model gave no usable reply" if state.parse_error_count >= MAX_PARSE_ERRORS else None)
    if cause and not state.has_evidence and not state.has_used_tools:
        raise ServiceError(f"{cause}, with nothing found yet. Try again, or choose another model.")
    if not (cause and state.has_evidence):
        return _conclude_without_evidence(state)
    best = sorted(executor.evidence, key=lambda item: -item.passage.score)[:QUOTED_PASSAGES]
    text, evidence = "\n\n".join(map(_format_quotation, best)), {item.number: item for item in best}
    cited = await asyncio.to_thread(cite, text, evidence, question=state.question, known_urls=())
    return Conclusion("partial", cited, [f"{cause}. These are the best passages found."])


def _conclude_without_evidence(state: RunState) -> Conclusion:
    results = [c.result for c in state.executor.completed if c.tool.name != "search_knowledge" or c.result.failed]
    results = [result for result in results if result.tool != "read_attachments" or result.failed]
    errors = list(dict.fromkeys(result.message for result in results if result.failed or result.declined))
    if results and all(result.failed for result in results):
        raise ServiceError(" ".join(errors))
    where = "the attached files" if state.context.files else "the knowledge base"
    has_searched = not all(result.declined for result in results)
    text = NO_EVIDENCE if has_searched else f"I found no evidence for this in {where}, and the web was not searched."
    return Conclusion("no_evidence", CitedAnswer(text, [], [], []), errors)


def _format_quotation(item: Evidence) -> str:
    return f"> {escape_markdown(as_data(item.passage.text))} [{item.number}]"
