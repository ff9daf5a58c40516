"""Cuts a passage into the sentences and table rows that can be quoted."""

import re
from functools import lru_cache
from typing import NamedTuple

from research.citations.sentences import sentences

LONGEST_SENTENCE = 600  # characters; text without full stops is read in pieces
_RULE = re.compile(r"\|[-:| ]++")
_DAY = r"(?:\d{1,2} [A-Z][a-z]{2,8}|[A-Z][a-z]{2,8} \d{1,2},) \d{4}"
_LIFE = re.compile(rf"(?:(?<=\()|(?<=; ))({_DAY}) ?[–-] ?({_DAY})\)(?= was an? )")


class Piece(NamedTuple):
    start: int
    end: int
    meaning: str  # the text, with what its layout only implies written out


@lru_cache(maxsize=64)
def pieces(text: str) -> list[Piece]:
    found: list[Piece] = []
    header: list[str] = []
    for start, end in _spans(text):
        line = text[start:end]
        if _RULE.fullmatch(line) and found:
            above = found.pop()
            header = _cells(text[above.start : above.end])
        elif line.startswith("|") and len(cells := _cells(line)) == len(header) > 1:
            facts = [f"{name[:60]}: {cell}".lstrip(": ") for name, cell in zip(header, cells, strict=True) if cell]
            found.append(Piece(start, end, ", ".join(facts)))
        else:
            found.append(Piece(start, end, _LIFE.sub(r"born \1, died \2)", line)))
    return found


def _spans(text: str) -> list[tuple[int, int]]:
    spans: list[tuple[int, int]] = []
    for start, end in sentences(text):
        if spans and text[spans[-1][0]] == "|" and "\n" not in text[spans[-1][1] : start]:
            start = spans.pop()[0] if end - spans[-1][0] <= LONGEST_SENTENCE else start  # a row stays whole
        while end - start > LONGEST_SENTENCE:
            cut = text.rfind(" ", start + LONGEST_SENTENCE // 2, start + LONGEST_SENTENCE)
            cut = cut if cut > 0 else start + LONGEST_SENTENCE
            spans.append((start, cut))
            start = cut + (text[cut] == " ")
        spans.append((start, end))
    return spans


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.removeprefix("|").removesuffix("|").split("|")]
