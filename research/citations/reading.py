"""Finds the few sentences of some passages that bear on a claim."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from research.citations.frames import unasserted
from research.citations.lines import pieces
from research.citations.words import Word, words

LONGEST_CLAIM = 1000  # characters; the model could not read more, and a passage too


class Source(NamedTuple):
    text: str
    title: str = ""


@dataclass(frozen=True)
class Line:
    """A sentence of a passage."""

    source: int
    index: int
    text: str
    meaning: str
    words: tuple[Word, ...]
    holds: frozenset[int]  # positions of the claim's words that it has


def _abbreviated(short: Sequence[Word], long: Sequence[Word], spelled_out: bool = False) -> set[str]:
    """The stems of the acronyms in `short` that `long` spells out, or of the words that spell them."""
    acronyms = [word for word in short if len(word.text) > 1 and word.text.isupper()]
    content = [word for word in long if word.weight or word.text.istitle()] if acronyms else []
    initials = "".join(word.text[0] if word.text[0].isascii() else " " for word in content).upper()
    stems = set()
    for acronym in acronyms:
        start = initials.find(acronym.text)
        spelling = content[start : start + len(acronym.text)] if start >= 0 else []
        if len(spelling) > 2 or (spelling and all(word.kind == "name" for word in spelling)):  # two can be chance
            stems |= {word.stem for word in spelling} if spelled_out else {acronym.stem}
    return stems


def _has_kin(name: str, others: Iterable[str]) -> bool:
    """Whether one of the others is this name's noun or adjective, as Kenya is to Kenyan."""
    for other in others:
        if other[:4] == name[:4]:
            noun, adjective = sorted((name, other), key=len)
            if any(adjective in (noun + ending, noun[:-1] + ending) for ending in ("n", "an", "ian", "ese")):
                return len(noun) > 4
    return False


class Reading:
    """A claim laid beside its sources. It costs no model call.

    Where the claim was built from a question, `answer` is the part that the model wrote.
    """

    def __init__(self, claim: str, sources: Sequence[Source], answer: str = "") -> None:
        self.claim, self.sources, self.answer = claim, sources, answer
        self.words = words(claim[:LONGEST_CLAIM])
        self.lines = [
            Line(number, index, source.text[start:end], meaning, words(meaning), self.held_in(meaning))
            for number, source in enumerate(sources)
            for index, (start, end, meaning) in enumerate(pieces(source.text))
        ]
        self.titled = [self.held_in(source.title[:200]) for source in sources]

    def held_in(self, text: str) -> frozenset[int]:
        """The positions of the claim's words that the text has."""
        others = words(text)
        stems = {word.stem for word in others}
        stems |= _abbreviated(self.words, others) | _abbreviated(others, self.words, spelled_out=True)
        names = [word.text for word in others if word.kind == "name"]
        stems |= {word.stem for word in self.words if word.kind == "name" and _has_kin(word.text, names)}
        numbers = [word for word in others if word.figure]
        return frozenset(
            position
            for position, word in enumerate(self.words)
            if word.weight and (any(map(word.matches, numbers)) if word.figure else word.stem in stems)
        )

    def share(self, positions: Iterable[int]) -> float:
        """How much of what the claim says lies in the words at these positions."""
        return sum(self.words[position].weight for position in positions) / self._weight

    @cached_property
    def _weight(self) -> float:
        return sum(word.weight for word in self.words) or 1

    def held_by(self, lines: Iterable[Line]) -> frozenset[int]:
        return frozenset().union(*(line.holds | self.titled[line.source] for line in lines))

    @cached_property
    def held(self) -> frozenset[int]:
        return self.held_by(self.lines)

    @property
    def overlap(self) -> float:
        return self.share(self.held)

    @property
    def fit(self) -> float:
        """Ranks passages: words count double where they come together in one sentence."""
        return self.overlap + self.share(self.held_by(self.ranked[:1]))

    @cached_property
    def ranked(self) -> list[Line]:
        def fit(line: Line) -> float:
            # The title's words say what the passage is about, so they do little to choose among its sentences.
            own = self.share(line.holds - self.titled[line.source])
            return own + 0.3 * self.share(self.titled[line.source] & line.holds) - len(line.words) / 2000

        return sorted(self.lines, key=fit, reverse=True)

    @cached_property
    def asserted(self) -> list[Line]:
        """The ranked sentences, less those that hold the claim's words only after an "if" or an "it is false that"."""
        return [line for line in self.ranked if not self._only_mentions(line)]

    def _only_mentions(self, line: Line) -> bool:
        own = line.holds - self.titled[line.source]
        return bool(own) and any(own <= self.held_in(part) for part in unasserted(line.meaning, self.claim))

    @cached_property
    def chosen(self) -> list[Line]:
        """The best sentence, then up to two that add most to it."""
        chosen = self.asserted[:1]
        while 0 < len(chosen) < 3:
            held = self.held_by(chosen)
            gains = [(self.share(self.held_by([line]) - held), line) for line in self.asserted]
            gain, line = max(gains, key=lambda pair: pair[0] * (1.3 if self._adjacent(pair[1], chosen) else 1))
            if gain < 0.03:
                break
            chosen.append(line)
        return chosen

    @staticmethod
    def _adjacent(line: Line, others: Sequence[Line]) -> bool:
        return any(line.source == other.source and abs(line.index - other.index) == 1 for other in others)

    def quote(self) -> str:
        """The best sentence, with its neighbours where they were chosen too."""
        best = self.chosen[0]
        run = sorted([best, *(line for line in self.chosen if self._adjacent(line, [best]))], key=lambda x: x.index)
        text = self.sources[best.source].text
        return text[pieces(text)[run[0].index].start : pieces(text)[run[-1].index].end]

    def premise(self, lines: Sequence[Line]) -> str:
        """The sentences in their own order, under their titles."""
        parts, previous = [], None
        for line in sorted(lines, key=lambda line: (line.source, line.index)):
            title = self.sources[line.source].title[:200]
            if line.source != previous and self.titled[line.source] - line.holds:
                parts.append(f"{title}:")
            parts.append(line.meaning if line.meaning[-1:] in '.!?"”' else f"{line.meaning}.")
            previous = line.source
        return " ".join(parts)
