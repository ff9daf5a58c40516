import asyncio
from collections.abc import Sequence

from research.events import Outcome
from research.knowledge.freshness import MAX_RETRIEVAL_AGE, MAX_REUSE_AGE
from research.knowledge.scope import Scope
from research.results import Passage
from research.tools.context import ToolContext

MAX_FILES_SEARCHED_SEPARATELY = 60


async def search_knowledge(context: ToolContext, query: str) -> Outcome:
    """Search the user's files and notes, and the pages read before."""
    outcome = Outcome()
    if files := [source_id for source_id in context.files if source_id not in context.unsearched_files]:
        outcome = await _search_files(context, query, files)
    if not context.question.attachments:
        found = await context.search(query, Scope(context.question.filters))
        found = [passage for passage in found if passage.source_id not in context.files]
        usable = await asyncio.to_thread(_drop_expired, context, found)
        outcome.evidence += context.evidence.add(usable, "memory")
        if len(usable) < len(found):
            outcome.message += " Some stored pages are too old for this question, and were left out."
    outcome.message = outcome.message.strip() or ("" if outcome.evidence else "Nothing else relevant is stored.")
    return outcome


async def _search_files(context: ToolContext, query: str, files: Sequence[str]) -> Outcome:
    """The best passage of each file comes first, so that a question about all the files reaches all of them."""
    passages, skimmed = await context.search_or_skim(query, files)
    best = {passage.source_id: passage for passage in reversed(passages)}
    for source_id in [source_id for source_id in files if source_id not in best][:MAX_FILES_SEARCHED_SEPARATELY]:
        found, _ = await context.search_or_skim(query, [source_id])
        best |= {passage.source_id: passage for passage in found[:1]}
    ordered = dict.fromkeys([*sorted(best.values(), key=lambda passage: -passage.score), *passages])
    return Outcome(
        message="No one passage stands out, so these come from all through the attached files." if skimmed else "",
        evidence=context.evidence.add(ordered, "attachment"),
        required_count=len(best),
        skimmed=skimmed,
    )


def _drop_expired(context: ToolContext, passages: list[Passage]) -> list[Passage]:
    """Drop old pages that a web search can replace. No search may ever find a private page, so those are kept."""
    max_age = MAX_REUSE_AGE if context.question.mode == "quick" else MAX_RETRIEVAL_AGE
    cutoff = context.get_fresh_after(max_age=max_age)

    def is_expired(passage: Passage) -> bool:
        if not context.web or passage.kind != "web" or passage.fetched_at >= cutoff:
            return False
        source = context.services.knowledge.sources.find(passage.source_id or "")
        return not source or source.public or context.question.fresh

    return [passage for passage in passages if not is_expired(passage)]
