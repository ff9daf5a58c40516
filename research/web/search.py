"""Searches the web with the first provider that finds something, and remembers the results for a while."""

import asyncio
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, delete, insert, select

from research.errors import BadInputError, ServiceError
from research.questions import Filters
from research.storage.database import Database
from research.storage.tables import now, searches
from research.web import addresses
from research.web.characters import clean, one_line
from research.web.providers import RESULTS, Hit, Provider

MAX_QUERY_CHARS = 400  # Tavily's limit
PROVIDER_SECONDS = 20
REMEMBERED_FOR = timedelta(minutes=15)
HITS = TypeAdapter(list[Hit])


@dataclass
class Searched:
    hits: list[Hit]
    provider: str | None  # None for remembered results
    failures: list[str] = field(default_factory=list)  # what became of the other providers that were tried


class WebSearch:
    def __init__(self, providers: Sequence[Provider], database: Database, owner: str, seconds: float) -> None:
        self._providers = providers
        self._database = database
        self._owner = owner
        self._seconds = seconds

    async def search(self, query: str, filters: Filters, fresh: bool = False) -> Searched:
        query = one_line(query)[:MAX_QUERY_CHARS]
        if not query:
            raise BadInputError("The search query is empty.")
        key = hashlib.sha256(f"{query.casefold()}\n{filters.model_dump_json()}".encode()).hexdigest()
        recent = select(searches.c.hits).where(self._same(key), searches.c.searched_at > now() - REMEMBERED_FOR)
        if not fresh and (remembered := await asyncio.to_thread(self._database.values, recent)):
            return Searched(HITS.validate_python(remembered[0]), None)
        failures: list[str] = []
        empty_handed: list[str] = []
        for provider in self._providers:
            try:
                hits = _usable(await asyncio.wait_for(provider.search(query, filters), self._seconds), filters)
            except TimeoutError:
                failures.append(f"{provider.name} did not reply within {self._seconds:g} s.")
            except ServiceError as error:
                failures.append(str(error))
            else:
                if hits:
                    await asyncio.to_thread(self._remember, key, hits)
                    return Searched(hits, provider.name, failures)
                empty_handed.append(provider.name)
                failures.append(f"{provider.name} found nothing.")
        if empty_handed:
            return Searched([], " and ".join(empty_handed), failures)
        raise ServiceError(" ".join(["The web search failed.", *failures]))

    def _same(self, key: str) -> ColumnElement[bool]:
        return (searches.c.key == key) & (searches.c.owner == self._owner)

    def _remember(self, key: str, hits: list[Hit]) -> None:
        brief = HITS.dump_python([replace(hit, markdown=None) for hit in hits], mode="json")  # pages are stored apart
        with self._database.writing() as connection:
            connection.execute(
                delete(searches).where(self._same(key) | (searches.c.searched_at < now() - REMEMBERED_FOR))
            )
            connection.execute(insert(searches).values(key=key, owner=self._owner, hits=brief, searched_at=now()))


def _usable(hits: list[Hit], filters: Filters) -> list[Hit]:
    """One hit a page, at a web address, within the filters, which providers treat as hints."""
    by_page: dict[str, Hit] = {}
    for hit in hits:
        try:
            url = addresses.without_tracking(hit.url)
        except BadInputError:
            continue
        if filters.admits_site(url) and filters.admits_date(hit.published_at):
            tidy = replace(hit, url=url, title=one_line(hit.title), excerpt=clean(hit.excerpt))
            by_page.setdefault(addresses.page_key(url), tidy)
    return list(by_page.values())[:RESULTS]
