"""arXiv's API, within its rule of one request at a time and one in three seconds."""

import asyncio
import re
import threading
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import date

import httpx
from lxml import etree

from research.errors import BadInputError, ServiceError
from research.questions import Filters
from research.settings import Settings
from research.web.characters import one_line
from research.web.page_facts import whole_date
from research.web.service import Service, StatusError

SITE = "https://arxiv.org"
RESULTS = 6
IDENTIFIER = re.compile(
    r"(?<![\w.])(?:\d\d(?:0[1-9]|1[0-2])\.\d{4,5}|[a-z-]{2,16}(?:\.[A-Z]{2})?/\d{7})(?:v\d{1,3})?\b"
)
FIRST_DAY, LAST_DAY = date(1986, 1, 1), date(2999, 12, 31)


@dataclass(frozen=True)
class Paper:
    id: str  # with its version
    title: str
    authors: tuple[str, ...]
    submitted_on: date | None
    abstract: str

    @property
    def url(self) -> str:
        return f"{SITE}/abs/{self.id}"

    @property
    def pdf_url(self) -> str:
        return f"{SITE}/pdf/{self.id}"


class Pace:
    """Shared by all the event loops of a process, which an asyncio lock can't be."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._busy = threading.Lock()
        self._last = -seconds

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        while not self._busy.acquire(blocking=False):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        try:
            await asyncio.sleep(self._last + self.seconds - time.monotonic())
            yield
        finally:
            self._last = time.monotonic()
            self._busy.release()


PACE = Pace(3)


class Arxiv:
    def __init__(self, settings: Settings, http: httpx.AsyncClient) -> None:
        self._url = settings.arxiv_base_url.rstrip("/")
        self._service = Service("arXiv", http, follows_redirects=True, turn=PACE.turn)

    async def search(self, expression: str, filters: Filters, newest: bool = False) -> list[Paper]:
        if filters.since or filters.until:
            since, until = max(filters.since or FIRST_DAY, FIRST_DAY), filters.until or LAST_DAY
            expression = f"({expression}) AND submittedDate:[{since:%Y%m%d}0000 TO {until:%Y%m%d}2359]"
        order = "submittedDate" if newest else "relevance"
        return await self._query(search_query=expression, sortBy=order, sortOrder="descending")

    async def look_up(self, ids: Sequence[str]) -> list[Paper]:
        return await self._query(id_list=",".join(ids[:RESULTS]))

    async def pdf(self, paper: Paper) -> bytes:
        return await self._service.retried("GET", f"{self._url}/pdf/{paper.id}")

    async def _query(self, **params: str) -> list[Paper]:
        try:
            feed = await self._service.retried(
                "GET", f"{self._url}/api/query", params=params | {"max_results": RESULTS}
            )
        except StatusError as error:
            if error.status != 400 or b"/api/errors" not in error.body:
                raise
            feed = error.body
        return read_feed(feed)


def read_feed(feed: bytes) -> list[Paper]:
    try:
        root = etree.fromstring(feed, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        root = None
    if root is None or not root.tag.endswith("feed"):
        raise ServiceError("arXiv sent a reply that could not be read.")
    papers = []
    for entry in root.iterfind("{*}entry"):
        address, title, published, summary = (
            one_line(entry.findtext(f"{{*}}{name}") or "") for name in ("id", "title", "published", "summary")
        )
        if "/api/errors" in address:
            raise BadInputError(f"arXiv refused the query: {summary[:300]}")
        if title and (found := IDENTIFIER.search(address)):
            authors = tuple(one_line(name.text or "") for name in entry.iterfind("{*}author/{*}name"))
            papers.append(Paper(found[0], title, authors, whole_date(published), summary))
    return papers
