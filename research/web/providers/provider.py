"""What a search provider is, and the filters as search engines take them."""

from dataclasses import dataclass
from datetime import date
from typing import Protocol

from research.questions import Filters

RESULTS = 8
SPANS = {"day": 1, "week": 7, "month": 30, "year": 365}


@dataclass(frozen=True)
class Hit:
    title: str
    url: str
    excerpt: str
    markdown: str | None = None  # the whole page, where the provider sends it
    published_at: date | None = None


class Provider(Protocol):
    name: str

    async def search(self, query: str, filters: Filters) -> list[Hit]:
        """Raise a ServiceError that names the provider."""

    async def close(self) -> None:
        """Only a provider with connections of its own has anything to do."""
        return


def with_sites(query: str, filters: Filters) -> str:
    included = " OR ".join(f"site:{site}" for site in filters.sites)
    return " ".join(filter(None, [query, included, *(f"-site:{site}" for site in filters.exclude_sites)]))


def recent_span(filters: Filters) -> str | None:
    """The shortest of "the past day, week, month or year" that covers the dates."""
    if not filters.since:
        return None
    age = (date.today() - filters.since).days  # noqa: DTZ011 - the user's own day
    return next((name for name, days in SPANS.items() if age <= days), None)
