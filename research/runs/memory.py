"""Recalls past exchanges across conversations. They are context for the model, never evidence."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import bindparam, delete, select, true, update

from research.knowledge.index import as_matrix, as_stored
from research.models.embedding import Embedder
from research.models.loading import Loader
from research.runs.conversations import EXCHANGES, Conversations, Exchange
from research.storage.database import Database
from research.storage.tables import memories, runs

RECALLED = 3
RELATED = 0.35  # cosine similarity
EMBED_BATCH = 200
REMEMBERED = EXCHANGES.join(memories)


class Memory:
    def __init__(self, database: Database, owner: str, embedder: Loader[Embedder]) -> None:
        self._database = database
        self._conversations = Conversations(database, owner)
        self._owner = owner
        self._embedder = embedder

    def newest(self, limit: int, offset: int = 0) -> list[Exchange]:
        return self._conversations.exchanges(REMEMBERED.limit(limit).offset(offset))

    def among(self, run_ids: Sequence[str]) -> list[Exchange]:
        return self._conversations.exchanges(REMEMBERED.where(runs.c.id.in_(run_ids)))

    def forget(self, run_id: str | None = None) -> None:
        """One exchange, or all. They stay in the history, and are no longer recalled."""
        own = select(runs.c.id).where(runs.c.owner == self._owner, runs.c.id == run_id if run_id else true())
        self._database.write(delete(memories).where(memories.c.run_id.in_(own)))

    def recall(self, question: str, conversation: str) -> list[Exchange]:
        self._embed_new()
        elsewhere = (runs.c.owner == self._owner) & (runs.c.conversation_id != conversation)
        rows = self._database.rows(select(memories).join(runs).where(elsewhere, memories.c.vector.is_not(None)))
        if not rows:
            return []
        likeness = as_matrix([row.vector for row in rows]) @ self._embedder.get().query(question)
        return self.among(
            [rows[index].run_id for index in np.argsort(-likeness)[:RECALLED] if likeness[index] >= RELATED]
        )

    def _embed_new(self) -> None:
        if new := self._conversations.exchanges(REMEMBERED.where(memories.c.vector.is_(None)).limit(EMBED_BATCH)):
            vectors = self._embedder.get().passages([f"{past.question}\n{past.answer}" for past in new])
            rows = [{"run": past.id, "vector": as_stored(vector)} for past, vector in zip(new, vectors, strict=True)]
            with self._database.writing() as connection:
                connection.execute(update(memories).where(memories.c.run_id == bindparam("run")), rows)
