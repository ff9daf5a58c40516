"""Reads a column of dates as ISO dates, which sort as text."""

import re
from collections.abc import Iterable, Sequence
from datetime import date

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = r"(?:jan|febr?)(?:uary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sept?|(?:sept|nov|dec)(?:ember)?"
_MONTH += r"|oct(?:ober)?"
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d[\d:.]*Z?)?")
_TIME = r"(?: (?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d)?))?"
_FORMS = [
    re.compile(form + _TIME, re.I)
    for form in (
        r"(?P<first>\d\d?)[/-](?P<second>\d\d?)[/-](?P<year>\d{4}|\d\d)",
        r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
        r"(?P<year>\d{4})[/.-](?P<month>\d\d?)[/.-](?P<day>\d\d?)",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[ /-](?P<month>{_MONTH})[.,]?[ /-](?P<year>\d{{4}}|\d\d)",
        rf"(?P<month>{_MONTH})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}})",
    )
]
# What is ordered by time, and otherwise by the alphabet.
DATE_LIKE = re.compile(
    rf"\d\d?[./-]\d\d?[./-]\d\d.*|\d\d?[./-]\d{{4}}|(?:\d\d?\W{{0,2}})?(?:{_MONTH})\b[\W\d]*(?:[ap]m)?|Q[1-4]\W+\d+",
    re.I,
)
CENTURY_TURNS = 69  # as in POSIX
_NAMES_A_DATE = re.compile(r"(?:^|_)(?:date|datum|dato|fecha|day)(?:_|$)")


def date_readings(cells: Sequence[str]) -> list[dict[str, str]]:
    """Each way to read all of them: with the day first, and with the month first."""
    if all(map(_ISO.fullmatch, cells)):
        return [{cell: cell for cell in cells}] if cells else []
    readings = []
    for day_first in (True, False):
        try:
            readings.append({cell: _iso(cell, day_first) for cell in cells})
        except ValueError:
            continue
    return readings


def day_numbers_note(name: str, values: Iterable[object]) -> str:
    """A date that lost its format in Excel is a count of days. It isn't converted, as "sales to date" is not one."""
    if _NAMES_A_DATE.search(name) and all(isinstance(v, int | float) and 20_000 < v < 60_000 for v in values):
        return f"may hold Excel's day numbers, which date({name} + 2415018.5) turns into dates"
    return ""


def _iso(cell: str, day_first: bool) -> str:
    if not (match := next(filter(None, (form.fullmatch(cell) for form in _FORMS)), None)):
        raise ValueError(cell)
    names = ("day", "month") if "day" in match.groupdict() else ("first", "second")[:: 1 if day_first else -1]
    day, month = match.group(*names)
    year = int(match["year"])
    if len(match["year"]) == 2:
        year += 2000 if year < CENTURY_TURNS else 1900
    number = int(month) if month.isdigit() else MONTHS.index(month[:3].lower()) + 1
    time = f" {match['hour']:0>2}{match['rest']}" if match["hour"] else ""
    return f"{date(year, number, int(day))}{time}"
