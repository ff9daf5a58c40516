"""Turns rows as people lay them out into typed columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

from research.knowledge.readers.tables import YEAR, Row, is_figure
from research.tools.tables.dates import date_readings
from research.tools.tables.model import Column, ColumnType
from research.tools.tables.names import sql_name, unused
from research.tools.tables.numbers import MISSING, Cells, Value, amount, mark_of_file
from research.tools.tables.pivots import PIVOT_HEADER, unfolded
from research.tools.tables.totals import Record, without_totals

_FOOTNOTE = re.compile(r"[*†#©]|(?:sources?|notes?|quelle|kilde|generated|exported)\b", re.I)
_UNIT = re.compile(r"(?!\W*\d|.*\d\d).{1,20}")
UNIT_SEARCH_ROWS = 200
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass
class Cleaned:
    columns: list[Column]
    rows: list[Record]
    notes: list[str] = field(default_factory=list)


def from_sheet(rows: list[Row], separator: str = "") -> Cleaned:
    """`rows` begin with the header, and may hold empty ones."""
    rows, notes = _without_footnotes(rows)
    header, *body = filter(None, rows)
    if _is_data(header, body):
        header, body = [], [header, *body]
        notes.append("The file has no header row, so its columns are numbered.")
    body = [row for row in body if row != header]  # printed reports repeat it on each page
    if len(header) > 1:
        body = [row for row in body if "".join(row).strip("-–—=")]  # dashes alone are a rule, not a record
    if units := _units(header, body[:UNIT_SEARCH_ROWS]):
        body = body[1:]
        notes.append(f"The row under the header was taken for units, and left out: {units}.")
    if separator and header and (longer := sum(len(row) > len(header) for row in body)) and 2 * longer < len(body):
        notes.append(f"Rows with more cells than the header ({longer:,}) may have values in the wrong columns.")
    table = from_text(header, body, separator)
    if body and (pivot := unfolded(header, body, table.rows, _numeric(table))):
        header, *body = pivot
        table = from_text(header, body, separator)
        notes.append("Rows that sum up the group below them were left out. Their names are in pivot_group.")
    elif header and header[0].lower() == PIVOT_HEADER:
        notes.append("This is a pivot table. If some rows sum up a group of others, leave them out of sums.")
    kept, about_totals = without_totals(table.rows, _numeric(table))
    if len(kept) < len(body):  # "Total" no longer stands among a column's years or dates
        still_there = set(map(id, kept))
        body = [row for row, typed in zip(body, table.rows, strict=True) if id(typed) in still_there]
        table = from_text(header, body, separator)
    table.notes = [*about_totals, *notes]
    if len(table.columns) > 1 and body and body[0][0] and (gaps := sum(not row[0] for row in body)):
        first = table.columns[0]
        first.note = first.note or f"has empty cells ({gaps:,}). If they mean “as above”, sums by it are too low"
    return table


def _numeric(table: Cleaned) -> list[int]:
    return [at for at, column in enumerate(table.columns) if column.type in ("integer", "decimal")]


def from_text(header: Row, body: Sequence[Row], separator: str = "") -> Cleaned:
    width = max(map(len, [header, *body]))
    header = header + [""] * (width - len(header))
    cells = {at: Cells([row[at] if at < len(row) else "" for row in body]) for at in range(width)}
    cells = {at: column for at, column in cells.items() if header[at] or column.filled}
    mark, names = mark_of_file(cells.values()), _names([header[at] for at in cells])
    typed = [column.typed(name, mark, separator) for name, column in zip(names, cells.values(), strict=True)]
    columns = [column.model_copy(update={"header": header[at]}) for at, (column, _) in zip(cells, typed, strict=True)]
    return Cleaned(columns, list(zip(*(values for _, values in typed), strict=True)))


def from_database(header: Row, rows: list[Record]) -> Cleaned:
    """Its values are typed already. Only a column that is all text may be numbers in disguise, as after an import."""
    columns, values = [], []
    for at, name in enumerate(_names(header)):
        cells: list[Value] = [row[at] for row in rows]
        kinds = set(map(type, cells)) - {type(None)}
        kind: ColumnType = "integer" if kinds == {int} else "decimal" if kinds and kinds <= {int, float} else "text"
        column = Column(name=name, type=kind)
        if str in kinds and bytes not in kinds:
            texts = Cells(["" if cell is None else str(cell) for cell in cells])
            found, read = texts.typed(name, None if kinds == {str} else ".", "")
            column, cells = found, cells if found.type == "text" else read
        columns.append(column.model_copy(update={"header": header[at]}))
        values.append(cells)
    return Cleaned(columns, list(zip(*values, strict=True)))


def _names(header: Row) -> list[str]:
    names: dict[str, None] = {}
    for number, text in enumerate(header, 1):
        names[unused(sql_name(text) or f"column_{number}", names)] = None
    return list(names)


def _without_footnotes(rows: list[Row]) -> tuple[list[Row], list[str]]:
    """Lone texts at the foot, from the first that is set apart or reads like a note."""
    end = len(rows)
    if sum(map(bool, rows[0])) > 1:
        for at in range(len(rows) - 1, 1, -1):
            filled = list(filter(None, rows[at]))
            if len(filled) > 1 or any(map(amount, filled)):
                break
            if not filled or _FOOTNOTE.match(filled[0]):
                end = at
    notes = [cell for row in rows[end:] for cell in row if cell]
    return rows[:end], [f"Text under the table was left out: “{' '.join(notes)[:150]}”."] if notes else []


def _units(header: Row, body: list[Row]) -> str:
    """The first row, if it has only short words, each over a column of numbers or dates."""
    if len(header) < 2 or len(body) < 3:
        return ""
    units = []
    for name, first, *rest in zip_longest(header, *body, fillvalue=""):
        if first.lower() not in MISSING:
            if not _UNIT.fullmatch(first) or ((below := Cells(rest)).others and not date_readings(below.filled)):
                return ""
            units.append(f"{name} in {first}" if below.filled else "")
    return ", ".join(units)[:300] if all(units) else ""


def _is_data(first: Row, body: list[Row]) -> bool:
    """Whether the first row holds figures, and not the years, months or ranks that may name columns."""
    found = [number.with_point for cell in first if is_figure(cell) and (number := amount(cell))]
    if body and _DAY.match(first[0]) and _DAY.match(body[0][0]):
        return True
    below = [row[at] for at, cell in enumerate(first) if YEAR.fullmatch(cell) for row in body if at < len(row)]
    if any(below) and all(YEAR.fullmatch(cell) for cell in below if cell):  # under a heading, they would be amounts
        return True
    counts_up = len(found) > 1 and all(isinstance(a, int) and b == a + 1 for a, b in pairwise(found))
    return bool(found) and not counts_up
