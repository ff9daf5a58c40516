"""Splits text into sentences, by position."""

import re
from itertools import pairwise

from research.citations.marks import MARK

OPENING_PRONOUN = re.compile(r"(?:He|She|It|They|His|Her|Its|Their)\b")
_END = re.compile(
    rf"(?:(?P<stop>[.!?]++)[\"'”’)*_]*+(?>(?: ?{MARK})*)\.?(?=\s|$)|[。！？]++(?>(?:{MARK})*)|(?P<line>\n))"
)
_LAST_WORD = re.compile(r"[\w.]{1,12}$")
_NEXT = re.compile(r"\s*+[\"'“‘(*_]{0,3}(\w*)")
_ABBREVIATION = re.compile(
    r"Mr|Mrs|Ms|Dr|Prof|St|Mt|Ft|Gen|Col|Lt|Sgt|Capt|Sen|Rep|Gov|Rev|Hon|[Ff]igs?|[Vv]ol|Eq|pp?|vs?|cf|ca?|e\.g|i\.e"
    r"|approx|est|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec"
)
# These can close a sentence as well, so the next word decides.
_AMBIGUOUS = re.compile(r"[A-Z]|(?:[A-Za-z]{1,2}\.)+[A-Za-z]|Inc|Ltd|Co|Corp|Bros|Jr|Sr|No|al|etc")
_STARTER = re.compile(
    r"The|An?|It|Its|He|She|His|Her|They|Their|We|I|This|That|These|Those|There|In|On|At|By|For|As|But|However|After"
)


def sentences(text: str, start: int = 0, end: int | None = None, *, wrapped: bool = True) -> list[tuple[int, int]]:
    """Each sentence's span, with the marks that follow its full stop.

    A line break ends a sentence, unless the text may be `wrapped` and the line stops in the middle of one.
    """
    end = len(text) if end is None else end
    cuts = [start, *(stop.end() for stop in _END.finditer(text, start, end) if _ends(text, stop, wrapped)), end]
    spans = []
    for first, last in pairwise(cuts):
        piece = text[first:last]
        if piece.strip():
            spans.append((last - len(piece.lstrip()), first + len(piece.rstrip())))
    return spans


def _ends(text: str, stop: re.Match[str], wrapped: bool) -> bool:
    following = _NEXT.match(text, stop.end(), stop.end() + 40)
    word = following[1] if following else ""
    before = _LAST_WORD.search(text, max(0, stop.start() - 12), stop.start())
    if stop["line"]:
        unfinished = bool(before and before[0].islower() and not before[0].endswith("."))
        return not (wrapped and (word.islower() or (unfinished and len(before[0] if before else "") < 4)))
    if not stop["stop"] or "[" in stop[0]:
        return True
    if word.islower() and word.isalpha():
        return False
    if stop["stop"] != "." or not before:
        return True
    if _ABBREVIATION.fullmatch(before[0]):
        return False
    if before[0] == "No":
        return not word.isdigit()
    if _AMBIGUOUS.fullmatch(before[0]):
        initial = len(word) == 1 and following is not None and text.startswith(".", following.end())
        unit = text[max(0, before.start() - 1)] == "°"
        return unit or (bool(_STARTER.fullmatch(word)) and not initial)
    return True
