"""Reads a column of text as numbers or dates. One cell can't say what "1,234" means, but its column or file may."""

import math
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

from research.tools.tables.dates import DATE_LIKE, date_readings, day_numbers_note
from research.tools.tables.model import Column

Mark = Literal[".", ","]  # the decimal one
Value = int | float | str | bytes | None

MISSING = {"", "-", "–", "—", "--", ".", "..", "...", "…", ":", "?", "n/a", "na", "n.a.", "#n/a", "nan", "null", "none"}
MAX_DIGITS = 18  # more don't fit SQLite's integers, and make an identifier
_UNIT = r"(?:[A-Z]{0,2}[$€£¥₹₩₽₺₪]|%|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|[NSD][OEK]K|PLN|CZK|BRL|[Kk]r\.?|zł|Kč)"
_AMOUNT = re.compile(
    rf"(?P<open>\()?(?P<sign>[-−–+])? ?(?P<before>{_UNIT})? ?(?P<inner>[-−(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,'’ ]{0,40}\d)?)(?P<exponent>[eE][-+]?\d{1,3})?"
    rf"(?:[.,]-|(?P<trailing>-))?\)? ?(?P<after>{_UNIT})?\)?"
)
_DIGITS = {
    mark: re.compile(
        rf"(?P<whole>0|[1-9]\d*|[1-9]\d{{0,2}}(?P<gap>[{gap}'’ ])(?:\d{{3}}(?P=gap))*\d{{3}}"
        r"|[1-9]\d?(?:,\d\d)+,\d{3})?"  # as in India
        rf"(?:[{mark}](?P<fraction>\d+))?"
    )
    for mark, gap in (".,", ",.")
}
_PLAIN = re.compile(r"-?(?:0|[1-9]\d{0,17})(?:\.(?:\d{1,2}|\d{4,}))?")
_SCALES = {"k": 3, "K": 3, "thousand": 3, "M": 6, "mn": 6, "million": 6, "B": 9, "bn": 9, "billion": 9, "trillion": 12}
_SCALED = re.compile(rf"(?P<amount>.*\d) ?(?P<scale>{'|'.join(_SCALES)})(?P<after> ?{_UNIT})?")
_MEASURE = re.compile(rf"[-~<>]?{_UNIT}? ?\d[\d.,]* ?(?:[^\W\d]|[°/²³]){{1,8}}")
_FIGURE = re.compile(r"[-~<>≤≥]? ?\d[\d.,:]*")
_FULL_WIDTH = str.maketrans("０１２３４５６７８９．，－％￥", "0123456789.,-%¥")
_WITH_POINT = ("$", "£", "US$", "USD", "GBP", "%")


class Amount(NamedTuple):
    """A cell under each decimal mark. None where it can't be read so."""

    with_point: int | float | None
    with_comma: int | float | None
    unit: str = ""

    def read(self, mark: Mark) -> int | float | None:
        return self.with_point if mark == "." else self.with_comma


def amount(cell: str) -> Amount | None:
    if _PLAIN.fullmatch(cell):  # most are
        return Amount(float(cell), None) if "." in cell else Amount(int(cell), int(cell))
    cell = cell.translate(_FULL_WIDTH)
    if not (match := _AMOUNT.fullmatch(cell)) or cell.count("(") != cell.count(")"):
        return None
    if match["sign"] == "+" and " " in match["digits"]:  # a telephone number
        return None
    sign = -1 if match["open"] or match["inner"] or match["trailing"] or match["sign"] not in (None, "+") else 1
    point, comma = (_number(match["digits"], mark, match["exponent"] or "", sign) for mark in ".,")
    return None if point is None and comma is None else Amount(point, comma, match["before"] or match["after"] or "")


def _number(digits: str, mark: str, exponent: str, sign: int) -> int | float | None:
    if not (match := _DIGITS[mark].fullmatch(digits)):
        return None
    whole = re.sub(r"\D", "", match["whole"] or "0")
    if match["fraction"] or exponent:
        return sign * value if math.isfinite(value := float(f"{whole}.{match['fraction'] or 0}{exponent}")) else None
    return sign * int(whole) if len(whole) <= MAX_DIGITS else None


def _scaled(cells: Sequence[str]) -> dict[str, Amount]:
    """Such as 1.2M. Where all are like 4K or 12B, they may be names."""
    amounts, signs = {}, set()
    for match in filter(None, map(_SCALED.fullmatch, cells)):
        if (found := amount(match["amount"] + (match["after"] or ""))) and found.with_point is not None:
            value = Decimal(str(found.with_point)).scaleb(_SCALES[match["scale"]])
            number = float(value) if abs(value) >= 10**MAX_DIGITS or value % 1 else int(value)
            amounts[match[0]] = Amount(number, number, found.unit)
            signs |= {match["scale"], found.unit, "." * ("." in match[0]), "word" * (len(match["scale"]) > 1)}
    return amounts if len(signs - {""}) > 1 else {}


class Cells:
    """A column's cells, each distinct one parsed once."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.cells = cells
        self.filled = [cell for cell in dict.fromkeys(cells) if cell.lower() not in MISSING]
        self.amounts = {cell: found for cell in self.filled if (found := amount(cell))}
        self.amounts |= _scaled(self.filled)
        self.others = [cell for cell in self.filled if cell not in self.amounts]
        has_codes = any(cell.isdigit() for cell in self.others)  # such as the postcode 01234
        self.is_numeric = bool(self.amounts) and len(self.amounts) >= len(self.others) and not has_codes
        # For each decimal mark, a cell that can be read with no other.
        self.proofs: dict[Mark, str] = {
            "." if found.with_comma is None else ",": cell
            for cell, found in self.amounts.items()
            if self.is_numeric and None in found
        }

    def typed(self, name: str, file_mark: Mark | None, separator: str) -> tuple[Column, list[Value]]:
        if not self.is_numeric:
            return self._dates_or_text(name)
        units = sorted({found.unit for found in self.amounts.values()} - {""})
        unclear = next((c for c, found in self.amounts.items() if found.with_point != found.with_comma), "")
        mark, note = next(iter(self.proofs), file_mark), ""
        if len(units) > 1:
            return self._text(name, problem=f"mixes units ({', '.join(units)})")
        if len(self.proofs) > 1:
            both = f"{self.proofs['.']} and {self.proofs[',']}"
            return self._text(name, problem=f"mixes decimal points and decimal commas, as in {both}")
        if unclear and not mark:
            # Money has no three decimals, unless it is a price such as that of fuel, which is never in the hundreds.
            is_money = "." in unclear and bool(units) and units[0] not in _WITH_POINT
            if is_money and any(
                one.with_point == one.with_comma and abs(one.with_point or 0) >= 100 for one in self.amounts.values()
            ):
                mark, note = ",", f"has the point in {unclear} read as a thousands mark"
            elif is_money or separator == ";" or ("," in unclear and separator != ","):
                cause = f"is ambiguous: the mark in {unclear} may set off thousands or decimals"
                return self._text(name, problem=cause)
            elif "," in unclear:
                note = f"is ambiguous, and the comma in {unclear} was read as a thousands mark"
            elif not units:
                note = f"is ambiguous, and the point in {unclear} was read as a decimal point"
        read: dict[str, Value] = {cell: found.read(mark or ".") for cell, found in self.amounts.items()}
        column = Column(
            name=name,
            type="decimal" if any(isinstance(value, float) for value in read.values()) else "integer",
            unit="".join(units),
            note=note or day_numbers_note(name, read.values()),
            problem=f"holds text among its numbers, such as '{self.others[0][:40]}'" if self.others else "",
        )
        return column, list(map((read | {cell: cell for cell in self.others}).get, self.cells))

    def _dates_or_text(self, name: str) -> tuple[Column, list[Value]]:
        readings = date_readings(self.filled)
        if readings and readings[0] == readings[-1]:
            first = self.filled[0]
            note = (
                "" if re.search(r"\d{4}", first) else f"has short years, and {first} was read as {readings[0][first]}"
            )
            return Column(name=name, type="date", note=note), list(map(readings[0].get, self.cells))
        column, values = self._text(name)
        top = self.filled[:200]
        ordered = [cell for cell in top if DATE_LIKE.fullmatch(cell) or _MEASURE.fullmatch(cell)]
        figures = list(filter(_FIGURE.fullmatch, top))
        if len(set(map(len, figures))) > 1:  # those of one width, such as postcodes, sort rightly
            ordered = max(ordered, figures, key=len)
        if readings:
            column.note = f"is ambiguous: {self.filled[0]} may have the day or the month first"
        elif ordered and 2 * len(ordered) >= len(top):
            column.note = f"is text, such as '{ordered[0][:40]}', so it sorts by the alphabet"
        column.is_unordered = bool(column.note)
        return column, values

    def _text(self, name: str, note: str = "", problem: str = "") -> tuple[Column, list[Value]]:
        """Here "NA" may be Namibia, so only an empty cell is missing."""
        return Column(name=name, type="text", note=note, problem=problem), [cell or None for cell in self.cells]


def mark_of_file(columns: Iterable[Cells]) -> Mark | None:
    marks = {mark for column in columns for mark in column.proofs}
    return marks.pop() if len(marks) == 1 else None
