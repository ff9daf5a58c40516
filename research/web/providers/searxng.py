import httpx
from pydantic import BaseModel, Field

from research.errors import ServiceError
from research.questions import Filters
from research.settings import Settings
from research.web.characters import one_line
from research.web.page_facts import whole_date
from research.web.providers.provider import Hit, Provider, recent_span, with_sites
from research.web.service import Service

ADVICE = {
    403: "Add json to search.formats in its settings.yml.",
    404: "Check SEARXNG_URL.",
    429: "Its limiter allows few API requests: turn it off, or add this machine to its pass list.",
}
COMMANDS = "!:<"  # at the start of a word, these choose an engine, a language or a timeout, or redirect


class _Result(BaseModel):
    title: str | None = None
    url: str | None = None
    content: str | None = None
    date: str | None = Field(None, alias="publishedDate")


class _Reply(BaseModel):
    results: list[_Result]
    unresponsive_engines: list[list[str]] = []


class Searxng(Provider):
    name = "SearXNG"

    def __init__(self, settings: Settings, http: httpx.AsyncClient) -> None:
        self._base = (settings.searxng_url or "").rstrip("/").removesuffix("/search")
        self._service = Service(self.name, http, advice=ADVICE, follows_redirects=True)

    async def search(self, query: str, filters: Filters) -> list[Hit]:
        if not self._base:
            raise ServiceError("SearXNG needs an address. Set SEARXNG_URL.")
        words = " ".join(word.lstrip(COMMANDS) for word in query.split())
        params = {"q": with_sites(words, filters), "format": "json"}
        if span := recent_span(filters):
            params["time_range"] = span
        reply = await self._service.parsed(_Reply, "GET", f"{self._base}/search", params=params)
        if not reply.results and reply.unresponsive_engines:
            causes = one_line(", ".join(": ".join(engine) for engine in reply.unresponsive_engines))[:300]
            raise ServiceError(f"SearXNG found nothing, and some of its engines failed ({causes}).")
        return [
            Hit(found.title or "", found.url or "", found.content or "", published_at=whole_date(found.date or ""))
            for found in reply.results
        ]
