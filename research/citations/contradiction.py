"""Finds the sentence that denies a claim. It warns the reader and costs a retry, so in doubt it finds none."""

from research.citations.conflicts import Conflict, conflicts
from research.citations.reading import Line, Reading
from research.citations.support import NEAR_COPY
from research.citations.words import is_english, words
from research.models.entailment import entailment

SAME_STATEMENT = 0.85  # the share of a claim's words that the sentence must hold


def contradiction(reading: Reading, *, strict: bool = False) -> Line | None:
    """A contradiction needs the rules and the model to agree that one sentence says the same thing differently.

    The model alone calls any two facts about different subjects a contradiction. `strict` is for setting two
    sources against each other: both may be right about different people, parts or years.
    """
    for conflict in [found for found in conflicts(reading) if found.rest >= SAME_STATEMENT][:2]:
        if _decisive(reading, conflict, strict) and _denies(reading, conflict.line):
            return conflict.line
    # Where only plain words differ and no rule knows them, the model must be all but certain.
    held = reading.held_by(best := reading.ranked[:1])
    facts = {at for at, word in enumerate(reading.words) if word.weight and word.kind != "word"}
    if not strict and facts <= held and reading.share(held) >= NEAR_COPY and _denies(reading, best[0], 0.99):
        return best[0]
    return None


def _decisive(reading: Reading, conflict: Conflict, strict: bool) -> bool:
    held = reading.held_by([conflict.line]) | conflict.positions
    changed = min(conflict.positions, default=0)
    for at, word in enumerate(reading.words):
        # Another subject, another time, or another measure: "wide" beside the figure, where the passage has "long".
        qualifies = strict or word.kind != "word" or (conflict.kind == "figure" and abs(at - changed) <= 2)
        if word.weight and at not in held and qualifies:
            return False
    if conflict.kind == "borrowed" or (conflict.kind == "name" and changed < 2 and len(held - conflict.positions) < 3):
        return False  # "Lyon is in France" doesn't deny that Paris is
    if conflict.kind == "figure" and conflict.instead and conflict.instead.words[0].matches(reading.words[changed]):
        return False  # the passage gives the same figure, rounded
    return not strict or (conflict.kind != "name" and not _narrows(reading, conflict))


def _narrows(reading: Reading, conflict: Conflict) -> bool:
    """Whether the line speaks of a part, a case or a time that the claim doesn't: "the main span of the bridge"."""
    if not conflict.instead:
        return True
    line, place = conflict.line.words, min(conflict.instead.positions)
    clause = max((at for at in range(place) if line[at].kind == "pause"), default=0)
    known = {word.stem for word in (*reading.words, *words(reading.sources[conflict.line.source].title[:200]))}
    extra = [at for at, word in enumerate(line) if word.weight and word.stem not in known and at != place]
    return any(clause <= at < place or line[at].is_time for at in extra)


def _denies(reading: Reading, line: Line, certainty: float = 0.9) -> bool:
    [inference] = entailment.get().infer([(reading.premise([line]), reading.claim)])
    return inference.contradiction > certainty and is_english(line.text)
