from datetime import date

import httpx
from pydantic import BaseModel

from research.errors import ServiceError
from research.questions import Filters
from research.settings import Settings
from research.web.page_facts import whole_date
from research.web.providers.provider import RESULTS, Hit, Provider, with_sites
from research.web.service import Service

ADVICE = {400: "Check that the account has credits left."} | dict.fromkeys((401, 403), "Check SERPER_API_KEY.")


class _Result(BaseModel):
    title: str | None = None
    link: str | None = None
    snippet: str | None = None
    date: str | None = None


class _Reply(BaseModel):
    organic: list[_Result] = []


class Serper(Provider):
    name = "Serper"

    def __init__(self, settings: Settings, http: httpx.AsyncClient) -> None:
        self._key = next(iter(settings.api_keys("serper_api_key")), "")
        self._url = f"{settings.serper_base_url.rstrip('/')}/search"
        self._service = Service(self.name, http, {"X-API-KEY": self._key}, ADVICE)

    async def search(self, query: str, filters: Filters) -> list[Hit]:
        if not self._key:
            raise ServiceError("Serper needs a key. Set SERPER_API_KEY.")
        request = {"q": with_sites(query, filters), "num": RESULTS}
        if bounds := _bound("cd_min", filters.since) + _bound("cd_max", filters.until):
            request["tbs"] = f"cdr:1{bounds}"
        reply = await self._service.parsed(_Reply, "POST", self._url, json=request)
        return [
            Hit(found.title or "", found.link or "", found.snippet or "", published_at=whole_date(found.date or ""))
            for found in reply.organic
        ]


def _bound(name: str, day: date | None) -> str:
    return f",{name}:{day:%m/%d/%Y}" if day else ""
