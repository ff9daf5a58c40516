"""Checks that a sentence gives each value to its own row and column, and words their order rightly."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from research.citations.figures import FIGURE, Figure, figure
from research.citations.result_cells import COLUMNS, YEAR, YEARS, Cell

_BY = re.compile(r"(?i)\bby (?:[a-z]+ ){0,2}$")
_LABEL_FOLLOWS = re.compile(r"(?i)(?: [^\s,;]+)? (?:in|for|at|during) (?:the )?| ?\(")
_VALUE_FOLLOWS = re.compile(r"(?i):? (?:(?:was|is|were|are|of|=) )?")
_TRENDS: dict[str, Callable[[float, float], bool]] = {
    r"rose|rise[sn]?|gr[eo]wn?|increased?|climbed|(?:went|was|is|,) ?up(?! to)": lambda old, new: new > old,
    r"f[ae]ll(?:en)?|drop(?:ped)?|decreased?|declined?|shr[au]nk|(?:went|was|is|,) ?down": lambda old, new: new < old,
    r"(?<!than )doubled": lambda old, new: 1.8 * old <= new <= 2.2 * old,
    r"more than doubled": lambda old, new: new > 2 * old,
    r"(?<!than )tripled": lambda old, new: 2.7 * old <= new <= 3.3 * old,
    r"more than tripled": lambda old, new: new > 3 * old,
    r"(?<!than )halved": lambda old, new: 0.45 * old <= new <= 0.55 * old,
    r"more than halved": lambda old, new: new < 0.5 * old,
}
_HIGHEST = re.compile(r"(?i)(?<!second[ -])(?<!third[ -])\b(?:highest|largest|biggest|greatest|peak(?:ed)?|the most)\b")
_LOWEST = re.compile(r"(?i)(?<!second[ -])(?<!third[ -])\b(?:lowest|smallest|fewest|the least)\b")
_DENIAL = re.compile(r"(?i)\b(?:not|never|neither)\b|n't\b")


class Mention(NamedTuple):
    start: int
    end: int
    label: str


class Value(NamedTuple):
    start: int
    end: int
    holders: list[Cell]


class Pairing:
    """`reports` says whether a stated number is a fair way to give one of a cell's."""

    def __init__(self, claim: str, cells: Sequence[Cell], reports: Callable[[Figure, list[Figure]], bool]) -> None:
        self._claim, self._cells = claim, [cell for cell in cells if cell.numbers]
        self._mentions: dict[str, list[Mention]] = {}
        rest = self._without_labels(reports)
        found = ((match, figure(match)) for match in re.finditer(FIGURE, rest))
        held = (Value(*at.span(), [one for one in cells if reports(number, one.numbers)]) for at, number in found)
        self.values = [value for value in held if value.holders]

    def _without_labels(self, reports: Callable[[Figure, list[Figure]], bool]) -> str:
        rest = self._claim
        labels = {(kind, label) for cell in self._cells for kind, label in cell.labels.items()}
        kinds: dict[str, list[str]] = {}
        for kind, label in sorted(labels):
            if kind != YEARS and re.search(r"[^\d.,-]|\d-", label):
                kinds.setdefault(label, []).append(kind)
        for label in sorted(kinds, key=len, reverse=True):
            for match in label_pattern(label).finditer(rest):
                rest = self._noted(rest, match, label, kinds[label])
        for match in YEAR.finditer(rest):
            amount = Figure(int(match[0]), 1, "", "")
            if (YEARS, match[0]) in labels or not any(reports(amount, cell.numbers) for cell in self._cells):
                rest = self._noted(rest, match, match[0], [YEARS])
        return rest

    def _noted(self, text: str, match: re.Match[str], label: str, kinds: list[str]) -> str:
        for kind in kinds:
            self._mentions[kind] = sorted([*self._mentions.get(kind, []), Mention(*match.span(), label)])
        return text[: match.start()] + ";" * len(match[0]) + text[match.end() :]

    @property
    def is_mistaken(self) -> bool:
        is_placed = all(any(self._fits(value, cell) for cell in value.holders) for value in self.values)
        return not is_placed or any(tests and not any(tests) for tests in self._comparisons())

    @property
    def is_borne_out(self) -> bool:
        """Whether it says that something rose, fell or led, and that holds of all that it could mean."""
        tests = [test for tests in self._comparisons() for test in tests]
        return bool(tests) and all(tests) and bool(self._mentions.keys() - {COLUMNS})

    def _fits(self, value: Value, cell: Cell) -> bool:
        return all(not (said := self._labels_of(value, kind)) or own in said for kind, own in cell.labels.items())

    def _labels_of(self, value: Value, kind: str) -> list[str]:
        """Those that the sentence may be giving it."""
        claim, mentions = self._claim, self._mentions.get(kind, [])
        before = [one for one in mentions if one.end <= value.start]
        if kind == COLUMNS:  # "25% of the total" is no total, so only "the total was 25" counts
            return [one.label for one in before if _VALUE_FOLLOWS.fullmatch(claim, one.end, value.start)]
        levels = [one for one in self.values if any(kind in cell.labels for cell in one.holders)]
        levels = [one for one in levels if not _BY.search(claim, 0, one.start)]
        if value not in levels:  # a change, which lies between its labels
            return [one.label for one in mentions]
        if tied := [one.label for one in mentions if _LABEL_FOLLOWS.fullmatch(claim, value.end, one.start)]:
            return tied
        if len(levels) == len(mentions):
            return [mentions[levels.index(value)].label]
        since = max((one.end for one in levels if before and one.end <= before[-1].start), default=0)
        return [one.label for one in before or mentions if one.start >= since]

    def _comparisons(self) -> Iterator[list[bool]]:
        """For each word that compares, whether it holds of each thing that may be meant."""
        if _DENIAL.search(self._claim):
            return
        named = [cell for cell in self._cells if cell.labels and self._is_named(cell)]
        stated = [cell for value in self.values for cell in value.holders if cell in named]
        trends = [holds for words, holds in _TRENDS.items() if re.search(rf"(?i)\b(?:{words})\b", self._claim)]
        for holds in trends:
            yield [holds(old, new) for old, new in self._changes(named, stated, len(trends) > 1)]
        if trends:  # "the largest fall" ranks changes, which the cells may not hold
            return
        for words, best in ((_HIGHEST, max), (_LOWEST, min)):
            if words.search(self._claim):
                years = self._said(YEARS)
                meant = stated or [one for one in named if not years or one.labels.get(YEARS, years[0]) in years]
                yield [
                    best(rivals) == cell.numbers[0].value
                    for cell in meant
                    for kind in cell.labels.keys() - {COLUMNS}
                    if len(rivals := [one.numbers[0].value for one in self._along(kind, cell)]) > 1
                ]

    def _said(self, kind: str) -> list[str]:
        return [mention.label for mention in self._mentions.get(kind, [])]

    def _is_named(self, cell: Cell) -> bool:
        rows = ((self._said(kind), own) for kind, own in cell.labels.items() if kind not in (YEARS, COLUMNS))
        return all(not said or own in said for said, own in rows)

    def _along(self, kind: str, cell: Cell) -> list[Cell]:
        """The cells that differ from it in that kind of label alone."""
        return [
            one for one in self._cells if kind in one.labels and one.labels | {kind: ""} == cell.labels | {kind: ""}
        ]

    def _changes(self, named: list[Cell], stated: list[Cell], in_steps: bool) -> Iterator[tuple[float, float]]:
        """The earlier and later values that it may be comparing."""
        dated = [cell for cell in stated if YEARS in cell.labels]
        meant = dated or [cell for cell in named if cell.labels.get(COLUMNS) in self._said(COLUMNS)] or named
        for cell in {str(one.labels | {YEARS: ""}): one for one in meant if YEARS in one.labels}.values():
            series = {one.labels[YEARS]: one.numbers[0].value for one in self._along(YEARS, cell)}
            years = sorted(series)
            said = sorted({*self._said(YEARS), *(one.labels[YEARS] for one in dated)})
            if len(years) < 2 or not series.keys() >= set(said):
                continue
            if len(said) == 1:
                is_start = said[0] == years[0] or re.search(rf"(?i)(?:since|from|after) {said[0]}", self._claim)
                said = [said[0], years[-1]] if is_start else [years[years.index(said[0]) - 1], said[0]]
            said = said or years
            yield series[said[0]], series[said[-1]]
            if in_steps or len(said) > 2:
                yield from pairwise(series[year] for year in said)


def label_pattern(label: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(label).replace('_', '[_ ]')}(?!\w)", re.I if len(label) > 2 else 0)
