"""Shows a spreadsheet's value as its number format does. Dates are ISO, since 01/02/24 reads two ways."""

import math
import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

_TOKEN = re.compile(r'"[^"]*+"|\[[^\[\]]*+\]|[\\_*].|[#0?][#0?,.]*+|\.[#0?]++,*+|[Ee][+-]|.', re.S)
_LITERAL = re.compile(r'"[^"]*+"|\[[^\[\]]*+\]|\\.')
_EXACT = Context(prec=700, rounding=ROUND_HALF_UP)


@dataclass(frozen=True)
class _Pattern:
    before: str
    digits: str
    after: str
    percent: bool

    def show(self, number: float) -> str:
        whole, _, fraction = self.digits.rstrip(",").partition(".")
        thousands = len(self.digits) - len(self.digits.rstrip(","))
        scaled = Decimal(f"{number:.15g}").scaleb(2 * self.percent - 3 * thousands)
        rounded = scaled.quantize(Decimal(1).scaleb(-len(fraction)), context=_EXACT)
        head, _, tail = format(rounded, ",f" if "," in whole else "f").partition(".")
        tail = tail.rstrip("0").ljust(fraction.count("0"), "0")
        return f"{self.before}{head.zfill(whole.count('0'))}{'.' * bool(tail)}{tail}{self.after}".strip()


def shown(value: object, number_format: str = "General") -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, number_format)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, datetime | time):
        return _moment(value, _LITERAL.sub("", number_format[:255]).lower())
    return value.isoformat() if isinstance(value, date) else str(value)


def _moment(value: datetime | time, codes: str) -> str:
    clock = value.strftime("%H:%M:%S" if "s" in codes else "%H:%M")
    if isinstance(value, time):
        return clock
    if "h" not in codes and "s" not in codes:
        return value.date().isoformat()[: 7 if "y" in codes and "m" in codes and "d" not in codes else 10]
    return f"{value.date()} {clock}" if "d" in codes or "y" in codes else clock


def _number(number: float, number_format: str) -> str:
    positive, negative = _patterns(number_format[:255])
    if positive is None or not math.isfinite(number):
        # Of a fraction, the digits that Excel keeps, without the noise of binary.
        return str(number) if isinstance(number, int) else f"{number:.15g}"
    if number >= 0:
        return positive.show(abs(number))
    if negative and set("-(−") & set(negative.before + negative.after):  # red alone would be lost
        return negative.show(-number)
    return f"-{positive.show(-number)}"


@lru_cache(maxsize=512)
def _patterns(number_format: str) -> tuple[_Pattern | None, _Pattern | None]:
    sections: list[list[str]] = [[], []]
    at = 0
    for token in _TOKEN.findall(number_format):
        if token == ";":
            at += 1
        elif at < 2:
            sections[at].append(token)
    return _pattern(sections[0]), _pattern(sections[1])


def _pattern(tokens: list[str]) -> _Pattern | None:
    """None for General, and for fractions, exponents and conditions, where the plain number serves."""
    places = [at for at, token in enumerate(tokens) if token.lstrip(".")[:1] in ("#", "0", "?")]
    if len(places) != 1 or any(token.startswith(("[<", "[>", "[=")) for token in tokens):
        return None
    before, after = ("".join(map(_literal, side)) for side in (tokens[: places[0]], tokens[places[0] + 1 :]))
    return None if "/" in tokens else _Pattern(before, tokens[places[0]], after, "%" in tokens)


def _literal(token: str) -> str:
    if token.startswith("[$"):  # a currency and its locale, as in [$€-407]
        return token[2:-1].partition("-")[0]
    return "" if token[0] in "[_*" else token.strip('"').removeprefix("\\")
