"""Reads the sources that one user holds."""

from collections import Counter
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, func, select

from research.errors import NotFoundError
from research.knowledge.scope import Scope
from research.results import Kind, Source, SourceWithText
from research.storage.database import Database
from research.storage.expressions import day_of
from research.storage.tables import PUBLIC, contents, files, holdings, passages, sources
from research.web.addresses import page_key

EVERYTHING = Scope()
TITLE = func.coalesce(holdings.c.label, sources.c.title)


class Catalogue:
    def __init__(self, database: Database, owner: str) -> None:
        self._database = database
        self._owner = owner

    def get(self, source_id: str) -> Source:
        if found := self.find(source_id):
            return found
        raise NotFoundError("There is no such source. It may have been deleted.")

    def at(self, url: str) -> Source | None:
        return next(iter(self._load(sources.c.key == page_key(url))), None)

    def public_at(self, url: str, fresh_after: datetime) -> str | None:
        """The id of a fresh copy that anyone's search stored."""
        copy = (sources.c.key == page_key(url)) & (sources.c.owner == PUBLIC) & (sources.c.fetched_at >= fresh_after)
        return self._database.value(select(sources.c.id).where(copy))

    def find(self, source_id: str) -> Source | None:
        return next(iter(self._load(sources.c.id == source_id)), None)

    def called(self, name: str) -> list[Source]:
        """By id, address or title."""
        return self._load((sources.c.id == name) | (sources.c.url == name) | (func.lower(TITLE) == name.lower()))

    def from_file(self, digest: str) -> str | None:
        known = select(files.c.source_id).where(files.c.digest == digest, files.c.owner == self._owner)
        return self._database.value(known)

    def with_text(self, source_id: str) -> SourceWithText:
        return SourceWithText(**dict(self.get(source_id)), text=self._content(source_id, contents.c.text) or "")

    def links(self, source_id: str) -> list[str]:
        return self._content(source_id, contents.c.links) or []

    def original(self, source_id: str) -> bytes | None:
        return self._content(self.get(source_id).id, contents.c.original)

    def filename(self, source_id: str) -> str:
        return self._content(source_id, contents.c.filename) or self.get(source_id).title

    def passages(self, source_id: str, limit: int, offset: int) -> list[tuple[str | None, str]]:
        """Each passage's location and text, in order."""
        own = select(passages.c.location, passages.c.text).where(passages.c.source_id == source_id)
        return list(self._database.rows(own.order_by(passages.c.id).limit(limit).offset(offset)))

    def newest(self, limit: int, offset: int = 0, scope: Scope = EVERYTHING) -> list[Source]:
        ids = self._database.values(self._newest_ids(scope).limit(limit).offset(offset))
        return self._load(sources.c.id.in_(ids))

    def ids(self, scope: Scope) -> list[str]:
        return self._database.values(self._newest_ids(scope))

    def count(self, scope: Scope = EVERYTHING) -> int:
        if scope == EVERYTHING:
            return self._database.values(select(func.count()).where(holdings.c.owner == self._owner))[0]
        return self._database.values(self._selected(scope, func.count()))[0]

    def is_empty(self) -> bool:
        return not self._database.rows(select(sources.c.id).where(Scope().condition(self._owner)).limit(1))

    def tags(self) -> list[str]:
        tagged = select(holdings.c.tags).where(
            holdings.c.owner == self._owner, func.json_array_length(holdings.c.tags) > 0
        )
        return [tag for tag, _ in Counter(tag for tags in self._database.values(tagged) for tag in tags).most_common()]

    def growth(self) -> list[tuple[date, Kind, int]]:
        """How many sources of each kind were added on each day."""
        day = day_of(holdings.c.added_at)
        added = self._selected(EVERYTHING, day, sources.c.kind, func.count())
        return list(self._database.rows(added.group_by(day, sources.c.kind).order_by(day)))

    def openings(self, limit: int, scope: Scope) -> list[Any]:
        """The newest sources' id and title, with their first passage's text and vector."""
        ids = self._database.values(self._newest_ids(scope).limit(limit))
        first = select(func.min(passages.c.id)).where(passages.c.source_id.in_(ids)).group_by(passages.c.source_id)
        columns = self._selected(EVERYTHING, sources.c.id, TITLE.label("title"), passages.c.text, passages.c.vector)
        wanted = passages.c.id.in_(self._database.values(first)) & passages.c.vector.is_not(None)
        return list(self._database.rows(columns.join(passages, passages.c.source_id == sources.c.id).where(wanted)))

    def _selected(self, scope: Scope, *columns: Any) -> Select[Any]:
        held = select(*columns).select_from(sources.join(holdings)).where(holdings.c.owner == self._owner)
        return held.where(scope.condition(self._owner))

    def _newest_ids(self, scope: Scope) -> Select[Any]:
        return self._selected(scope, sources.c.id).order_by(sources.c.fetched_at.desc())

    def _load(self, which: ColumnElement[bool]) -> list[Source]:
        count = select(func.count()).where(passages.c.source_id == sources.c.id).scalar_subquery().label("passages")
        own = (TITLE.label("title"), holdings.c.tags, (sources.c.owner == PUBLIC).label("public"))
        shared = (column for column in sources.c if column.name != "title")
        rows = self._database.rows(self._selected(EVERYTHING, *shared, *own, count).where(which))
        return sorted((Source(**row._asdict()) for row in rows), key=lambda source: source.fetched_at, reverse=True)

    def _content(self, source_id: str, column: ColumnElement[Any]) -> Any:
        return self._database.value(select(column).where(contents.c.source_id == source_id))
