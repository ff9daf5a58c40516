import httpx

from research.questions import Filters
from research.settings import Settings
from research.web.providers.provider import Hit, Provider
from research.web.wikipedia import Wikipedia


class WikipediaSearch(Provider):
    name = "Wikipedia"

    def __init__(self, settings: Settings, http: httpx.AsyncClient) -> None:
        self._wikipedia = Wikipedia(settings, http)

    async def search(self, query: str, filters: Filters) -> list[Hit]:
        if not filters.admits_site(self._wikipedia.url):
            return []
        return [
            Hit(page.title, self._wikipedia.url_of(page), page.extract, published_at=page.edited_on)
            for page in await self._wikipedia.search(query)
            if not page.is_disambiguation
        ]
