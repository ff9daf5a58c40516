"""Removes running headers and footers from a PDF's lines."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from research.knowledge.readers.pdf_lines import Line

_NUMBER = re.compile(r"\d{1,5}")
_PAGE_NUMBER = re.compile(r"\W{0,3}(?:page )?\d{1,5}(?: ?(?:of|/) ?\d{1,5})?\W{0,3}", re.I)
Mark = tuple[int, str, int | None]


def without_running_lines(pages: list[list[Line]]) -> list[list[Line]]:
    """A running line is kept where it first appears, as it may be the only place that names the publisher."""
    edges = [{line: set(_marks(line, number)) for line in _outer_lines(lines)} for number, lines in enumerate(pages)]
    counts = Counter(mark for edge in edges for mark in set().union(*edge.values()))
    enough = 2 if len(pages) < 5 else 3
    seen: set[Mark] = set()
    kept = []
    for number, (lines, edge) in enumerate(zip(pages, edges, strict=True), 1):
        dropped = set()
        for line, marks in edge.items():
            running = {mark for mark in marks if counts[mark] >= enough}
            numbered = running or (line.text == str(number) and line is lines[-1])
            if running & seen or (numbered and _PAGE_NUMBER.fullmatch(line.text)):
                dropped.add(line)
            seen |= running
        kept.append([line for line in lines if line not in dropped] or lines)
    return kept


def _outer_lines(lines: list[Line]) -> Iterator[Line]:
    """Up to three lines at the top and at the bottom, where white space sets them apart from the body."""
    ordered = sorted(lines, key=lambda line: line.y)
    largest = (
        1.15 * sorted(line.size for line in lines)[len(lines) // 2] if lines else 0
    )  # anything larger is a heading
    for side in (ordered[:4], ordered[::-1][:4]):
        gaps = [count for count, (a, b) in enumerate(pairwise(side), 1) if _apart(a, b)]
        yield from (line for line in side[: max(gaps, default=0)] if line.size <= largest and len(line.text) < 300)


def _apart(outer: Line, inner: Line) -> bool:
    same_table = len(outer.cells) == len(inner.cells) > 1
    return not same_table and abs(outer.y - inner.y) > 1.6 * outer.size


def _marks(line: Line, page: int) -> Iterator[Mark]:
    """Two lines share a mark if they are in one place and alike, but for a number that goes up with the page."""
    place, text = round(line.y / 4), line.text
    yield place, text, None
    numbers = list(_NUMBER.finditer(text))
    for number in numbers[:1] + numbers[-2:]:
        if not text.endswith("."):  # a sentence, such as a footnote
            yield place, f"{text[: number.start()]}#{text[number.end() :]}", int(number[0]) - page
