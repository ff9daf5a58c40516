"""Groups a sentence's words into terms, and measures how alike the wording around two terms is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from research.citations.words import Word

REACH = 6  # words of context on each side
_SKIPPED = frozenset({"the", "a", "an", "do", "does", "did"})
_OPENS_AN_ASIDE = re.compile(r"an?|the|which|who|whose|also|or|known|born|[a-z]+(?:ly|ed)")
_GAP = Word("pause", "(", "(")


@dataclass(frozen=True)
class Term:
    """A word, or all the words of one name."""

    words: tuple[Word, ...]
    positions: frozenset[int]
    negated: bool = False
    after_comma: bool = False

    @property
    def kind(self) -> str:
        return self.words[0].kind

    def matches(self, other: "Term") -> bool:
        if len(self.words) == len(other.words) == 1:
            return self.words[0].matches(other.words[0])
        mine, theirs = ({word.stem for word in term.words} for term in (self, other))
        return mine <= theirs or theirs <= mine

    def shares(self, other: "Term") -> bool:
        return any(mine.stem == theirs.stem for mine in self.words for theirs in other.words)

    def rivals(self, other: "Term") -> bool:
        """Whether the two could fill the same blank."""
        mine, theirs = self.words[0].figure, other.words[0].figure
        if mine and theirs:
            return (mine.unit == "year") == (theirs.unit == "year") and not self.matches(other)
        if self.kind == "word":
            return self.words[0].contrasts(other.words[0])
        return {self.kind, other.kind} <= {"name", "date"} and not self.matches(other)


def terms_of(sentence: Sequence[Word]) -> list[Term]:
    terms: list[Term] = []
    negated = False
    for kind, run in groupby(enumerate(sentence), key=lambda pair: pair[1].kind):
        members = list(run)
        if kind == "negation":
            negated ^= len(members) % 2 == 1
        elif kind != "pause":
            for group in [members] if kind == "name" else [[one] for one in members if one[1].stem not in _SKIPPED]:
                term = Term(tuple(word for _, word in group), frozenset(position for position, _ in group))
                after_comma = sentence[group[0][0] - 1].text in (",", ";")
                terms.append(replace(term, negated=negated and kind != "function", after_comma=after_comma))
                negated = negated and kind == "function"
        else:
            negated = False
    return terms


def shortenings(sentence: Sequence[Word]) -> list[list[Word]]:
    """The sentence without its parentheses, and then without each aside between commas. Words keep their positions."""
    bare, opened = list(sentence), []
    for at, word in enumerate(sentence):
        if word.text == "(":
            opened.append(at)
        elif word.text == ")" and opened:
            start = opened.pop()
            bare[start : at + 1] = [_GAP] * (at + 1 - start)
    found = [bare] if bare != list(sentence) else []
    commas = [at for at, word in enumerate(bare) if word.text in (",", "—")]
    for start, end in pairwise(commas):
        if bare[start].text == bare[end].text == "—" or _OPENS_AN_ASIDE.fullmatch(bare[start + 1].text):
            found.append([*bare[:start], *[_GAP] * (end - start), *bare[end:]])
    return found


def shared_context(claim: Sequence[Term], index: int, terms: Sequence[Term], at: int) -> float:
    """How much unbroken wording surrounds both places."""
    score = 0.0
    for step in (-1, 1):
        for distance in range(1, REACH + 1):
            mine, theirs = index + step * distance, at + step * distance
            if not (0 <= mine < len(claim) and 0 <= theirs < len(terms) and claim[mine].matches(terms[theirs])):
                break
            if (
                claim[index].kind == "figure"
                and mine == index + 1
                and terms[theirs].after_comma > claim[mine].after_comma
            ):
                break  # in "Mass: 5, Moons: 2", five doesn't count moons
            score += 0.35 if claim[mine].kind == "function" else 1
    return score
