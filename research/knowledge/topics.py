"""Lays sources out in two dimensions by meaning, and names the groups that they fall into."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from research.knowledge.index import as_matrix
from research.knowledge.keywords import content_words
from research.models.loading import importing

MAPPED_SOURCES = 600
FEWEST_SOURCES = 4
MAX_TOPICS = 10


@dataclass(frozen=True)
class Dot:
    source_id: str
    title: str
    topic: str
    x: float
    y: float


def topic_map(openings: Sequence[Any]) -> list[Dot]:
    """`openings` are rows from `Catalogue.openings`."""
    if len(openings) < FEWEST_SOURCES:
        return []
    with importing:
        from sklearn.cluster import KMeans
        from sklearn.manifold import TSNE

    vectors = as_matrix([row.vector for row in openings])
    topics = min(MAX_TOPICS, round(math.sqrt(len(openings) / 2)) + 1)
    groups = KMeans(topics, n_init=3, random_state=0).fit_predict(vectors)
    places = TSNE(perplexity=min(30, len(openings) / 4), max_iter=400, random_state=0).fit_transform(vectors)
    words = [[w for w in content_words(f"{row.title} {row.text}") if w.isalpha() and len(w) > 1] for row in openings]
    names = {
        group: _name([w for w, g in zip(words, groups, strict=True) if g == group], words) for group in set(groups)
    }
    return [
        Dot(row.id, row.title, names[group], float(x), float(y))
        for row, group, (x, y) in zip(openings, groups, places, strict=True)
    ]


def _name(members: list[list[str]], everyone: list[list[str]]) -> str:
    """The words that most of a group's sources have, and few others."""
    inside, overall = (Counter(word for words in texts for word in words) for texts in (members, everyone))
    return ", ".join(sorted(inside, key=lambda word: -(inside[word] ** 2) / overall[word])[:3]) or "other"
