import asyncio

from research.errors import BadInputError
from research.events import Outcome, PageRead
from research.knowledge.keywords import content_words
from research.knowledge.pages import Read
from research.results import Origin, Source
from research.tools.context import ToolContext
from research.tools.downloads import save_download
from research.tools.sections import load_if_within, number_sections
from research.web import addresses

LINKS = 8
WHOLE_PAGE_FACTOR = 3  # a page is returned whole up to this multiple of the evidence budget


async def read_page(context: ToolContext, url: str, question: str = "", fresh: bool = False) -> Outcome:
    """Read a page or PDF for passages on `question`, or download a data file. Use an address you were shown."""
    url = str(addresses.parse(url))
    source, read = await fetch_source(context, url, fresh)
    links = await asyncio.to_thread(context.services.knowledge.sources.links, source.id)
    context.permits.urls.update(links)
    query = question.strip() or addresses.TYPED.sub("", context.query).strip() or source.title
    origin: Origin = "memory" if read.from_memory else "web"
    saved, files = await save_download(context, url, source, read.fetched)
    outcome = Outcome(
        message=saved,
        exhibits=[*files],
        pages=[PageRead(title=source.title, url=url, outcome="already stored" if read.from_memory else "read")],
        links=_promising(links, query),
    )
    max_tokens = min(context.reading_tokens, WHOLE_PAGE_FACTOR * context.evidence_tokens)
    if not question.strip() and (passages := await load_if_within(context, source, max_tokens)):
        [outcome.evidence] = number_sections(context, [passages], origin)
        outcome.required_count = len(outcome.evidence)
        return outcome
    passages, outcome.skimmed = await context.search_or_skim(query, [source.id])
    outcome.evidence = context.evidence.add(passages, origin)
    if len(passages) < source.passages:
        outcome.message = f"{saved} The page has {source.passages:,} passages; summarize reads them all.".strip()
    return outcome


async def fetch_source(context: ToolContext, url: str, fresh: bool = False) -> tuple[Source, Read]:
    """Store the page at `url`, if the run is permitted to read that address."""
    sources = context.services.knowledge.sources
    if not context.permits.allow(url) and not await asyncio.to_thread(sources.at, url):
        raise BadInputError("That address came from neither the user, a search nor a page, so it was not read.")
    if not context.question.filters.admits_site(url):
        raise BadInputError("That site is outside the ones that the user chose, so it was not read.")
    read = await context.services.pages.read(url, context.get_fresh_after(fresh))
    context.usage.pages_fetched += not read.from_memory
    return await asyncio.to_thread(sources.get, read.source_id), read


def _promising(links: list[str], query: str) -> list[str]:
    """PDFs, and links whose address has the query's words."""
    words = set(content_words(query))
    promise = {link: 2 * (".pdf" in link.lower()) + len(words.intersection(content_words(link))) for link in links}
    return sorted(filter(promise.get, links), key=lambda link: -promise[link])[:LINKS]
