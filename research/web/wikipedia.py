"""Wikipedia's API, in any language."""

import re
from datetime import date, datetime
from urllib.parse import quote

import httpx
from pydantic import BaseModel

from research.errors import BadInputError, ServiceError
from research.settings import Settings
from research.web.characters import one_line
from research.web.languages import code_of
from research.web.service import Service

RESULTS = 5
MAX_QUERY_CHARS = 300  # Wikipedia's limit
EDITION = re.compile(r"[a-z]{2,3}(-[a-z]{1,10}){0,2}|simple")  # it becomes part of a host name
ADVICE = dict.fromkeys((403, 429), "Set RESEARCH_CONTACT to your email address, which raises its limit.")


class _Revision(BaseModel):
    timestamp: datetime


class Page(BaseModel):
    title: str
    index: int = 0
    redirecttitle: str = ""  # the other name under which the search found it
    extract: str = ""
    missing: bool = False
    pageprops: dict[str, str] = {}
    revisions: list[_Revision] = []

    @property
    def is_disambiguation(self) -> bool:
        return "disambiguation" in self.pageprops

    @property
    def edited_on(self) -> date | None:
        return self.revisions[0].timestamp.date() if self.revisions else None

    def is_called(self, name: str) -> bool:
        return name.strip().casefold() in (self.title.casefold(), self.redirecttitle.casefold())


class _Part(BaseModel):
    pages: list[Page] = []
    text: str = ""
    info: str = ""


class _Reply(BaseModel):
    query: _Part = _Part()
    parse: _Part = _Part()
    error: _Part | None = None


class Wikipedia:
    def __init__(self, settings: Settings, http: httpx.AsyncClient, language: str = "en") -> None:
        self.language = code_of(language)
        if not EDITION.fullmatch(self.language):
            raise BadInputError("That is not a Wikipedia language. Give a code such as en, de or ja.")
        self.url = settings.wikipedia_base_url.replace("{language}", self.language).rstrip("/")
        contact = quote(settings.research_contact or "", safe="@:/+ ")
        agent = "ResearchAssistant/0.1" + (f" ({contact})" if contact else "")
        name = "Wikipedia" if self.language == "en" else f"Wikipedia in the language “{self.language}”"
        self._service = Service(name, http, {"User-Agent": agent}, ADVICE, follows_redirects=True)

    def url_of(self, page: Page) -> str:
        return f"{self.url}/wiki/{quote(page.title.replace(' ', '_'), safe='/:(),')}"

    async def search(self, query: str) -> list[Page]:
        """The best first. Wikipedia wants every word, which a whole question seldom gets, so then any will do."""
        pages = await self._matching(query)
        if not pages and len(words := re.findall(r"\w{4,}", query)) > 1:
            return await self._matching(" OR ".join(words[:12]))
        return pages

    async def html(self, page: Page) -> str:
        """The rendered article. Plain extracts omit infoboxes and tables."""
        reply = await self._call(action="parse", page=page.title, prop="text", disableeditsection="1", disabletoc="1")
        return reply.parse.text

    async def _matching(self, query: str) -> list[Page]:
        reply = await self._call(
            action="query",
            generator="search",
            gsrsearch=query[:MAX_QUERY_CHARS],
            gsrlimit=str(RESULTS),
            gsrprop="redirecttitle",
            gsrenablerewrites="1",
            prop="pageprops|extracts|revisions",
            ppprop="disambiguation",
            rvprop="timestamp",
            exintro="1",
            explaintext="1",
        )
        pages = (page for page in reply.query.pages if not page.missing)
        return sorted(pages, key=lambda page: (not page.is_called(query), page.index))

    async def _call(self, **params: str) -> _Reply:
        params |= {"format": "json", "formatversion": "2", "redirects": "1"}
        reply = await self._service.parsed(_Reply, "GET", f"{self.url}/w/api.php", params=params)
        if reply.error:
            raise ServiceError(f"Wikipedia refused the request: {one_line(reply.error.info)[:300]}")
        return reply
