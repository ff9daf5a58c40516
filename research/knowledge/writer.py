"""Writes sources and their passages to SQL. Each change is one transaction, so no source is ever half stored."""

import hashlib
import uuid
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from research.documents import Document
from research.errors import BadInputError
from research.knowledge import keywords
from research.knowledge.passages import Chunk, label, split
from research.knowledge.scope import Scope
from research.questions import tidy_tags
from research.results import Kind
from research.storage.database import Database
from research.storage.owners import Owner
from research.storage.tables import PUBLIC, contents, files, holdings, now, passage_words, passages, sources
from research.web.addresses import page_key
from research.web.characters import one_line

MAX_TITLE_CHARS = 300
MORE_THAN_THEIR_TEXT = (".sqlite", ".sqlite3", ".db", ".xlsx", ".xlsm", ".xls")  # tools read their full values

# Blanks a private source's text outside the knowledge base, in the transaction that deletes it.
EraseCopies = Callable[[Connection, str], None]


@dataclass(frozen=True)
class File:
    data: bytes
    digest: str
    name: str
    path: str | None  # where it lies on the user's computer, if that is known


@dataclass(frozen=True)
class Incoming:
    document: Document
    kind: Kind
    url: str | None = None
    public: bool = False
    tags: Sequence[str] = ()
    file: File | None = None
    replaces: str | None = None  # the id of a source that this is a new version of


@dataclass(frozen=True)
class Saved:
    source_id: str
    dropped_passages: Sequence[int] = ()  # for the vector index to forget


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def title_from(text: str) -> str:
    return one_line(text.lstrip("# \n")[:80])


class Writer:
    def __init__(self, database: Database, owner: Owner, erase_copies: EraseCopies) -> None:
        self._erase_copies = erase_copies
        self._database = database
        self._owner = owner.id
        self._require_room = owner.require_room

    def save(self, incoming: Incoming) -> Saved:
        """Store a source once. One whose text has changed keeps its id and tags, and gets new passages."""
        document, url = incoming.document, incoming.url
        if not (chunks := split(document)):
            raise BadInputError(f"{one_line(document.title) or 'The text'} is empty, so there is nothing to store.")
        title = one_line(document.title)[:MAX_TITLE_CHARS] or url or title_from(document.text)
        digest = digest_of(document.text.encode())
        # A file is the same under any name. Typed text may say little without its title.
        key = page_key(url) if url else f"{incoming.kind}:{digest}:{title if incoming.kind == 'text' else ''}"
        if incoming.file and incoming.file.name.lower().endswith(MORE_THAN_THEIR_TEXT):
            key += incoming.file.digest
        with self._database.writing() as connection:
            older = incoming.replaces or self._only_at(connection, incoming.file)
            twin = self._find(connection, sources.c.key == key)
            if incoming.replaces and not url and twin and twin.id != older:
                raise BadInputError(f"The same text is already stored, as “{twin.title}”.")
            known = twin or (self._find(connection, sources.c.id == older) if older else None)
            if known and not twin and known.owner == PUBLIC and not incoming.public:
                known = None  # a public page that now leads somewhere private must not take that text
            source_id = known.id if known else uuid.uuid4().hex
            row: dict[str, Any] = {"fetched_at": now(), "key": key, "url": url, "host": url and urlsplit(url).hostname}
            if changed := not known or known.key != key or known.digest != digest:
                row |= {"title": title, "name": keywords.name_of(title), "digest": digest, "kind": incoming.kind}
                row |= {name: getattr(document, name) for name in ("authors", "published_at", "warnings")}
                row["size"] = len(document.text.encode()) + len(incoming.file.data if incoming.file else b"")
                if known and url:  # a search engine's copy of a page has no byline
                    row |= {name: row[name] or getattr(known, name) for name in ("authors", "published_at")}
            if known:
                connection.execute(update(sources).where(sources.c.id == source_id).values(row))
            else:
                row["id"] = source_id
                connection.execute(insert(sources).values(**row, owner=PUBLIC if incoming.public else self._owner))
            self._hold(connection, source_id, incoming.tags)
            dropped = list(_replace_text(connection, source_id, title, incoming, chunks) if changed else ())
            if incoming.file:
                dropped += self._record_file(connection, source_id, incoming.file)
            if changed and not incoming.public:
                self._require_room(connection)
            return Saved(source_id, dropped)

    def hold(self, source_ids: Collection[str]) -> None:
        """Put public pages that this user's run has read into their list."""
        held = select(holdings.c.source_id).where(holdings.c.owner == self._owner, holdings.c.source_id == sources.c.id)
        new = select(sources.c.id).where(sources.c.id.in_(source_ids), sources.c.owner == PUBLIC, ~held.exists())
        if self._database.rows(new):
            with self._database.writing() as connection:
                for source_id in connection.scalars(new).all():
                    self._hold(connection, source_id, ())

    def add_copy(self, source_id: str, file: File) -> Saved:
        """Note that a file holds a source which is already stored."""
        with self._database.writing() as connection:
            return Saved(source_id, self._record_file(connection, source_id, file))

    def rename(self, source_id: str, title: str) -> None:
        title = one_line(title)[:MAX_TITLE_CHARS]
        headings = select(passages.c.id, passages.c.heading).where(passages.c.source_id == source_id)
        with self._database.writing() as connection:
            if connection.scalar(select(sources.c.owner).where(sources.c.id == source_id)) != self._owner:
                connection.execute(update(holdings).where(self._holding(source_id)).values(label=title))
                return  # a public page keeps its own title for everyone else
            named = {"title": title, "name": keywords.name_of(title)}
            connection.execute(update(sources).where(sources.c.id == source_id).values(named))
            for row in connection.execute(headings).all():
                words = keywords.searchable(label(title, row.heading))
                connection.execute(update(passage_words).where(passage_words.c.rowid == row.id).values(title=words))

    def set_tags(self, source_id: str, tags: Sequence[str]) -> None:
        with self._database.writing() as connection:
            connection.execute(update(holdings).where(self._holding(source_id)).values(tags=tidy_tags(tags)))

    def retag(self, source_ids: Sequence[str], add: Sequence[str] = (), remove: Sequence[str] = ()) -> None:
        with self._database.writing() as connection:
            for mine in map(self._holding, source_ids):
                tags = {*(connection.scalar(select(holdings.c.tags).where(mine)) or ()), *tidy_tags(add)}
                connection.execute(update(holdings).where(mine).values(tags=sorted(tags - {*tidy_tags(remove)})))

    def credit(self, source_id: str, authors: Sequence[str], published_at: date | None) -> None:
        """Add a byline. A date that is already known stays."""
        byline = {"authors": list(authors), "published_at": func.coalesce(sources.c.published_at, published_at)}
        with self._database.writing() as connection:
            connection.execute(update(sources).where(sources.c.id == source_id).values(byline))

    def delete(self, connection: Connection, source_id: str) -> Sequence[int]:
        """Return the ids of the passages that went with it."""
        connection.execute(delete(holdings).where(self._holding(source_id)))
        if connection.execute(select(holdings).where(holdings.c.source_id == source_id)).first():
            return ()
        dropped = _drop_passages(connection, source_id)
        if connection.scalar(delete(sources).where(sources.c.id == source_id).returning(sources.c.owner)) != PUBLIC:
            self._erase_copies(connection, source_id)
        return dropped

    def _find(self, connection: Connection, which: ColumnElement[bool]) -> Any:
        in_reach = select(sources).where(which, Scope().condition(self._owner))
        return connection.execute(in_reach.order_by(sources.c.owner == PUBLIC)).first()

    def _only_at(self, connection: Connection, file: File | None) -> str | None:
        """The source that this path held before, unless another file holds it too."""
        if not file or not file.path:
            return None
        before = select(files.c.source_id).where(files.c.owner == self._owner, files.c.place == file.path)
        holders = connection.scalars(select(files.c.source_id).where(files.c.source_id.in_(before))).all()
        return holders[0] if len(holders) == 1 else None

    def _record_file(self, connection: Connection, source_id: str, file: File) -> Sequence[int]:
        outdated = self._only_at(connection, file)
        place = {"owner": self._owner, "place": file.path or file.digest}
        connection.execute(delete(files).filter_by(**place))
        connection.execute(insert(files).values(**place, source_id=source_id, digest=file.digest))
        return self.delete(connection, outdated) if outdated and outdated != source_id else ()

    def _holding(self, source_id: str) -> ColumnElement[bool]:
        return (holdings.c.source_id == source_id) & (holdings.c.owner == self._owner)

    def _hold(self, connection: Connection, source_id: str, tags: Sequence[str]) -> None:
        held = connection.scalar(select(holdings.c.tags).where(self._holding(source_id)))
        if held is None:
            row = {"source_id": source_id, "owner": self._owner, "tags": tidy_tags(tags), "added_at": now()}
            connection.execute(insert(holdings).values(row))
        elif tags:
            connection.execute(update(holdings).where(self._holding(source_id)).values(tags=tidy_tags([*held, *tags])))


def _drop_passages(connection: Connection, source_id: str) -> Sequence[int]:
    return connection.scalars(delete(passages).where(passages.c.source_id == source_id).returning(passages.c.id)).all()


def _replace_text(
    connection: Connection, source_id: str, title: str, incoming: Incoming, chunks: list[Chunk]
) -> Sequence[int]:
    dropped = _drop_passages(connection, source_id)
    content = {"source_id": source_id, "text": incoming.document.text, "links": incoming.document.links}
    original = {"original": incoming.file.data, "filename": incoming.file.name} if incoming.file else {}
    connection.execute(delete(contents).where(contents.c.source_id == source_id))
    connection.execute(insert(contents), content | original)
    connection.execute(insert(passages), [{"source_id": source_id, "embedded": False, **vars(c)} for c in chunks])
    ids = connection.scalars(select(passages.c.id).where(passages.c.source_id == source_id).order_by(passages.c.id))
    words = [
        {"rowid": id_, "title": keywords.searchable(label(title, c.heading)), "text": keywords.searchable(c.text)}
        for id_, c in zip(ids.all(), chunks, strict=True)
    ]
    connection.execute(insert(passage_words), words)
    return dropped
