"""Writes rows as a pipe table, and finds the tables and their headers in a sheet."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, zip_longest

from research.knowledge.readers.file import CELLS, CHARACTERS, File, Limit
from research.web.characters import one_line

Row = list[str]
HEADER_SEARCH_ROWS = 40
MAX_GROUP_CHARACTERS = 60
_PADDED_CELLS = Limit(2 * CELLS.amount, "cells, counting the empty ones in its tables")
_FIGURE = re.compile(r"[^\w]{0,3}\d[\d\W]*+")
YEAR = re.compile(r"(?:19|20)\d\d")


def pipe_table(rows: list[Row]) -> str:
    width = max(map(len, rows))
    padded = ([cell.replace("|", "\\|") for cell in row] + [""] * (width - len(row)) for row in rows)
    lines = [f"| {' | '.join(row)} |" for row in padded]
    lines.insert(1, "|" + " --- |" * width)
    return "\n".join(lines)


def table_text(rows: Iterable[Row], file: File) -> str:
    """A table in a document. One with a single row or column is only a frame around text."""
    return "\n\n".join(_table([row for row in _tidied(rows, file) if row], file))


def sheet_text(rows: Iterable[Row], file: File) -> str:
    """Titles and notes above a table become paragraphs, so that the table begins with its real header."""
    blocks: list[str] = []
    for titles, table in sheet_tables(rows, file):
        # An export's comment lines begin with "#", which would make headings of them.
        blocks += (" ".join(filter(None, row)).removeprefix("# ") for row in titles if row)
        blocks += _table([row for row in table if row], file)
    return "\n\n".join(blocks)


def sheet_tables(rows: Iterable[Row], file: File) -> Iterator[tuple[list[Row], list[Row]]]:
    """For each table in a sheet, the rows above its header, and the rows from its header on."""
    for table in _tables(_tidied(rows, file)):
        start = _header_at(table)
        if start and (header := _grouped(table[start - 1], table[start])):
            table[start - 1 : start + 1] = [[], header]
        yield table[:start], table[start:]


def is_figure(cell: str) -> bool:
    """A number, amount or date. A bare year is as likely to name a column."""
    return bool(_FIGURE.fullmatch(cell)) and not YEAR.fullmatch(cell)


def _tidied(rows: Iterable[Row], file: File) -> Iterator[Row]:
    for row in rows:
        if not any(row):
            yield []
            continue
        end = len(row) if row[-1].strip() else next((at for at in range(len(row), 0, -1) if row[at - 1].strip()), 0)
        file.spend(CELLS, end)
        file.spend(CHARACTERS, len(whole := "".join(row)))
        yield list(map(str.strip if _is_plain(whole) else _tidied_cell, row[:end]))


def _tidied_cell(cell: str) -> str:
    return cell.strip() if _is_plain(cell) else one_line(cell)


def _is_plain(text: str) -> bool:
    """Most rows are, and cleaning each cell would take most of a sheet's time."""
    return text.isascii() and text.isprintable() and "  " not in text


def _table(rows: list[Row], file: File) -> list[str]:
    used = sorted({column for row in rows for column, cell in enumerate(row) if cell})
    if len(rows) < 2 or len(used) < 2:
        return ["\n".join(" | ".join(filter(None, row)) for row in rows)] if rows else []
    file.spend(_PADDED_CELLS, len(rows) * len(used))
    if used[-1] >= len(used):
        rows = [[row[column] for column in used if column < len(row)] for row in rows]
    return [pipe_table(rows)]


def _tables(rows: Iterable[Row]) -> Iterator[list[Row]]:
    """An empty row ends a table only if a new header follows. Otherwise it stays, as one empty row."""
    table: list[Row] = []
    titles: list[Row] = []  # lone cells, which go with the rows after them
    for block in (list(run) for filled, run in groupby(rows, bool) if filled):
        if all(_filled(row) == 1 for row in block):
            titles += [*block, []]
            continue
        if table and _starts_table(table[-2], block):
            yield table
            table = []
        table += [*titles, *block, []]
        titles = []
    yield table + titles


def _starts_table(above: Row, block: list[Row]) -> bool:
    """Whether the block has names where the rows above and below have figures."""
    header, *body = block[(start := _header_at(block)) : start + 2]
    if not body or any(map(is_figure, header)) or not any(map(is_figure, above)):
        return False
    names = {name for name, cell in zip(header, body[0], strict=False) if name and is_figure(cell)}
    return len(names) > (0 if start else 1)  # without a title above it, a single name may be just "n/a"


def _header_at(rows: list[Row]) -> int:
    top = rows[:HEADER_SEARCH_ROWS]
    width = max(map(_filled, top), default=0)
    for at, row in enumerate(top):
        filled, below = _filled(row), top[at + 1] if at + 1 < len(top) else []
        if filled == width:
            return at
        if not below or next(filter(None, row), ":").endswith(":"):  # set apart, or a label and its value
            continue
        if filled == width - 1 and not row[0] and len(row) == len(below):  # the corner is often left empty
            return at
        # Some columns may have no name. Figures in the next row show that it is no header itself.
        if filled > 0.7 * width or (filled > 1 and not any(map(is_figure, row)) and any(map(is_figure, below))):
            return at
    return 0


def _grouped(above: Row, header: Row) -> Row:
    """Where names repeat, the row above tells them apart, as with "2023 Q1" and "2024 Q1"."""
    names = list(filter(None, header))
    if len(set(names)) == len(names) or _filled(above) < 2 or max(map(len, above)) > MAX_GROUP_CHARACTERS:
        return []
    group, joined = "", []
    for label, name in zip_longest(above, header, fillvalue=""):
        group = label or group
        joined.append(name if name == group else f"{group} {name}".strip())
    return joined


def _filled(row: Row) -> int:
    return len(row) - row.count("")
