"""Begins, finds, labels and deletes conversations, and lists their runs."""

import re
import uuid
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, Select, String, and_, cast, delete, func, insert, select, true, update

from research.errors import NotFoundError
from research.questions import tidy_tags
from research.results import Status
from research.storage.database import Database
from research.storage.tables import LOCAL_USER, conversations, now, run_sources, runs
from research.web.characters import one_line

FIRST_TITLE_CHARS = 100
MAX_TITLE_CHARS = 200
MAX_SEARCH_WORDS = 20
QUESTION = runs.c.question["question"].as_string()


class Conversation(BaseModel):
    id: str
    title: str
    pinned: bool
    tags: list[str]
    updated_at: datetime


class Exchange(BaseModel):
    """A run in brief."""

    id: str
    conversation_id: str
    question: str
    answer: str
    status: Status | None  # None while it runs
    started_at: datetime


EXCHANGES = select(
    runs.c.id, runs.c.conversation_id, QUESTION.label("question"), runs.c.answer, runs.c.status, runs.c.started_at
)


def _holds(text: ColumnElement[Any], word: str) -> ColumnElement[bool]:
    return func.lower(text).contains(word, autoescape=True)


def _run_holds(word: str) -> ColumnElement[bool]:
    return _holds(QUESTION, word) | _holds(runs.c.answer, word)


def _words(query: str) -> list[str]:
    return one_line(query).lower().split()[:MAX_SEARCH_WORDS]


def begin_conversation(connection: Connection, conversation: str, owner: str, title: str) -> None:
    row = {"id": conversation, "owner": owner, "title": one_line(title)[:FIRST_TITLE_CHARS], "updated_at": now()}
    connection.execute(insert(conversations).values(**row, pinned=False, tags=[]))


class Conversations:
    def __init__(self, database: Database, owner: str) -> None:
        self._database = database
        self._owner = owner

    def id_for(self, name: str) -> str:
        """The id for a name that a caller chose. Two users may both call theirs "default"."""
        if self._owner == LOCAL_USER or re.fullmatch("[0-9a-f]{32}", name):
            return name
        return uuid.uuid5(uuid.UUID(self._owner), name).hex

    def open(self, conversation: str, title: str) -> bool:
        """Begin one with this id, unless the id is in use. Returns whether it did."""
        with self._database.writing() as connection:
            if is_new := not connection.scalar(select(conversations.c.id).where(conversations.c.id == conversation)):
                begin_conversation(connection, conversation, self._owner, title)
        return is_new

    def drop_if_empty(self, conversation: str) -> None:
        has_runs = select(runs.c.id).where(runs.c.conversation_id == conversation).exists()
        self._database.write(delete(conversations).filter_by(id=conversation, owner=self._owner).where(~has_runs))

    def get(self, conversation: str) -> Conversation:
        if rows := self._database.rows(select(conversations).filter_by(id=conversation, owner=self._owner)):
            return Conversation(**rows[0]._asdict())
        raise NotFoundError("There is no such conversation. It may have been deleted.")

    def find(self, query: str, limit: int, offset: int = 0) -> list[Conversation]:
        """Those that hold every word, in a title, tag, question or answer. Pinned ones first, then the newest."""
        found = select(conversations).where(conversations.c.owner == self._owner)
        for word in _words(query):
            in_a_run = conversations.c.id.in_(select(runs.c.conversation_id).where(_run_holds(word)))
            tags = cast(conversations.c.tags, String)
            found = found.where(_holds(conversations.c.title, word) | _holds(tags, word) | in_a_run)
        found = found.order_by(conversations.c.pinned.desc(), conversations.c.updated_at.desc())
        return [Conversation(**row._asdict()) for row in self._database.rows(found.limit(limit).offset(offset))]

    def change(
        self, conversation: str, title: str | None = None, pinned: bool | None = None, tags: Sequence[str] | None = None
    ) -> Conversation:
        old = self.get(conversation)
        values = {
            "title": one_line(title or "")[:MAX_TITLE_CHARS] or old.title,
            "pinned": old.pinned if pinned is None else pinned,
            "tags": tidy_tags(old.tags if tags is None else tags),
        }
        self._database.write(update(conversations).where(conversations.c.id == conversation).values(values))
        return self.get(conversation)

    def delete(self, conversation: str) -> None:
        """Its runs, traces, files, share links and memories go too. What it read stays in the knowledge base."""
        self.get(conversation)
        self._database.write(delete(conversations).where(conversations.c.id == conversation))
        self._database.scrub()

    def runs(self, query: str, limit: int, offset: int = 0) -> list[Exchange]:
        matching = EXCHANGES.where(and_(true(), *map(_run_holds, _words(query))))
        return self.exchanges(matching.limit(limit).offset(offset))

    def citing(self, source_id: str, limit: int) -> list[Exchange]:
        cited = EXCHANGES.join(run_sources).where(run_sources.c.source_id == source_id, run_sources.c.cited)
        return self.exchanges(cited.limit(limit))

    def exchanges(self, query: Select[Any]) -> list[Exchange]:
        own = query.where(runs.c.owner == self._owner).order_by(runs.c.started_at.desc())
        return [Exchange(**row._asdict()) for row in self._database.rows(own)]
