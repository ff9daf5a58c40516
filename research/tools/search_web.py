import time
from datetime import date
from typing import Annotated

from pydantic import BeforeValidator

from research.errors import BadInputError, ServiceError
from research.events import Outcome
from research.knowledge.pages import Harvest
from research.knowledge.ranking import RELEVANT
from research.knowledge.scope import Scope
from research.questions import Filters, Sites
from research.results import Passage
from research.tools.context import ToolContext

PATIENCE_SECONDS = 1.0
LONG_PATIENCE_SECONDS = 8.0
CLEARLY_RELEVANT = 0.9
BEST_FEW = 3

SiteList = Annotated[Sites, BeforeValidator(lambda sites: sites.split(",") if isinstance(sites, str) else sites)]


async def search_web(
    run: ToolContext, query: str, sites: SiteList = (), since: date | None = None, fresh: bool = False
) -> Outcome:
    """Search the web, read the results and return the best passages. `sites` lists domains; `since` is YYYY-MM-DD;
    `fresh` true reads stored pages again, for facts that change by the hour."""
    filters = _narrowed(run.question.filters, sites, since)
    try:
        searched = await run.services.web.search(query, filters, fresh or run.question.fresh)
    except ServiceError as error:
        run.usage.searches += 1
        stored = run.evidence.add(await run.search(query, Scope(filters)), "memory")
        older = " These stored passages may be out of date, so give their dates." if stored else ""
        return Outcome(message=f"{error}{older}", evidence=stored, failed=True)
    run.usage.searches += searched.provider is not None
    run.permits.urls.update(hit.url for hit in searched.hits)

    harvest = run.services.pages.read_hits(searched.hits, run.get_fresh_after(fresh))
    quick = run.question.mode == "quick"
    await harvest.wait(LONG_PATIENCE_SECONDS, [hit for hit in searched.hits if hit.markdown])
    unread = harvest.pending
    patience_ends = time.monotonic() + PATIENCE_SECONDS
    passages = await _best(run, query, filters, harvest)
    stragglers = 1 if _is_well_answered(passages) else 0
    while not quick and len(harvest.pending) > stragglers and (left := patience_ends - time.monotonic()) > 0:
        await harvest.wait_for_next(left)
    if not quick and harvest.pending != unread:
        unread = harvest.pending
        passages = await _best(run, query, filters, harvest)
    if awaited := _worth_waiting_for(passages, [hit.url for hit in unread]):
        patience = PATIENCE_SECONDS if quick and passages else LONG_PATIENCE_SECONDS
        await harvest.wait(patience, [hit for hit in unread if hit.url in awaited])
        passages = await _best(run, query, filters, harvest)

    run.usage.pages_fetched += sum(not read.from_memory for read in harvest.reads)
    how = f"Searched with {searched.provider}." if searched.provider else "Reused the same search from minutes ago."
    return Outcome(
        message=" ".join([*searched.failures, how, "" if passages else "Nothing relevant was found."]).strip(),
        evidence=run.evidence.add(passages, "web"),
        pages=harvest.report(),
    )


async def _best(run: ToolContext, query: str, filters: Filters, harvest: Harvest) -> list[Passage]:
    return await run.search(query, Scope(filters, [read.source_id for read in harvest.reads]), harvest.excerpts())


def _is_well_answered(passages: list[Passage]) -> bool:
    """By pages that are in: none of the best few is a mere excerpt of one that is still loading."""
    return bool(passages) and passages[0].score >= CLEARLY_RELEVANT and all(p.source_id for p in passages[:BEST_FEW])


def _worth_waiting_for(passages: list[Passage], unread: list[str]) -> list[str]:
    """Slow pages are left behind, unless the answer is likely to be in one."""
    if not passages or passages[0].score < RELEVANT:
        return unread
    return [url for url in unread if url == passages[0].url]


def _narrowed(chosen: Filters, sites: tuple[str, ...], since: date | None) -> Filters:
    """The model may narrow what the user chose, and never widen it."""
    allowed = tuple(site for site in sites if chosen.admits_site(f"//{site}"))
    since = max(filter(None, [since, chosen.since]), default=None)
    if since and chosen.until and since > chosen.until:
        raise BadInputError(f"The user wants nothing published after {chosen.until}.")
    return chosen.model_copy(update={"sites": allowed or chosen.sites, "since": since})
