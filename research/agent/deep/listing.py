"""Turns checked sentences into the rows of a list task: distinct, cited, and fewer with the reason."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from research.agent.deep.editing import repeats
from research.agent.deep.layout import MAX_ROWS, Layout
from research.agent.deep.parts import Part, Sentence, escaped, table
from research.citations.claims import plain
from research.citations.lexicon import MONTHS
from research.results import Evidence
from research.web.addresses import site_of

_MONTH = "|".join(MONTHS)
_DATE = re.compile(
    rf"\b(?:(?P<before>\d\d?)(?:st|nd|rd|th)? )?(?P<month>{_MONTH})(?: (?P<after>\d\d?)(?:st|nd|rd|th)?)?,? "
    r"(?P<year>\d{4})\b|\b(?i:in|of|a|an|the|during|her|his) (?P<alone>1\d{3}|20\d\d)\b"
)
FAILED = "could not be confirmed in a source"
REPEATED = "repeated another row"
SAME_OCCASION = "could not be told apart from another row's occasion"
UNDATED = "Some rows have no date. Each comes from a source of its own, which may not mean an occasion of its own."
SAME_SOURCE = "came from a source already used"


@dataclass(frozen=True)
class Row:
    sentence: Sentence
    item: Evidence
    date: tuple[str, ...]  # the year, month and day, as far as they are given

    @property
    def source(self) -> str:
        return self.item.passage.url or self.item.passage.source_id or self.item.passage.title

    @property
    def site(self) -> str:
        """Not the title, which has to go when its source is deleted."""
        return site_of(self.item.passage.url) or "your own"


def date_in(text: str) -> tuple[str, ...]:
    """The fullest date, and of those the first."""
    dates = (
        (year or alone, month, (before or after).lstrip("0"))
        for before, month, after, year, alone in _DATE.findall(text)
    )
    return max((tuple(filter(None, date)) for date in dates), key=len, default=())


def choose_rows(
    layout: Layout, candidates: Sequence[Sentence], evidence: Mapping[int, Evidence]
) -> tuple[list[Row], list[str]]:
    """The rows, and where they fall short of the request."""
    rows: list[Row] = []
    left_out: Counter[str] = Counter()
    for sentence in candidates:
        if len(rows) == min(layout.rows, MAX_ROWS):
            break
        if sentence.failed or not sentence.claim.sources:
            left_out[FAILED] += 1
            continue
        item = evidence[sentence.claim.quote_source or sentence.claim.sources[0]]
        own, quoted = date_in(plain(sentence.text)), date_in(sentence.claim.quote)
        row = Row(sentence, item, quoted if quoted[: len(own)] == own else own)
        if fault := _fault(layout, row, rows):
            left_out[fault] += 1
        else:
            rows.append(row)
    gaps = [UNDATED] if layout.separate == "occasions" and not all(row.date for row in rows) else []
    if len(rows) == layout.rows:
        return rows, gaps
    faults = "; ".join(f"{count} more {fault}" for fault, count in left_out.items())
    why = f"A list has at most {MAX_ROWS} rows" if len(rows) == MAX_ROWS else "The sources that were read gave no more"
    shortfall = f"Only {len(rows)} of the {layout.rows} items were found. {why}{f' ({faults})' * bool(faults)}."
    return rows, [shortfall, *gaps]


def _fault(layout: Layout, row: Row, rows: Sequence[Row]) -> str | None:
    if repeats(row.sentence, [other.sentence for other in rows]):
        return REPEATED
    if layout.separate == "sources" and any(row.source == other.source for other in rows):
        return SAME_SOURCE
    if layout.separate == "occasions" and any(_may_be_one_occasion(row, other) for other in rows):
        return SAME_OCCASION
    return None


def _may_be_one_occasion(one: Row, other: Row) -> bool:
    """ "2019" may be "March 2019". Without dates, only separate sources suggest separate occasions."""
    if one.date and other.date:
        return all(mine == theirs for mine, theirs in zip(one.date, other.date, strict=False))
    return one.source == other.source


def rows_table(rows: Sequence[Row]) -> list[Part]:
    dated = any(row.date for row in rows)
    cells: list[list[Part]] = [
        [str(place), row.sentence, *[" ".join(reversed(row.date)) or "–"] * dated, escaped(row.site)]
        for place, row in enumerate(rows, 1)
    ]
    return table(["No.", "Item", *["Date"] * dated, "Source"], cells)
