"""Puts the pieces of text that OCR found into lines and columns. Unlike typed text, they come in no useful order."""

from collections.abc import Iterator
from itertools import groupby

from research.knowledge.readers.pdf_lines import CELL_GAP, Cell, Line
from research.knowledge.readers.pdf_order import is_prose


def arranged(pieces: list[Line]) -> list[Line]:
    return [line for column in _columns(sorted(pieces, key=lambda piece: piece.y)) for line in _lines(column)]


def _columns(pieces: list[Line]) -> Iterator[list[Line]]:
    """Split at a gutter wherever there is prose on both sides of it, and nothing crosses it."""
    gutter = _gutter(pieces)
    if gutter is None:
        yield pieces
        return
    rest: list[Line] = []
    for crosses, run in groupby(pieces, lambda piece: piece.left < gutter < piece.right - 3 * piece.size):
        band = list(run)
        left, right = [each for each in band if each.left < gutter], [each for each in band if each.left >= gutter]
        if not crosses and is_prose(left) and is_prose(right):
            yield from (rest, *_columns(left), *_columns(right))
            rest = []
        else:
            rest += band
    yield rest


def _gutter(pieces: list[Line]) -> float | None:
    """Just before the place, well right of the margin, where most long lines begin."""
    long = [piece for piece in pieces if piece.text.count(" ") >= 3]
    margin = min((piece.left for piece in long), default=0)
    starts = [piece for piece in long if piece.left > margin + 10 * piece.size]
    if not starts:
        return None
    best = max(starts, key=lambda piece: sum(abs(other.left - piece.left) < piece.size / 2 for other in starts))
    return best.left - best.size


def _lines(pieces: list[Line]) -> list[Line]:
    rows: list[list[Line]] = []
    for piece in pieces:
        if rows and piece.y - rows[-1][0].y < 0.5 * min(piece.size, rows[-1][0].size):
            rows[-1].append(piece)
        else:
            rows.append([piece])
    return [_joined(sorted(row, key=lambda piece: piece.left)) for row in rows]


def _joined(row: list[Line]) -> Line:
    cells = [row[0].cells[0]]
    for piece in row[1:]:
        if piece.left - cells[-1].right < CELL_GAP * piece.size / 2:  # the boxes have margins
            cells[-1] = Cell(f"{cells[-1].text} {piece.text}", cells[-1].left, piece.right)
        else:
            cells.append(piece.cells[0])
    return Line(tuple(cells), row[0].y, min(piece.size for piece in row))
