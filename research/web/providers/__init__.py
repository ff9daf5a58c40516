"""The search providers."""

from collections.abc import Callable

import httpx

from research.settings import SearchName, Settings
from research.web.providers.ddgs import Ddgs
from research.web.providers.provider import RESULTS, Hit, Provider
from research.web.providers.searxng import Searxng
from research.web.providers.serper import Serper
from research.web.providers.tavily import Tavily
from research.web.providers.wikipedia import WikipediaSearch

__all__ = ["RESULTS", "Ddgs", "Hit", "Provider", "configured"]

KINDS: dict[SearchName, Callable[[Settings, httpx.AsyncClient], Provider]] = {
    "tavily": lambda settings, _: Tavily(settings),
    "serper": Serper,
    "searxng": Searxng,
    "ddgs": lambda *_: Ddgs(),
    "wikipedia": WikipediaSearch,
}


def configured(settings: Settings, http: httpx.AsyncClient) -> list[Provider]:
    return [KINDS[name](settings, http) for name in settings.searches]
