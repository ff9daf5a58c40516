"""Weighs the entailment model's opinion with word coverage, since either alone misjudges many claims."""

import math
from collections.abc import Iterable
from itertools import pairwise

from research.citations.conflicts import absent, conflicts
from research.citations.reading import Reading
from research.citations.sentences import OPENING_PRONOUN
from research.citations.words import Word, words
from research.models.entailment import Inference, entailment

# Shares of a claim's words that a passage or one of its sentences holds.
RELATED = 0.3
SAME_TOPIC = 0.7
NEAR_COPY = 0.8

CLAUSE_OPENERS = frozenset(
    {"and", "but", "which", "who", "because", "while", "when", "where", "although", "until", "after", "before"}
)

# A logistic regression, as printed by `python -m benchmarks.checker DATA_DIR --fit`. Above zero is support.
WEIGHTS = {
    "bias": -1.053,
    "entailment": 0.195,
    "contradiction": -0.132,
    "coverage": 2.004,
    "phrases": 0.94,
}


def weigh(reading: Reading) -> dict[str, float] | None:
    """The signs of support, or None where a rule forbids it."""
    if reading.overlap < RELATED or absent(reading) or any(found.rest >= SAME_TOPIC for found in conflicts(reading)):
        return None
    if _is_out_of_context(reading) or _borrows_a_subject(reading):
        return None
    [inference] = entailment.get().infer([(reading.premise(reading.chosen), reading.claim)])
    if inference.contradiction > 0.5 or inference.entailment < _entailment_needed(reading):
        return None
    return _signals(reading, inference)


def _is_out_of_context(reading: Reading) -> bool:
    """Whether the claim copies what its source only supposes or denies. Looser matches elsewhere don't redeem that."""
    if not reading.chosen:
        return True
    closest, asserted = (reading.share(reading.held_by(lines[:1])) for lines in (reading.ranked, reading.chosen))
    return closest >= NEAR_COPY and asserted < closest


def _borrows_a_subject(reading: Reading) -> bool:
    """Whether a sentence's "it" would be read as the subject of another passage, with no name to link the two."""
    used = {line.source for line in reading.chosen}
    if len({reading.sources[source].title for source in used}) < 2:
        return False

    titles = {source: _names(words(reading.sources[source].title[:200])) for source in used}
    names = {
        source: title.union(*(_names(line.words) for line in reading.lines if line.source == source))
        for source, title in titles.items()
    }

    def are_linked(source: int, other: int) -> bool:
        """Half a name, such as the Ada of Ada Lund and of Ada Berg, is chance unless the claim uses it too."""
        shared = names[source] & names[other]
        if len(shared) == 1 and shared < titles[source]:
            return any(word.stem in shared for word in reading.words)
        return bool(shared)

    leaning = {line.source for line in reading.chosen if OPENING_PRONOUN.match(line.text)}
    return any(not any(are_linked(source, other) for other in used - {source}) for source in leaning)


def _names(sentence: Iterable[Word]) -> set[str]:
    return {word.stem for word in sentence if word.kind == "name"}


def _entailment_needed(reading: Reading) -> float:
    """Where nearly every word is shared anyway, coverage says nothing of the one word that matters."""
    best = reading.held_by(reading.chosen[:1])
    facts = {at for at in reading.held - best if reading.words[at].kind != "word"}
    if reading.answer:
        return 0.5 if _answers(reading) else 1
    if _adds_a_clause(reading):
        return 0.5
    if reading.share(best | facts) < NEAR_COPY:
        return 0
    return 0.5 if facts else 0.05


def _adds_a_clause(reading: Reading) -> bool:
    """Whether some clause of the claim has several words, and the passages have none of them."""
    clauses: list[list[bool]] = [[]]
    for at, word in enumerate(reading.words):
        if word.kind == "pause" or word.text.lower() in CLAUSE_OPENERS:
            clauses.append([])
        elif word.weight:
            clauses[-1].append(at in reading.held)
    return any(len(clause) > 1 and not any(clause) for clause in clauses)


def _answers(reading: Reading) -> bool:
    """Whether a short answer stands in the sentence that fits the question best, or one nearly as good."""
    stems = {word.stem for word in words(reading.answer)}
    answer = {at for at in reading.held if reading.words[at].stem in stems}
    fits = [(reading.share(reading.held_by([line]) - answer), line) for line in reading.lines]
    best = max(fit for fit, _ in fits)
    close = [line for fit, line in fits if fit >= 0.8 * best]
    return bool(answer) and any(answer <= reading.held_by([line]) for line in close)


def _signals(reading: Reading, inference: Inference) -> dict[str, float]:
    phrases = _pairs(reading.words)
    shared = phrases & set().union(*(_pairs(line.words) for line in reading.asserted if line.holds))
    return {
        "bias": 1,
        "entailment": _log_odds(inference.entailment),
        "contradiction": _log_odds(inference.contradiction),
        "coverage": reading.share(reading.held_by(reading.chosen)),
        "phrases": len(shared) / max(len(phrases), 1),
    }


def support(values: dict[str, float]) -> float:
    return sum(WEIGHTS[name] * value for name, value in values.items())


def _pairs(sentence: Iterable[Word]) -> set[tuple[str, str]]:
    return set(pairwise(word.stem for word in sentence if word.weight))


def _log_odds(probability: float) -> float:
    return math.log((probability + 1e-4) / (1 - probability + 1e-4))
