import asyncio
from functools import cached_property
from typing import Any

from ddgs import DDGS
from ddgs.exceptions import DDGSException

from research.errors import ServiceError
from research.questions import Filters
from research.web.providers.provider import RESULTS, Hit, Provider, recent_span, with_sites


class Ddgs(Provider):
    name = "ddgs"

    @cached_property
    def _client(self) -> Any:
        return DDGS()

    async def search(self, query: str, filters: Filters) -> list[Hit]:
        span = recent_span(filters)
        try:
            results = await asyncio.to_thread(
                self._client.text, with_sites(query, filters), max_results=RESULTS, timelimit=span and span[0]
            )
        except DDGSException as error:  # ddgs reports an empty result and a refusal in the same way
            raise ServiceError("ddgs found nothing, or could not reach its search engines.") from error
        return [Hit(result.get("title", ""), result.get("href", ""), result.get("body", "")) for result in results]
