"""Numbers as prose writes them, and when two of them agree."""

import math
import re
from typing import NamedTuple

_ONES = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
_ONES += "seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
_ORDINALS += "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
_WORDS = (
    {word: value for value, word in enumerate(_ONES.split())}
    | {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
    | {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
)
_SCALES = {"hundred": 1e2, "thousand": 1e3, "k": 1e3, "million": 1e6, "m": 1e6, "billion": 1e9, "bn": 1e9, "b": 1e9}
_SCALES |= {"trillion": 1e12}
FIGURE = (
    r"(?i:(?:(?P<sign>(?<![^\s(=])[-−])?(?P<currency>[$€£¥])?"
    r"(?P<digits>(?:\d{1,3}(?:,\d{3}){1,9}(?!\d)|\d{1,40})(?:\.\d{1,40})?(?:e[+-]\d\d?)?)(?:st|nd|rd|th|s\b)?"
    rf"|\b(?P<words>(?:(?:{_TENS.replace(' ', '|')})-)?(?:{'|'.join(_WORDS)}))\b)"
    r"(?:[ \xa0]?(?P<scale>hundred|thousand|million|billion|trillion|bn|(?(currency)[kmb]|(?<=\d)k))\b)?"
    r"(?P<percent> ?(?:%|per ?cent\b))?)"
)
_HEDGE = re.compile(
    r"(?:(?P<above>over|above|more than|at least|exceed\w{0,3})|(?P<below>under|below|less than|fewer than|up to)"
    r"|about|around|roughly|approximately|approx\.|nearly|almost|some|estimated|close to|[~≈]) ?$",
    re.IGNORECASE,
)


class Figure(NamedTuple):
    value: float
    step: float  # the place of the last digit that was meant
    unit: str  # "year", "%", a currency sign or nothing
    hedge: str  # "about", "above", "below" or nothing

    def agrees(self, source: "Figure") -> bool:
        """Whether this is a fair way to report `source`: the same, rounded, or a near bound."""
        if self.unit != source.unit and {self.unit, source.unit}.isdisjoint({"", "year"}):
            return False
        gap = self.value - source.value
        if math.isclose(self.value, source.value, rel_tol=1e-14):
            return {self.hedge, source.hedge} != {"above", "below"}
        if "year" in (self.unit, source.unit):
            return False
        if self.hedge in ("above", "below"):
            return (gap < 0) == (self.hedge == "above") and abs(gap) <= min(self.step, 0.25 * abs(source.value))
        return abs(gap) <= min(self.step * 0.5000001, (0.1 if self.hedge else 0.05) * abs(source.value))


def figure(match: re.Match[str]) -> Figure:
    """Read a match of `FIGURE`."""
    digits = (match["digits"] or "").replace(",", "").lower()
    value = float(digits) if digits else sum(_WORDS[word] for word in match["words"].casefold().split("-"))
    mantissa, _, exponent = digits.partition("e")
    step = 10.0 ** (int(exponent or 0) - len(mantissa.partition(".")[2]))
    hedged = _HEDGE.search(match.string, max(0, match.start() - 15), match.start())
    hedge = (hedged.lastgroup or "about") if hedged else ""
    if hedge and digits.isdigit():
        step = 10.0 ** (len(digits) - len(digits.rstrip("0")))
    scale = _SCALES.get((match["scale"] or "").casefold(), 1)
    unit = "%" if match["percent"] else match["currency"] or ""
    if not unit and scale == 1 and len(match["digits"] or "") == 4 and digits.isdigit() and 1000 <= value < 2100:
        unit = "year"
    return Figure(value * scale * (-1 if match["sign"] else 1), step * scale, unit, hedge)


def figures(text: str) -> list[Figure]:
    return [figure(match) for match in re.finditer(FIGURE, text) if (match["words"] or "").isascii()]
