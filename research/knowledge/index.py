"""Embeds passages, and keeps the vector index in step with SQL."""

import logging
import shutil
import threading
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sqlalchemy import ColumnElement, bindparam, func, select, true, update

from research.errors import ServiceError
from research.events import Progress, Report
from research.knowledge.passages import with_title
from research.models.embedding import Embedder
from research.models.encoder import Floats
from research.models.loading import importing
from research.storage.database import Database, set_fact
from research.storage.postgres import Lock
from research.storage.tables import INDEX_IS_STALE, LOCAL_USER, PUBLIC, memories, passages, sources

if TYPE_CHECKING:
    from research.knowledge.chroma import Chroma, Shelf

EMBED_BATCH = 100
REBUILD_BATCH = 2000
EMBEDDING_MODEL = "embedding_model"  # the name of a fact
log = logging.getLogger(__name__)


def as_stored(vector: Floats) -> bytes:
    return vector.astype(np.float16).tobytes()


def as_matrix(stored: Sequence[bytes]) -> Floats:
    return np.frombuffer(b"".join(stored), np.float16).astype(np.float32).reshape(len(stored), -1)


class VectorIndex:
    def __init__(self, database: Database, place: Path | str, embedder: Embedder) -> None:
        self.embedder = embedder
        self._database = database
        self._place = place
        self._chroma: Chroma | None = None
        self._using_chroma = threading.RLock()
        self._in_bulk = threading.Lock()  # so that two callers never embed the same backlog

    def open(self, model: str, report: Report, afresh: bool = False) -> None:
        """Rebuild whatever is missing, damaged or made by another model; with `afresh`, everything."""
        with self._in_bulk, self._using_chroma, self._database.alone(Lock.OPENING_INDEX):
            afresh |= self._database.fact(EMBEDDING_MODEL) != model
            self._open(model, report, afresh)
        if afresh:
            self.embed_all(true(), report, "Rebuilding the index")

    def _open(self, model: str, report: Report, afresh: bool) -> None:
        with importing:  # seconds of imports, kept off the start-up path
            from research.knowledge.chroma import Chroma, ChromaError
        # A damaged folder can crash the process as it opens. The marker tells the next start.
        marker = self._place.with_name("chroma-opening") if isinstance(self._place, Path) else None
        if afresh or (marker and marker.exists()) or self._database.fact(INDEX_IS_STALE):
            self._discard(Chroma)
            with self._database.writing() as connection:
                set_fact(connection, INDEX_IS_STALE, None)
                if afresh:
                    connection.execute(update(passages).values(embedded=False, vector=None))
                    connection.execute(update(memories).values(vector=None))
                    set_fact(connection, EMBEDDING_MODEL, model)
        if marker:
            marker.touch()
        try:
            self._reconcile(Chroma, report)
        except (ChromaError, ValueError) as error:
            log.warning("The vector index is damaged, so it is being rebuilt: %s", error)
            self._discard(Chroma)
            self._reconcile(Chroma, report)
        if marker:
            marker.unlink()

    def waiting(self, where: ColumnElement[bool]) -> int:
        return self._database.values(select(func.count()).where(passages.c.embedded.is_(False), where))[0]

    def embed_all(self, where: ColumnElement[bool], report: Report, label: str) -> None:
        total, done = self.waiting(where), 0
        # Asking first spares a wait for the lock.
        while self._waiting_rows(where, 1) and (count := self.embed_batch(where)):
            done += count
            report(
                Progress(text=f"{label}: {done:,} of {max(total, done):,} passages", fraction=done / max(total, done))
            )

    def embed_batch(self, where: ColumnElement[bool]) -> int:
        with self._in_bulk:
            return self.embed_some(where, EMBED_BATCH)

    def embed_some(self, where: ColumnElement[bool], limit: int) -> int:
        """Put passages that are waiting into the index, and return how many."""
        if not (rows := self._waiting_rows(where, limit)):
            return 0
        vectors = self._vectors(rows)
        with self._using_chroma:
            # Chroma first: after a crash in between, the passages are embedded again, and Chroma ignores known ids.
            self._shelve(rows, list(as_matrix(vectors)))
            self._store(rows, vectors, embedded=True)
        return len(rows)

    def add_vectors(self, where: ColumnElement[bool], limit: int) -> None:
        """For a search that reads the vectors from SQL, and needn't wait for Chroma to take them."""
        if rows := self._waiting_rows(where & passages.c.vector.is_(None), limit):
            self._store(rows, self._vectors(rows))

    def nearest(self, vector: Floats, owner: str, count: int) -> list[int]:
        """Among this owner's passages and the public ones."""
        with self._using_chroma:
            found = [pair for name in (owner, PUBLIC) for pair in self._shelf(name).nearest(vector, count)]
        return [id_ for _, id_ in sorted(found, reverse=True)[:count]]

    def remove(self, ids: Sequence[int], owner: str) -> None:
        with self._using_chroma:
            for name in (owner, PUBLIC):
                self._shelf(name).remove(ids)

    def close(self) -> None:
        with self._using_chroma:
            if self._chroma:
                self._chroma.close()
            self._chroma = None

    def _waiting_rows(self, where: ColumnElement[bool], limit: int) -> Sequence[Any]:
        own = (passages.c[name] for name in ("id", "heading", "text", "vector"))
        query = select(*own, sources.c.owner, sources.c.title).join(sources)
        return self._database.rows(query.where(passages.c.embedded.is_(False), where).limit(limit))

    def _vectors(self, rows: Sequence[Any]) -> list[bytes]:
        texts = [with_title(row.title, row.heading, row.text) for row in rows if not row.vector]
        new = iter(self.embedder.passages(texts) if texts else ())
        return [row.vector or as_stored(next(new)) for row in rows]

    def _store(self, rows: Sequence[Any], vectors: Sequence[bytes], **changes: bool) -> None:
        stored = [{"passage": row.id, "vector": vector, **changes} for row, vector in zip(rows, vectors, strict=True)]
        with self._database.writing() as connection:
            connection.execute(update(passages).where(passages.c.id == bindparam("passage")), stored)

    def _shelf(self, owner: str, report: Report = lambda _: None) -> "Shelf":
        if self._chroma is None:
            raise ServiceError("The knowledge base is closed.")
        shelf, is_new = self._chroma.shelf(owner)
        if is_new:  # a server may lose its data while this process runs
            self._refill(shelf, owner, report)
        return shelf

    def _shelve(self, rows: Sequence[Any], vectors: Sequence[Floats]) -> None:
        for owner in {row.owner for row in rows}:
            own = [index for index, row in enumerate(rows) if row.owner == owner]
            self._shelf(owner).add([rows[index].id for index in own], [vectors[index] for index in own])

    def _discard(self, open_chroma: "type[Chroma]") -> None:
        self.close()
        if isinstance(self._place, Path):
            shutil.rmtree(self._place, ignore_errors=True)
        else:
            with closing(open_chroma(self._place)) as chroma:
                chroma.empty()

    def _reconcile(self, open_chroma: "type[Chroma]", report: Report) -> None:
        self._chroma = open_chroma(self._place)
        counts = select(sources.c.owner, func.count()).join(passages).where(passages.c.embedded.is_(True))
        embedded = {LOCAL_USER: 0, PUBLIC: 0} | dict(self._database.rows(counts.group_by(sources.c.owner)))
        for owner, count in embedded.items():
            if count != (shelf := self._shelf(owner, report)).count():
                self._refill(shelf, owner, report)
        self.nearest(self.embedder.query("Does the index open?"), LOCAL_USER, 1)

    def _refill(self, shelf: "Shelf", owner: str, report: Report) -> None:
        present = shelf.ids()  # read first, so that what another replica adds meanwhile is not taken for a stray
        own = select(passages.c.id, passages.c.embedded).join(sources).where(sources.c.owner == owner)
        stored = dict(self._database.rows(own))
        shelf.remove(sorted(present - stored.keys()))
        missing = sorted(id_ for id_, embedded in stored.items() if embedded and id_ not in present)
        for start in range(0, len(missing), REBUILD_BATCH):
            report(Progress(text="Rebuilding the index", fraction=start / len(missing)))
            batch = passages.c.id.in_(missing[start : start + REBUILD_BATCH]) & passages.c.vector.is_not(None)
            if rows := self._database.rows(select(passages.c.id, passages.c.vector).where(batch)):
                shelf.add([row.id for row in rows], list(as_matrix([row.vector for row in rows])))
