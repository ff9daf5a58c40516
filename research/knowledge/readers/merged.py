"""Repeats a merged label in each row that it spans, since the file holds it in the first alone."""

import re
from collections.abc import Iterable, Iterator

from research.knowledge.readers.tables import Row

Span = tuple[int, int, int]  # its first row, the row after its last, and its column, from 0
_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})"')
_AMOUNT = re.compile(r"\W{0,3}\d[\d.,' ]*\W{0,3}")


def xlsx_spans(sheet: bytes) -> Iterator[Span]:
    for letters, first, last in _MERGED.findall(sheet) if b"mergeCell" in sheet else ():
        column = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
        yield int(first) - 1, int(last), column - 1


def filled_down(rows: Iterable[Row], spans: Iterable[Span]) -> Iterator[Row]:
    """A merged amount stays in one row, or it would be added up several times. So does a title."""
    starts: dict[int, dict[int, int]] = {}
    for first, end, column in spans:
        starts.setdefault(first, {})[column] = end
    labels: dict[int, tuple[int, str]] = {}
    for number, row in enumerate(rows):
        if labels and any(row):
            labels = {column: label for column, label in labels.items() if number < label[0]}
            for column, (_, text) in labels.items():
                row += [""] * (column + 1 - len(row))
                row[column] = row[column] or text
        for column, end in starts.get(number, {}).items():
            if column < len(row) and not (_AMOUNT.fullmatch(row[column]) and any(row[:column])):
                labels[column] = end, row[column]
        yield row
