"""Reads web pages into the knowledge base, several at a time."""

import asyncio
from collections.abc import Coroutine, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from yarl import URL

from research.documents import Document, Section
from research.errors import ResearchError, ServiceError
from research.events import PageRead
from research.knowledge.base import KnowledgeBase
from research.knowledge.readers import read_document
from research.knowledge.writer import Incoming
from research.results import Passage
from research.storage.tables import now
from research.web import addresses
from research.web.block_pages import is_block_page
from research.web.byline import read_byline
from research.web.fetcher import Fetched, Fetcher
from research.web.markdown import plain_markdown
from research.web.providers import Hit

MAX_EXCERPT_CHARS = 900
MOMENT_SECONDS = 0.05


@dataclass(frozen=True)
class Read:
    source_id: str
    from_memory: bool = False
    fetched: Fetched | None = None  # kept only for a page that was asked for by its address


class PageReader:
    def __init__(self, knowledge: KnowledgeBase, fetcher: Fetcher) -> None:
        self._knowledge = knowledge
        self._fetcher = fetcher
        self._reading: dict[str, asyncio.Task[Read | ResearchError]] = {}
        self._uncredited: dict[str, str] = {}  # ids by address, of pages that a provider sent as bare text

    async def read(self, address: str, fresh_after: datetime) -> Read:
        """Read a page that no search found, which makes it private."""
        url = addresses.without_tracking(address)
        outcome = await asyncio.shield(self._start(addresses.page_key(url), self._read(url, None, fresh_after)))
        if isinstance(outcome, ResearchError):
            raise outcome
        return outcome

    async def download(self, address: str) -> Fetched:
        """The bytes themselves, which a stored page doesn't keep."""
        return await self._fetcher.fetch(addresses.without_tracking(address))

    def read_hits(self, hits: list[Hit], fresh_after: datetime) -> "Harvest":
        """Start on every hit. The reading goes on even if the caller stops waiting."""
        return Harvest(
            {hit: self._start(addresses.page_key(hit.url), self._read(hit.url, hit, fresh_after)) for hit in hits}
        )

    def credit_later(self, urls: Iterable[str]) -> None:
        """Fetch the authors and date of cited pages that came without them."""

        async def fetch(url: str, source_id: str) -> Read | ResearchError:
            try:
                self._credit(source_id, await self._fetcher.fetch(url))
            except ResearchError as error:
                return error
            return Read(source_id, from_memory=True)

        for url in urls:
            if source_id := self._uncredited.pop(url, None):
                self._start(f"byline {url}", fetch(url, source_id))

    async def finish(self, seconds: float) -> None:
        if self._reading:
            await asyncio.wait(self._reading.values(), timeout=seconds)

    def close(self) -> None:
        for task in self._reading.values():
            task.cancel()

    def _start(
        self, key: str, reading: Coroutine[Any, Any, Read | ResearchError]
    ) -> asyncio.Task[Read | ResearchError]:
        if key in self._reading:
            reading.close()
        else:
            self._reading[key] = asyncio.create_task(reading)
            self._reading[key].add_done_callback(lambda _: self._reading.pop(key))
        return self._reading[key]

    async def _read(self, url: str, hit: Hit | None, fresh_after: datetime) -> Read | ResearchError:
        try:
            read, stale = await asyncio.to_thread(self._without_fetching, url, hit, fresh_after)
            if read:
                return read
            page = await self._fetcher.fetch(url)
            return Read(await asyncio.to_thread(self._store_fetched, page, hit, stale), fetched=None if hit else page)
        except ResearchError as error:
            return error

    def _without_fetching(self, url: str, hit: Hit | None, fresh_after: datetime) -> tuple[Read | None, str | None]:
        """From a fresh copy, or the text that the search sent. Failing that, the id of any stale copy."""
        stored = self._knowledge.sources.at(url)
        if stored and stored.fetched_at >= fresh_after:
            return Read(stored.id, from_memory=True), None
        if hit and not stored and (shared := self._knowledge.sources.public_at(url, fresh_after)):
            self._knowledge.writer.hold([shared])
            return Read(shared, from_memory=True), None
        if hit and hit.markdown and (source_id := self._store_sent_text(hit)):
            return Read(source_id), None
        return None, stored.id if stored else None

    def _store_sent_text(self, hit: Hit) -> str | None:
        text, links = plain_markdown(hit.markdown or "")
        if not text.strip() or is_block_page(hit.title, text):
            return None
        self._uncredited[hit.url] = self._store(Document(hit.title, (Section(text),), links=links), hit.url, hit)
        return self._uncredited[hit.url]

    def _store_fetched(self, page: Fetched, hit: Hit | None, stored_id: str | None) -> str:
        """A stored page that now redirects is replaced by the page that it leads to."""
        url = addresses.without_tracking(page.url)
        name = URL(url).name or URL(url).host or url
        document = read_document(page.body, name, media_type=page.media_type, charset=page.charset, url=url)
        if is_block_page(document.title, document.text):
            raise ServiceError(f"{URL(url).host} sent a block page, such as a bot check or a cookie wall.")
        source_id = self._store(document, url, hit, stored_id)
        self._credit(source_id, page)
        return source_id

    def _store(self, document: Document, url: str, hit: Hit | None, replaces: str | None = None) -> str:
        if hit:
            document = replace(document, published_at=document.published_at or hit.published_at)
        public = hit is not None and not self._fetcher.is_intranet(url)
        return self._knowledge.add(Incoming(document, "web", url, public, replaces=replaces))

    def _credit(self, source_id: str, page: Fetched) -> None:
        def credit() -> None:
            byline = read_byline(page.body, page.url)
            self._knowledge.writer.credit(source_id, byline.authors, byline.published_at)

        if "html" in page.media_type:
            self._knowledge.chores.add(credit)


@dataclass
class Harvest:
    """The pages of one search, as they come in."""

    tasks: dict[Hit, asyncio.Task[Read | ResearchError]] = field(default_factory=dict)

    @property
    def reads(self) -> list[Read]:
        return [read for hit in self.tasks if isinstance(read := self._outcome(hit), Read)]

    @property
    def pending(self) -> list[Hit]:
        return [hit for hit, task in self.tasks.items() if not task.done()]

    async def wait(self, seconds: float | None, hits: list[Hit] | None = None) -> None:
        if tasks := [self.tasks[hit] for hit in (self.tasks if hits is None else hits)]:
            await asyncio.wait(tasks, timeout=seconds)

    async def wait_for_next(self, seconds: float) -> None:
        """Pages tend to arrive together, so it allows a moment more for those right behind."""
        await asyncio.wait([self.tasks[hit] for hit in self.pending], timeout=seconds, return_when="FIRST_COMPLETED")
        await self.wait(MOMENT_SECONDS)

    def excerpts(self) -> list[Passage]:
        """What the search engine quoted from the pages that are not in."""
        unread = (hit for hit in self.tasks if not isinstance(self._outcome(hit), Read))
        return [
            Passage(
                text=text,
                title=hit.title or hit.url,
                url=hit.url,
                kind="web",
                location="search excerpt",
                published_at=hit.published_at,
                fetched_at=now(),
            )
            for hit in unread
            if (text := plain_markdown(hit.excerpt[:MAX_EXCERPT_CHARS])[0]) and not is_block_page(hit.title, text)
        ]

    def report(self) -> list[PageRead]:
        return [PageRead(title=hit.title or hit.url, url=hit.url, outcome=self._describe(hit)) for hit in self.tasks]

    def _outcome(self, hit: Hit) -> Read | ResearchError | None:
        task = self.tasks[hit]
        if task.done() and task.exception():  # one odd page must not fail the search
            return ServiceError(f"The page could not be read ({type(task.exception()).__name__}).")
        return task.result() if task.done() else None

    def _describe(self, hit: Hit) -> str:
        outcome = self._outcome(hit)
        if isinstance(outcome, Read):
            return "already stored" if outcome.from_memory else "read"
        return "still loading" if outcome is None else str(outcome)
