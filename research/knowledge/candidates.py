"""The quick, wide stage of a search: passages by keyword, by meaning and by the title of their source."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from sqlalchemy import func, select

from research.knowledge import keywords
from research.knowledge.index import VectorIndex, as_matrix
from research.knowledge.passages import with_title
from research.knowledge.scope import Scope
from research.knowledge.word_search import by_keyword
from research.models.encoder import Floats
from research.questions import Filters
from research.results import Passage
from research.storage.database import Database
from research.storage.tables import passages, sources

WIDTH = 40
EMBED_ON_DEMAND = 24
FUSION_DAMPING = 30


@dataclass(frozen=True)
class Candidate:
    id: int | None  # None for a search engine's excerpt
    passage: Passage
    heading: str = ""

    @property
    def text(self) -> str:
        return with_title(self.passage.title, self.heading, self.passage.text)


def fuse(*rankings: Sequence[int]) -> list[int]:
    """Reciprocal rank fusion."""
    scores: dict[int, float] = {}
    for ranking in rankings:
        for rank, id_ in enumerate(ranking):
            scores[id_] = scores.get(id_, 0) + 1 / (FUSION_DAMPING + rank)
    return sorted(scores, key=lambda id_: -scores[id_])


class Candidates:
    def __init__(self, database: Database, index: VectorIndex, owner: str, scope: Scope) -> None:
        self._database = database
        self._index = index
        self._owner = owner
        self._scope = scope
        self._is_most = scope == Scope()
        self._ids = select(passages.c.id).join(sources).where(scope.condition(owner))

    def matching(self, query: str, count: int) -> list[Candidate]:
        words = keywords.content_words(query) or keywords.WORD.findall(query)
        width = max(WIDTH, count)
        by_word = by_keyword(self._database, self._ids, [words], width, self._is_most) if words else []
        return self.load(fuse(by_word, self._by_meaning(query, by_word, width))[:count])

    def joining(self, names: Sequence[str], words: Sequence[str], not_from: str | None, count: int) -> list[Candidate]:
        """Passages that hold one of the names and one of the words."""
        if not names or not words:
            return []
        elsewhere = self._ids.where(sources.c.id != not_from)
        return self.load(by_keyword(self._database, elsewhere, [names, words], count, self._is_most))

    def openings(self, names: Collection[str], count: int) -> list[Candidate]:
        """The first passage of the sources that have one of these names. Long names are the least often chance."""
        first = self._ids.with_only_columns(func.min(passages.c.id)).where(sources.c.name.in_(names))
        longest = first.group_by(sources.c.id).order_by(func.length(sources.c.name).desc())
        return self.load(self._database.values(longest.limit(count)))

    def spread(self, count: int) -> list[Candidate]:
        """Passages from all through each source, taking the sources in turn."""
        by_source: dict[str, list[int]] = {}
        for id_, source_id in self._database.rows(self._ids.add_columns(sources.c.id).order_by(passages.c.id)):
            by_source.setdefault(source_id, []).append(id_)
        # Each step halves the gaps (start, middle, quarters), so any first few are spread too.
        places = [int(f"{step:016b}"[::-1], 2) / 2**16 for step in range(2 * count)]
        picks = dict.fromkeys(ids[int(place * len(ids))] for place in places for ids in by_source.values())
        return self.load(list(picks)[:count])

    def everything(self) -> list[Candidate]:
        ids = self._database.values(self._ids.order_by(passages.c.id))
        return [candidate for start in range(0, len(ids), 5000) for candidate in self.load(ids[start : start + 5000])]

    def load(self, ids: Sequence[int]) -> list[Candidate]:
        about = (sources.c[name] for name in ("title", "kind", "url", "published_at", "fetched_at"))
        own = (passages.c[name] for name in ("source_id", "text", "location", "heading"))
        rows = self._database.rows(select(passages.c.id, *own, *about).join(sources).where(passages.c.id.in_(ids)))
        loaded = {row.id: Candidate(row.id, Passage(**row._asdict()), row.heading) for row in rows}
        return [loaded[id_] for id_ in ids if id_ in loaded]

    def _by_meaning(self, query: str, by_word: Sequence[int], width: int) -> list[int]:
        vector = self._index.embedder.query(query)
        # Of a page just read, only the likeliest passages are embedded now. The rest follow behind the answer.
        likeliest = passages.c.id.in_(by_word[:EMBED_ON_DEMAND])
        if self._scope.source_ids is not None:
            self._index.add_vectors(likeliest, EMBED_ON_DEMAND)
            if (spare := EMBED_ON_DEMAND - len(by_word)) > 0:
                self._index.add_vectors(sources.c.id.in_(self._scope.source_ids), spare)
            return self._exactly_nearest(vector)[:width]
        self._index.embed_some(likeliest, EMBED_ON_DEMAND)
        nearest = self._index.nearest(vector, self._owner, width if self._scope.filters == Filters() else 10 * width)
        admitted = set(self._database.values(self._ids.where(passages.c.id.in_(nearest))))
        return [id_ for id_ in nearest if id_ in admitted][:width]

    def _exactly_nearest(self, vector: Floats) -> list[int]:
        """Within a few sources, comparing with every vector beats a filtered Chroma query."""
        rows = self._database.rows(self._ids.add_columns(passages.c.vector).where(passages.c.vector.is_not(None)))
        order = np.argsort(-as_matrix([row.vector for row in rows]) @ vector) if rows else ()
        return [rows[index].id for index in order]
