"""Keeps what a reference service sends as public pages, which are then cited like any other."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from research.documents import Document
from research.errors import BadInputError, ResearchError
from research.events import PageRead
from research.knowledge.writer import Incoming
from research.results import Source
from research.tools.context import ToolContext


@dataclass(frozen=True)
class Kept:
    report: PageRead
    source_id: str | None = None  # None for a page that could not be read


def require_site(run: ToolContext, name: str, url: str) -> None:
    if not run.question.filters.admits_site(url):
        raise BadInputError(f"{name} is outside the sites that the user chose, so it was not searched.")


async def keep(
    run: ToolContext, title: str, url: str, authors: tuple[str, ...], read: Callable[[], Awaitable[Document]]
) -> Kept:
    """A fresh copy saves the reading. One with other `authors` came from a web search, and may hold less."""
    stored = await asyncio.to_thread(_fresh_copy, run, url)
    if stored and tuple(stored.authors) == authors and run.question.filters.admits_date(stored.published_at):
        return Kept(PageRead(title=title, url=url, outcome="already stored"), stored.id)
    try:
        document = await read()
        source_id = await asyncio.to_thread(run.services.knowledge.add, Incoming(document, "web", url, public=True))
    except ResearchError as error:
        return Kept(PageRead(title=title, url=url, outcome=str(error)))
    run.usage.pages_fetched += 1
    return Kept(PageRead(title=title, url=url, outcome="read"), source_id)


def _fresh_copy(run: ToolContext, url: str) -> Source | None:
    knowledge = run.services.knowledge
    if shared := knowledge.sources.public_at(url, run.get_fresh_after()):
        knowledge.writer.hold([shared])
    stored = knowledge.sources.at(url)
    return stored if stored and stored.fetched_at >= run.get_fresh_after() else None
