import asyncio
from dataclasses import replace

from research.documents import Document
from research.errors import BadInputError, ServiceError
from research.events import Outcome
from research.knowledge.ranking import FLOOR
from research.knowledge.scope import Scope
from research.results import TableExhibit
from research.tools.context import ToolContext
from research.tools.public_pages import Kept, keep, require_site
from research.web.characters import one_line
from research.web.wikipedia import MAX_QUERY_CHARS, Page, Wikipedia
from research.web.wikipedia_article import AUTHORS, meanings, read_article

ARTICLES = 3
MEANINGS = 20


async def search_wikipedia(run: ToolContext, query: str, language: str = "en") -> Outcome:
    """Search Wikipedia and read the best articles, with their infoboxes and tables. `language` is a code such as de."""
    wikipedia = Wikipedia(run.settings, run.services.http, language)
    require_site(run, "Wikipedia", wikipedia.url)
    if not (query := one_line(query)[:MAX_QUERY_CHARS]):
        raise BadInputError("The search query is empty.")
    run.usage.searches += 1
    found = await wikipedia.search(query)
    articles = [page for page in found if not page.is_disambiguation]
    timely = [page for page in articles if run.question.filters.admits_date(page.edited_on)]
    run.permits.urls.update(map(wikipedia.url_of, timely))
    kept = await asyncio.gather(*(_keep(run, wikipedia, page) for page in timely[:ARTICLES]))
    source_ids = [page.source_id for page in kept if page.source_id]

    # A bare title says nothing of which passages are wanted, and the ranking judges only English well.
    named = next((page for page in timely if page.is_called(query)), None)
    wanted = f"{named.title}: {run.query[:MAX_QUERY_CHARS]}" if named else query
    floor = 0 if named or wikipedia.language not in ("en", "simple") else FLOOR
    passages = await run.search(wanted, Scope(run.question.filters, source_ids), floor=floor)
    outcome = Outcome(evidence=run.evidence.add(passages, "web"), pages=[page.report for page in kept])

    notes = []
    if named and named.title.casefold() != query.casefold():
        notes.append(f"“{query}” redirects to “{named.title}”.")
    if found and found[0].is_disambiguation and (listed := await _meanings(wikipedia, found[0])):
        rows = [list(meaning) for meaning in listed[:MEANINGS]]
        title = f"“{found[0].title}” has several meanings"
        notes.append(f"{title}: {'; '.join(name for name, _ in rows)}. Search for the one that is meant.")
        outcome.exhibits = [TableExhibit(title=title, columns=["Article", "About"], rows=rows, total_rows=len(listed))]
    if len(timely) < len(articles):
        notes.append("Articles last edited outside the user's dates were left out.")
    if kept and not source_ids:
        outcome.failed = True
        notes.append(kept[0].report.outcome)
    elif not passages:
        notes.append("Nothing relevant was found on Wikipedia.")
    outcome.message = " ".join(notes)
    return outcome


def may_search_wikipedia(run: ToolContext) -> bool:
    """A site such as de.wikipedia.org admits one language."""
    filters = run.question.filters
    languages = ["en", *(site.partition(".")[0] for site in filters.sites)]
    return any(filters.admits_site(run.settings.wikipedia_base_url.replace("{language}", code)) for code in languages)


async def _meanings(wikipedia: Wikipedia, page: Page) -> list[tuple[str, str]]:
    try:
        return await asyncio.to_thread(meanings, await wikipedia.html(page))
    except ServiceError:  # the articles are worth having without the list
        return []


async def _keep(run: ToolContext, wikipedia: Wikipedia, page: Page) -> Kept:
    url = wikipedia.url_of(page)

    async def read() -> Document:
        article = await asyncio.to_thread(read_article, await wikipedia.html(page), page.title, url)
        return replace(article, published_at=page.edited_on)

    return await keep(run, page.title, url, AUTHORS, read)
