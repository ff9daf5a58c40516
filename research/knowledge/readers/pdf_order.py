"""Puts a PDF page's lines in reading order. The order of drawing is trusted except where it is plainly wrong."""

import re
from dataclasses import dataclass
from itertools import pairwise

from research.knowledge.readers.pdf_lines import Cell, Line

MAX_RUNS = 150  # placing them is quadratic, and a page with more is a map or a chart
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")


@dataclass(frozen=True)
class _Run:
    """Lines drawn one under another."""

    lines: list[Line]
    left: float
    right: float

    def precedes(self, other: "_Run") -> bool:
        if self.left < other.right and other.left < self.right:
            return self.lines[-1].y < other.lines[0].y
        beside = self.lines[0].y < other.lines[-1].y and other.lines[0].y < self.lines[-1].y
        return beside and self.left < other.left and not _RIGHT_TO_LEFT.search(self.lines[0].text)


def in_reading_order(lines: list[Line]) -> list[Line]:
    lines = _untangled(lines)
    starts = [at for at, (a, b) in enumerate(pairwise(lines), 1) if not 0 <= b.y - a.y < 3 * b.size]
    if not 0 < len(starts) < MAX_RUNS:
        return lines
    placed: list[_Run] = []
    for start, end in pairwise([0, *starts, len(lines)]):
        part = lines[start:end]
        run = _Run(part, min(line.left for line in part), max(line.right for line in part))
        placed.insert(next((at for at, other in enumerate(placed) if run.precedes(other)), len(placed)), run)
    return [line for run in placed for line in run.lines]


def _untangled(lines: list[Line]) -> list[Line]:
    """Some programs draw columns straight across the page, as if they were a table."""
    ordered: list[Line] = []
    start = 0
    while start < len(lines):
        columns, end = _columns(lines, start)
        if len(columns) > 1 and all(map(is_prose, columns)):
            ordered += (line for column in columns for line in column)
        else:
            ordered += lines[start:end]
        start = end
    return ordered


def _columns(lines: list[Line], start: int) -> tuple[list[list[Line]], int]:
    """Sort cells under those of the first line, until one crosses a gutter. Return the columns and where they end."""
    first = lines[start]
    if not 2 <= len(first.cells) <= 4:
        return [], start + 1
    gutters = [max(cell.left - 2 * first.size, before.right) + 1 for before, cell in pairwise(first.cells)]
    starts = [cell.left for cell in first.cells[1:]]

    def column(cell: Cell) -> int | None:
        index = sum(cell.left >= gutter for gutter in gutters)
        return index if index == len(starts) or cell.right < starts[index] else None

    columns: list[list[Line]] = [[] for _ in first.cells]
    for end in range(start, len(lines)):
        line = lines[end]
        places = [place for place in map(column, line.cells) if place is not None]
        if len(set(places)) < len(line.cells):
            return columns, max(end, start + 1)
        for place, cell in zip(places, line.cells, strict=True):
            columns[place].append(Line((cell,), line.y, line.size))
    return columns, len(lines)


def is_prose(column: list[Line]) -> bool:
    """Unlike a table's cells, the lines of a column are long, and many begin in the middle of a sentence."""
    texts = [line.text for line in column]
    long = sum(text.count(" ") >= 3 for text in texts)
    return len(texts) >= 3 and long >= 0.6 * len(texts) and sum(text[0].islower() for text in texts) >= 0.3 * len(texts)
