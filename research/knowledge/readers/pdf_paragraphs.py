"""Joins a PDF's lines back into the paragraphs, headings, list items and table rows that they were."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low

from research.knowledge.readers.pdf_lines import Line
from research.knowledge.readers.pdf_tables import with_tables

_WORD = re.compile(r"\w++(?>(?:-\w++)*)")
_BULLET = re.compile(r"^[•◦▪■●○‣] ?")
_ITEM = re.compile(r"[•◦▪■●○‣]|(?:[-*]|\(?\d{1,2}[.)]|\(?[a-z]\)|\[\d{1,3}\]) ")
_PREFIXES = {"under", "over", "with", "there", "where", "some", "every", "inter", "counter", "back"}
_FIELD = re.compile(r"[A-Z][\w #]{0,25}: ")
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)\]]?$")
_UNSPACED = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")  # Chinese and Japanese


class Typesetting:
    """What the whole document tells about any one page: the size of its body text, and how it spells its words."""

    def __init__(self, pages: list[list[Line]]) -> None:
        sizes: Counter[float] = Counter()
        self._words: set[str] = set()
        for lines in pages:
            broken = False
            for line in lines:
                sizes[round(line.size, 1)] += len(line.text)
                words = _WORD.findall(line.text.lower())
                ends_broken = line.text.endswith("-")
                self._words.update(words[broken : len(words) - ends_broken])  # half a word is no evidence
                broken = ends_broken
        self._body_size = max(sizes, key=sizes.__getitem__, default=0)

    def text(self, lines: list[Line]) -> str:
        parts = (part if isinstance(part, str) else self._prose(part) for part in with_tables(lines))
        return "\n\n".join(filter(None, parts))

    def _prose(self, lines: list[Line]) -> str:
        parts: list[str] = []
        previous = None
        for block in _blocks(lines):
            if previous and _runs_on(previous, block[0]):
                self._join(parts, block[0].text)
            else:
                parts += ["\n\n", "## " * self._is_heading(block), _BULLET.sub("- ", block[0].text)]
            wrapped = False
            for line, wraps in zip(block[1:], _wrapping(block), strict=True):
                if wraps or self._is_heading(block):
                    self._join(parts, line.text)
                    wrapped = True
                else:
                    parts += ["\n\n" if wrapped and not _ITEM.match(line.text) else "\n", _BULLET.sub("- ", line.text)]
                    wrapped = False
            previous = None if self._is_heading(block) else block[-1]
        return "".join(parts).strip()

    def _is_heading(self, block: list[Line]) -> bool:
        return (
            len(block) <= 3
            and block[0].size >= 1.15 * self._body_size
            and all(len(line.cells) == 1 and len(line.text) < 100 for line in block)
            and not block[-1].text.endswith(".")
        )

    def _join(self, parts: list[str], text: str) -> None:
        last = parts[-1]
        if last.endswith("-") and last[-2:-1].isalnum():
            if self._is_one_word(last, text):
                parts[-1] = last[:-1]
        elif not (_UNSPACED.match(last[-1]) and _UNSPACED.match(text)):
            parts.append(" ")
        parts.append(text)

    def _is_one_word(self, above: str, below: str) -> bool:
        """Tell "rea-soning" from "long-term" by the spellings that the document uses elsewhere."""
        head, tail = (_WORD.findall(above.lower()) or [""])[-1], (_WORD.findall(below.lower()) or [""])[0]
        if not (above[-2].isalpha() and below[0].isalpha()) or f"{head}-{tail}" in self._words:
            return False
        if head + tail in self._words:
            return True
        head_is_word = len(head) > 3 and head in self._words and head not in _PREFIXES
        tail_is_word = len(tail) > 6 or (len(tail) > 3 and tail in self._words)  # endings are shorter
        compound = "-" in head + tail or (head_is_word and tail_is_word)
        return below[0].islower() and not compound


def _blocks(lines: list[Line]) -> Iterator[list[Line]]:
    """Runs of lines in one size, with no extra space between them."""
    steps = [step for a, b in pairwise(lines) if 0.8 < (step := (b.y - a.y) / b.size) < 3]
    usual = median_low(steps or [0])
    block: list[Line] = []
    for line in lines:
        if block:
            above = block[-1]
            widest = 3 if len(above.cells) > 1 and len(line.cells) > 1 else 1.2 * usual
            if not -0.5 < (line.y - above.y) / line.size <= widest or abs(line.size - above.size) > 0.1 * line.size:
                yield block
                block = []
        block.append(line)
    if block:
        yield block


def _wrapping(block: list[Line]) -> list[bool]:
    """For each line after the first, whether it goes on from the one above."""
    edge = max(line.right for line in block)
    full = [_is_full(above, line, edge) for above, line in pairwise(block)]
    # In an address or a list the longest line looks full too, but most of the others don't.
    prose = sum(full) >= 0.6 * len(full)
    return [
        _runs_on(above, line) or (is_full and _may_wrap(above, line, prose))
        for is_full, (above, line) in zip(full, pairwise(block), strict=True)
    ]


def _is_full(above: Line, line: Line, edge: float) -> bool:
    """Whether the first word of `line` had no room above."""
    letters = 1 if _UNSPACED.match(line.text) else len(line.text.partition(" ")[0])
    needed = (letters + 1) * (line.right - line.left) / len(line.text) + line.size
    return above.right - above.left >= 12 * above.size and above.right + needed > edge


def _may_wrap(above: Line, line: Line, prose: bool) -> bool:
    if _is_row(above) or len(line.cells) > 1 or _ITEM.match(line.text):
        return False
    if _FIELD.match(above.text) and _FIELD.match(line.text):
        return False
    if _SENTENCE_END.search(above.text[-2:]):
        indented = line.left > above.left + line.size / 2 and not _ITEM.match(above.text)
        return prose and not indented and not _is_row(line)
    return prose or above.text.count(" ") >= 6


def _runs_on(above: Line, line: Line) -> bool:
    """A sentence that plainly goes on, even into the next column."""
    text = above.text
    if len(above.cells) > 1 or len(line.cells) > 1 or _ITEM.match(line.text):
        return False
    if text.endswith("-") and text[-2:-1].isalpha() and 0 < line.y - above.y < 3 * line.size:
        return True
    return line.text[0].islower() and text.count(" ") >= 3 and (text[-1].isalpha() or text[-1] in ",-")


def _is_row(line: Line) -> bool:
    words = line.text.split()
    numbers = sum(word.lstrip("$€£+-−(")[:1].isdigit() for word in words)
    return len(line.cells) > 1 or numbers >= max(2, 0.4 * len(words))
