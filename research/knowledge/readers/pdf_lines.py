"""Reads a PDF page's lines, with their places. The caller holds pdfium's lock."""

import math
import re
from collections.abc import Iterator
from ctypes import c_double
from dataclasses import dataclass
from itertools import pairwise

import pypdfium2 as pdfium
from pypdfium2 import raw

from research.web.characters import one_line

SOFT_HYPHEN = "\x02"  # pdfium's mark for a hyphen at the end of a line, after which it adds no line break
CELL_GAP = 1.2  # in font sizes
_LINE = re.compile(r"[^\r\n\x02]++\x02?")
_WORD = re.compile(r"\S++")
_MARKER = re.compile(r"[^\w\s]|\(?(?:\d{1,3}|[A-Za-z]|[ivx]{2,4})[.)]|\[\d{1,3}\]|\.\d{1,2}")
_LAST_DIGIT = re.compile(r"(?<=.)\d(?=\W{0,2}$)")
_SYMBOL_BULLETS = str.maketrans(dict.fromkeys("\uf0b7\uf0a7\uf0d8\uf0fc", "•"))


@dataclass(frozen=True, slots=True)
class Cell:
    """Words with no wide gap between them."""

    text: str
    left: float
    right: float


@dataclass(frozen=True, slots=True)
class Line:
    cells: tuple[Cell, ...]
    y: float  # of the baseline, growing down the page
    size: float

    @property
    def text(self) -> str:
        return " | ".join(cell.text for cell in self.cells)

    @property
    def left(self) -> float:
        return self.cells[0].left

    @property
    def right(self) -> float:
        return self.cells[-1].right


class _Ruler:
    """Measures along the text at `probe`, so that a page turned on its side reads like any other."""

    def __init__(self, page: pdfium.PdfTextPage, probe: int) -> None:
        self._page, self._box, matrix = page.raw, raw.FS_RECTF(), raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(page.raw, probe, matrix)
        angle = math.atan2(matrix.b, matrix.a)
        self._cos, self._sin = math.cos(angle), math.sin(angle)
        self.size = abs(raw.FPDFText_GetFontSize(page.raw, probe)) * math.hypot(matrix.c, matrix.d) or 1
        self.y = self.baseline(probe)

    def baseline(self, index: int) -> float:
        x, y = c_double(), c_double()
        raw.FPDFText_GetCharOrigin(self._page, index, x, y)
        return x.value * self._sin - y.value * self._cos

    def edges(self, index: int) -> tuple[float, float]:
        raw.FPDFText_GetLooseCharBox(self._page, index, box := self._box)
        return box.left * self._cos + box.bottom * self._sin, box.right * self._cos + box.top * self._sin

    def is_raised(self, index: int) -> bool:
        return self.y - self.baseline(index) > 0.2 * self.size


def read_lines(page: pdfium.PdfTextPage) -> list[Line]:
    # One code at a time, since the offsets in pdfium's whole text drift from those of the characters' boxes.
    codes = (raw.FPDFText_GetUnicode(page.raw, index) for index in range(page.count_chars()))
    text = "".join(chr(code) if code < 0x110000 else " " for code in codes).replace("\xad\r", f"{SOFT_HYPHEN}\r")
    lines = []
    for words, ruler in _rows(page, text):
        if cells := _cells(words, ruler.size):
            lines.append(Line(cells, ruler.y, ruler.size))
    return lines


def _rows(page: pdfium.PdfTextPage, text: str) -> Iterator[tuple[list[Cell], _Ruler]]:
    """pdfium also breaks a line after a superscript, so pieces that go on along one baseline are put together."""
    row: tuple[list[Cell], _Ruler] | None = None
    for piece in _LINE.finditer(text):
        if not (matches := list(_WORD.finditer(text, *piece.span()))):
            continue
        # The longest word is the least likely to be a bullet or a footnote's mark.
        ruler = _Ruler(page, max(matches, key=lambda match: len(match[0])).start())
        if not math.isfinite(ruler.size + ruler.y):
            continue
        words = [_word(match, ruler) for match in matches]
        if row and abs(ruler.y - row[1].y) < 0.6 * row[1].size and words[0].left > row[0][-1].right - ruler.size / 2:
            row[0].extend(words)
            continue
        if row:
            yield row
        row = words, ruler
    if row:
        yield row


def _word(match: re.Match[str], ruler: _Ruler) -> Cell:
    text, start = match[0], match.start()
    if digit := _LAST_DIGIT.search(text):  # or ten to the sixth would read 106
        level = next((at for at in range(digit.start(), -1, -1) if not ruler.is_raised(start + at)), digit.start())
        if level < digit.start():
            text = f"{text[: level + 1]}^{text[level + 1 :]}"
    places = (*ruler.edges(start), *ruler.edges(match.end() - 1))
    return Cell(text, min(places), max(places))


def _cells(words: list[Cell], size: float) -> tuple[Cell, ...]:
    gaps = [after.left - before.right for before, after in pairwise(words)]
    narrowest = min(gaps, default=0)
    # In a justified line every space is stretched, and the one after a full stop most of all.
    wide = max(CELL_GAP * size, 3.5 * narrowest if narrowest < 0.9 * size else 0)
    runs = [[words[0]]]
    for index, (gap, word) in enumerate(zip(gaps, words[1:], strict=True)):
        if gap < wide or (index == 0 and _MARKER.fullmatch(words[0].text)):  # a bullet stands apart, but is no cell
            runs[-1].append(word)
        else:
            runs.append([word])
    cells = (Cell(_readable(run), min(w.left for w in run), max(w.right for w in run)) for run in runs)
    return tuple(cell for cell in cells if cell.text)


def _readable(words: list[Cell]) -> str:
    paired = " ".join(word.text for word in words).encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    return one_line(paired.replace(SOFT_HYPHEN, "-").translate(_SYMBOL_BULLETS))
