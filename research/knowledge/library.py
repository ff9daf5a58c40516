"""What all users' knowledge bases share: the database, the vector index, the models, and the work behind them."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from sqlalchemy import true

from research.errors import ServiceError
from research.events import Report
from research.knowledge.chores import Chore, Chores
from research.knowledge.index import VectorIndex
from research.knowledge.writer import EraseCopies, Saved
from research.models.embedding import embedder
from research.models.loading import Loader
from research.models.reranker import reranker
from research.storage.database import Database

GATHER_SECONDS = 0.5  # so that many small sources are embedded in a few batches
RETRY_SECONDS = 15  # after the database or the Chroma server failed
log = logging.getLogger(__name__)


class Library:
    def __init__(self, database: Database, chroma: Path | str, embedding_model: str, erase_copies: EraseCopies) -> None:
        """`chroma` is a folder, or a server's address."""
        self.database = database
        self.erase_copies = erase_copies
        self.chores = Chores()
        self.embedder = embedder(embedding_model)
        self.index = Loader("the knowledge base", self._open_index)
        self.loaders = (self.embedder, reranker, self.index)
        self._chroma = chroma
        self._embedding_model = embedding_model

    def reindex(self, report: Report) -> None:
        self.index.get().open(self._embedding_model, report, afresh=True)

    def index_later(self, saved: Saved, owner: str) -> str:
        self.forget_later(saved.dropped_passages, owner)
        self.chores.add(self._embed_backlog, after_seconds=GATHER_SECONDS)
        return saved.source_id

    def forget_later(self, passage_ids: Sequence[int], owner: str) -> None:
        if passage_ids:
            self.chores.add(partial(self._forget, passage_ids, owner))

    def close(self) -> None:
        self.chores.close()
        if self.index.ready:
            self.index.get().close()

    def _open_index(self, report: Report) -> VectorIndex:
        index = VectorIndex(self.database, self._chroma, self.embedder.get())
        index.open(self._embedding_model, report)
        self.chores.add(self._embed_backlog)
        return index

    def _embed_backlog(self) -> None:
        with self._until_it_works(self._embed_backlog):
            if self.index.get().embed_batch(true()):  # one batch a turn, so that a question never waits long
                self.chores.add(self._embed_backlog)

    def _forget(self, passage_ids: Sequence[int], owner: str) -> None:
        with self._until_it_works(partial(self._forget, passage_ids, owner)):
            self.index.get().remove(passage_ids, owner)

    @contextmanager
    def _until_it_works(self, chore: Chore) -> Iterator[None]:
        try:
            yield
        except ServiceError as error:
            log.warning("Indexing waits: %s", error)
            self.chores.add(chore, RETRY_SECONDS)
