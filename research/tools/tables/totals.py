"""Finds the rows that add up other rows, which would make every sum count twice."""

import math
import re
import statistics
from collections.abc import Sequence
from functools import lru_cache

from research.tools.tables.numbers import Value

_WORD = r"(?:(?:grand|sub)[ -]?)?(?:totals?|totale|totaal|totalt|sum|summe|summa|suma|gesamt|insgesamt|gesamtsumme)"
_WORD += r"|zwischensumme|i alt|yhteensä|razem|celkem|итого|всего|合計|合计|总计|小計"
BARE = re.compile(rf"\W*(?:{_WORD})\W*", re.I)
WITHIN = re.compile(rf"\b(?:{_WORD})\b", re.I)
WHOLE = re.compile(r"all(?: \w+s)?|(?:the )?world|worldwide|global|overall|combined|nationwide|national", re.I)
STATISTIC = re.compile(r"(?:average|mean|median|durchschnitt|mittelwert)\W*", re.I)
MAX_LABEL_CHARS = 60
LABEL_COLUMNS = 3  # further right, “Total” may be a value, as in a total loss
IF_TOTAL = "If it is a total, leave it out of sums."

Record = Sequence[Value]


def without_totals(rows: list[Record], numeric: Sequence[int]) -> tuple[list[Record], list[str]]:
    """The other rows, and a note on what was left out or looks doubtful. `numeric` are the columns of numbers."""
    if len(rows) < 2:
        return rows, []
    if len(rows[0]) < 2:
        return _without_closing_sum(rows, numeric)
    rows, about_averages = _without_averages(rows, numeric)
    rows, notes = _without_sums(rows, numeric)
    return rows, notes + about_averages + _doubts(rows, numeric) * (not notes)


def _without_closing_sum(rows: list[Record], numeric: Sequence[int]) -> tuple[list[Record], list[str]]:
    """In a short column of small numbers, such as 1, 2, 3, it may be chance."""
    if len(rows) < 3 or _agreements(rows[-1], sums := _sums(rows[:-1], numeric), 1e-9) != [True]:
        return rows, []
    if len(rows) > 3 and abs(sums[0]) >= 100:
        return rows[:-1], [f"The last row, {rows[-1][0]!r}, is the sum of the others, and was left out."]
    return rows, [f"The last row, {rows[-1][0]!r}, equals the sum of the others, and was kept. {IF_TOTAL}"]


def _without_averages(rows: list[Record], numeric: Sequence[int]) -> tuple[list[Record], list[str]]:
    """Those at the foot. "Average" may also be a grade, so its figures must bear it out."""
    notes: list[str] = []
    while len(rows) > 2 and STATISTIC.fullmatch(label := _first_text(rows[-1])):
        plain = [row for row in rows if not _label(row) and not STATISTIC.fullmatch(_first_text(row))]
        middle = statistics.median if label.lower().startswith("median") else statistics.fmean
        columns = {at: [cell for row in plain if isinstance(cell := row[at], int | float)] for at in numeric}
        middles = {at: middle(cells) for at, cells in columns.items() if cells}
        if not any(_agreements(rows[-1], middles, 0.01)) and not _label(rows[-2]):
            return rows, [*notes, f"The row “{label}” was kept. If it sums up the others, leave it out."]
        rows, notes = rows[:-1], [*notes, f"The row “{label}” was left out."]
    return rows, notes


def _doubts(rows: list[Record], numeric: Sequence[int]) -> list[str]:
    """A first or last row may sum up the others under any name, such as "Europe"."""
    for row, others in ((rows[-1], rows[:-1]), (rows[0], rows[1:])) if len(rows) > 3 else ():
        if (name := _first_text(row)[:MAX_LABEL_CHARS]) and _matches(row, _sums(others, numeric), 1e-9):
            return [f"The row “{name}” equals the sum of the others, and was kept. {IF_TOTAL}"]
    return []


def _without_sums(rows: list[Record], numeric: Sequence[int]) -> tuple[list[Record], list[str]]:
    labels = {at: label for at, row in enumerate(rows) if (label := _label(row))}
    foot = len(rows) - 1
    if not (plain := [row for at, row in enumerate(rows) if at not in labels]):
        return rows, []  # every row is of something like "Population, total"
    grand, totals, start = _sums(plain, numeric) if labels else {}, set[int](), 0
    for at, label in labels.items():
        group, least = rows[start:at], 1 if BARE.fullmatch(label) or totals else 2
        if (len(group) >= least and _matches(rows[at], _sums(group, numeric))) or (
            len(plain) >= least and (at == foot or len(label.split()) <= 2) and _matches(rows[at], grand)
        ):
            totals.add(at)
        start = at + 1
    totals |= _sums_of_peers(rows, labels, plain, numeric)
    notes = []
    leading = (*rows[foot][:LABEL_COLUMNS], _first_text(rows[foot]))
    if labels.keys() - totals == {foot} and BARE.fullmatch(labels[foot]) and labels[foot] in leading:
        totals.add(foot)
        if _agreements(rows[foot], grand, 0):
            notes.append(f"The file's own row “{labels[foot]}” is not the sum of the rows above it.")
    if not labels and _is_unlabelled_total(rows, numeric):
        totals.add(foot)
    if totals:
        shown = _first_text(rows[max(totals)])[:MAX_LABEL_CHARS] or "the last row"
        rest = f" and {len(totals) - 1} more" * (len(totals) > 1)
        notes.insert(0, f"Rows of totals were left out: “{shown}”{rest}.")
    left = ((at, label) for at, label in labels.items() if at not in totals)
    if kept := [label for at, label in left if at == foot or BARE.fullmatch(label) or WHOLE.fullmatch(label)]:
        notes.append(f"Rows marked “{kept[0]}” were kept. If they are totals, leave them out of sums.")
    return [row for at, row in enumerate(rows) if at not in totals], notes


def _sums_of_peers(rows: list[Record], labels: dict[int, str], plain: list[Record], numeric: Sequence[int]) -> set[int]:
    """Such as "World, 2021", which sums up the other rows of 2021, wherever they stand."""
    found = set()
    wholes = [at for at, label in labels.items() if WHOLE.fullmatch(label) or BARE.fullmatch(label)]
    for key in range(min(len(rows[0]), LABEL_COLUMNS) if wholes else 0):
        peers: dict[Value, list[Record]] = {rows[at][key]: [] for at in wholes}
        for row in plain:
            peers.get(row[key], []).append(row)
        others = [at for at in numeric if at != key]
        sums = {value: _sums(group, others) for value, group in peers.items() if len(group) > 1}
        found |= {at for at in wholes if _matches(rows[at], sums.get(rows[at][key], {}))}
    return found


def _label(row: Record) -> str:
    for at, cell in enumerate(row):
        if not isinstance(cell, str) or len(cell) > MAX_LABEL_CHARS:
            continue
        if _is_label(cell, at < LABEL_COLUMNS or cell is _first_text(row)):
            return cell
    return ""


@lru_cache(maxsize=4096)  # a large table repeats its dates and names
def _is_label(cell: str, is_leading: bool) -> bool:
    return bool((WITHIN.search(cell) or WHOLE.fullmatch(cell)) if is_leading else BARE.fullmatch(cell))


def _first_text(row: Record) -> str:
    return next((cell for cell in row if isinstance(cell, str)), "")


def _sums(rows: Sequence[Record], numeric: Sequence[int]) -> dict[int, float]:
    return {at: math.fsum(cell for row in rows if isinstance(cell := row[at], int | float)) for at in numeric}


def _agreements(row: Record, sums: dict[int, float], tolerance: float) -> list[bool]:
    cells = ((cell, total) for at, total in sums.items() if isinstance(cell := row[at], int | float) and cell)
    return [math.isclose(cell, total, rel_tol=tolerance) for cell, total in cells]


def _matches(row: Record, sums: dict[int, float], tolerance: float = 1e-3) -> bool:
    """Published totals are often rounded, and some of a total row's cells are averages."""
    agreements = _agreements(row, sums, tolerance)
    return any(agreements) and 3 * sum(agreements) >= len(agreements)


def _is_unlabelled_total(rows: list[Record], numeric: Sequence[int]) -> bool:
    *above, last = rows
    if len(above) < 2 or last[0] is not None or _first_text(last) or any(row[0] is None for row in above):
        return False
    agreements = _agreements(last, _sums(above, numeric), 1e-9)
    return bool(agreements) and all(agreements)
