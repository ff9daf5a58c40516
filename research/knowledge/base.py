"""One user's knowledge base: what goes in, and what comes out."""

from collections.abc import Sequence
from pathlib import PureWindowsPath

from sqlalchemy import delete, true

from research.documents import Document, Section
from research.errors import BadInputError
from research.events import Progress, Report, unreported
from research.knowledge.candidates import Candidates
from research.knowledge.catalogue import Catalogue
from research.knowledge.library import Library
from research.knowledge.ranking import FLOOR, rank
from research.knowledge.readers import read_document
from research.knowledge.scope import Scope
from research.knowledge.writer import File, Incoming, Writer, digest_of, title_from
from research.models.reranker import reranker
from research.questions import MAX_QUESTION_CHARS
from research.results import Kind, Passage
from research.storage.owners import Owner
from research.storage.tables import passages, searches
from research.web.characters import clean

MAX_TEXT_CHARS = 20_000_000


class KnowledgeBase:
    def __init__(self, library: Library, owner: Owner) -> None:
        self.sources = Catalogue(library.database, owner.id)
        self.writer = Writer(library.database, owner, library.erase_copies)
        self.chores = library.chores
        self.embedder = library.embedder
        self._library = library
        self._database = library.database
        self._owner = owner.id

    def add(self, incoming: Incoming) -> str:
        """Store a source. Keywords find it at once, and its vectors follow in the background."""
        return self._library.index_later(self.writer.save(incoming), self._owner)

    def add_text(
        self, title: str, text: str, kind: Kind = "text", tags: Sequence[str] = (), replaces: str | None = None
    ) -> str:
        if len(text) > MAX_TEXT_CHARS:
            raise BadInputError(f"The text is longer than the limit of {MAX_TEXT_CHARS:,} characters. Split it.")
        if replaces:
            old = self.sources.with_text(replaces)
            if not old.is_editable:
                raise BadInputError("Only a note can be edited. A page or a file keeps the words of its author.")
            if title == old.title == title_from(old.text):  # it would go on saying the old text
                title = ""
            if text == old.text:  # a new title doesn't make the model's words the user's
                kind = old.kind
        return self.add(Incoming(Document(title, (Section(clean(text)),)), kind, tags=tags, replaces=replaces))

    def add_file(
        self, name: str, data: bytes, path: str | None = None, report: Report = unreported
    ) -> tuple[str, bool]:
        """Return the source's id, and whether the file had to be read. It replaces an older file at `path`."""
        name = PureWindowsPath(clean(name)).name  # splits at both kinds of slash
        file = File(data, digest_of(data), name, path and clean(path))
        if known := self.sources.from_file(file.digest):
            return self._library.index_later(self.writer.add_copy(known, file), self._owner), False
        document = read_document(data, name, report=report)
        return self.add(Incoming(document, "file", file=file)), True

    def finish_indexing(self, source_id: str | None = None, report: Report = unreported) -> None:
        """Embed one source's passages, or all that are waiting. Questions go first."""

        def between_batches(progress: Progress) -> None:
            report(progress)
            if progress.fraction != 1:
                self.chores.give_way()

        which = passages.c.source_id == source_id if source_id else true()
        self._library.index.get().embed_all(which, between_batches, "Indexing")

    def search(
        self, query: str, count: int, scope: Scope, excerpts: Sequence[Passage] = (), floor: float = FLOOR
    ) -> list[Passage]:
        """The best passages, or none where nothing is relevant. `excerpts` compete without being stored."""
        query = clean(query).strip()
        if not query or len(query) > MAX_QUESTION_CHARS:
            raise BadInputError(f"A search needs a query of 1 to {MAX_QUESTION_CHARS:,} characters.")
        return rank(query, self._candidates(scope), reranker.get(), count, excerpts, floor)

    def sample(self, source_ids: Sequence[str], count: int) -> list[Passage]:
        """Passages from all through these sources."""
        return [candidate.passage for candidate in self._candidates(Scope(source_ids=source_ids)).spread(count)]

    def whole(self, source_id: str) -> list[Passage]:
        return [candidate.passage for candidate in self._candidates(Scope(source_ids=[source_id])).everything()]

    def delete(self, source_ids: Sequence[str]) -> None:
        doomed = [self.sources.get(source_id) for source_id in source_ids]
        dropped: list[int] = []
        with self._database.writing() as connection:
            connection.execute(delete(searches).where(searches.c.owner == self._owner))  # they hold excerpts
            for source in doomed:
                dropped += self.writer.delete(connection, source.id)
        self._database.scrub()
        self._library.forget_later(dropped, self._owner)

    def _candidates(self, scope: Scope) -> Candidates:
        return Candidates(self._database, self._library.index.get(), self._owner, scope)
