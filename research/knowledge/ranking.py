"""The careful stage of a search. The knowledge base and the web tools both rank with this.

Scores are the cross-encoder's log odds, with the adjustments below in the same unit.
"""

import math
from collections.abc import Iterable, Sequence

from research.knowledge import keywords
from research.knowledge.candidates import Candidate, Candidates
from research.models.reranker import Reranker
from research.results import Passage

RERANKED = 16
RANK_WEIGHT = 2.0  # for each halving of the rank that keywords and vectors gave
NAMED_BONUS = 3.0  # for a source that the query names, and twice that for a name of several words
HOP_FROM = 2
HOP_WIDTH = 3
HOP_PENALTY = 2.0
UNRELATED = -9.0
GLANCED_AT = 4
HOPELESS = -10.5

# Bounds on the best passage's relevance, from 0 to 1.
FLOOR = 0.007  # below it, a search returns nothing
FAINT = 0.0002  # the floor within sources that the user chose
RELEVANT = 0.5

NEGATIONS = frozenset({"no", "not", "never", "t", "without", "cannot", "nor", "except"})


def rank(
    query: str, candidates: Candidates, reranker: Reranker, count: int, excerpts: Sequence[Passage], floor: float
) -> list[Passage]:
    logits: dict[Candidate, float] = {}

    def judge(pool: Iterable[Candidate]) -> None:
        new = [candidate for candidate in dict.fromkeys(pool) if candidate not in logits]
        logits.update(zip(new, reranker.logits(query, [candidate.text for candidate in new]), strict=True))

    depth = max(RERANKED, count)
    matches = _distinct(candidates.matching(query, 2 * depth))[:depth]
    named = candidates.openings(keywords.mentions(query), 5)
    places = {candidate: place for place, candidate in enumerate(matches)}
    places |= {Candidate(None, excerpt): RERANKED // 4 for excerpt in excerpts}
    judge([*matches[:GLANCED_AT], *named])
    if floor >= FLOOR and not excerpts and max(logits.values(), default=HOPELESS) <= HOPELESS:
        return []  # most new questions are on nothing that is stored, and shouldn't wait for the rest to be judged
    judge(places)
    best = max(logits.values(), default=-math.inf)
    if _probability(best) < floor or not logits:
        return []

    scores = {
        candidate: logit
        - RANK_WEIGHT * math.log2(2 + places.get(candidate, depth))
        + NAMED_BONUS * (candidate in named) * min(2, len(keywords.name_of(candidate.passage.title).split()))
        for candidate, logit in logits.items()
        if logit >= min(UNRELATED, best) or candidate in named
    }
    for parent, parent_score in sorted(scores.items(), key=lambda pair: -pair[1])[:HOP_FROM]:
        by_title, by_name = _second_hop(query, parent, candidates)
        judge([*by_title, *by_name])
        # The query alone can't tell that such a passage matters, so it shares the score of the one that led to it.
        for place, child in [*((0, child) for child in by_title), *enumerate(by_name)]:
            shared = (parent_score + logits[child]) / 2 - HOP_PENALTY - place
            scores[child] = max(shared, scores.get(child, -math.inf))

    ranked = _distinct(sorted(scores, key=lambda candidate: -scores[candidate]))[:count]
    shift = best - scores[ranked[0]]  # the first score says how well anything found answers the query
    return [c.passage.model_copy(update={"score": round(_probability(scores[c] + shift), 4)}) for c in ranked]


def _probability(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def _second_hop(query: str, parent: Candidate, candidates: Candidates) -> tuple[list[Candidate], list[Candidate]]:
    """Sources whose title the passage names, and passages that join one of its names to the rest of the query."""
    passage = parent.passage
    titled = candidates.openings(keywords.mentions(passage.text) - {keywords.name_of(passage.title)}, HOP_WIDTH + 1)
    asked, covered = keywords.content_words(query), set(keywords.content_words(parent.text))
    names = keywords.names(f"{passage.title}. {passage.text}")
    new_names = [name for name in names if not set(keywords.content_words(name)) <= set(asked)]
    missing = [word for word in asked if word not in covered]
    return titled, candidates.joining(new_names[:12], missing, passage.source_id, HOP_WIDTH)


def _distinct(ranked: Sequence[Candidate]) -> list[Candidate]:
    kept: dict[Candidate, set[str]] = {}
    for candidate in ranked:
        words = set(keywords.WORD.findall(keywords.searchable(candidate.passage.text.lower())))
        if not any(_say_the_same(words, other) for other in kept.values()):
            kept[candidate] = words
    return list(kept)


def _say_the_same(a: set[str], b: set[str]) -> bool:
    """One may add a few plain words. Where a word is swapped for another, they may disagree, so both are kept."""
    extra = a ^ b
    is_plain = all(word.isalpha() for word in extra) and not extra & NEGATIONS
    return (a <= b or b <= a) and len(extra) <= 0.15 * len(a | b) and is_plain
