"""Which sources a search or a list may draw on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date

from sqlalchemy import ColumnElement, and_, func, literal, not_, or_, select

from research.questions import Filters
from research.storage.expressions import HasTag, day_of
from research.storage.tables import PUBLIC, holdings, sources


def _on_any(sites: Sequence[str]) -> ColumnElement[bool]:
    host = literal(".").concat(func.coalesce(sources.c.host, ""))
    return or_(*(host.endswith(f".{site}", autoescape=True) for site in sites))


@dataclass(frozen=True)
class Scope:
    filters: Filters = field(default_factory=Filters)
    source_ids: Collection[str] | None = None  # such as the pages that a search has just found
    read_between: tuple[date, date] | None = None

    def condition(self, owner: str) -> ColumnElement[bool]:
        filters, chosen = self.filters, self.source_ids is not None
        conditions: list[ColumnElement[bool]] = [sources.c.owner.in_([owner, PUBLIC])]
        if self.source_ids is not None:
            conditions.append(sources.c.id.in_(self.source_ids))
        if self.read_between:
            conditions.append(day_of(sources.c.fetched_at).between(*self.read_between))
        if filters.sites:
            conditions.append(_on_any(filters.sites))
        if filters.exclude_sites:
            conditions.append(not_(_on_any(filters.exclude_sites)))
        if filters.since or filters.until:
            dated = sources.c.published_at.between(filters.since or date.min, filters.until or date.max)
            # An undated page counts only where a search engine has vouched for its date.
            conditions.append(dated | sources.c.published_at.is_(None) if chosen else dated)
        if filters.kinds and not chosen:
            conditions.append(sources.c.kind.in_(filters.kinds))
        if filters.tags and not chosen:
            tagged = or_(*(HasTag(holdings.c.tags, tag) for tag in filters.tags))
            holders = select(holdings.c.source_id).where(holdings.c.owner == owner, tagged).correlate(None)
            conditions.append(sources.c.id.in_(holders))
        return and_(*conditions)
