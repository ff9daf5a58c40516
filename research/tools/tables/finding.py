"""Finds the tables in a file, through the document readers."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from research.knowledge.readers import reading
from research.knowledge.readers.cell_values import shown
from research.knowledge.readers.database import stored_tables
from research.knowledge.readers.delimited import delimited_rows
from research.knowledge.readers.file import CELLS, MEGABYTE, File, Limit
from research.knowledge.readers.formats import CSV, JSON, SQLITE, XLS, XLSX
from research.knowledge.readers.records import json_values
from research.knowledge.readers.tables import Row, sheet_tables
from research.knowledge.readers.workbook import open_xls, open_xlsx
from research.tools.tables.cleaning import Cleaned, from_database, from_sheet, from_text

FORMATS = (CSV, XLSX, XLS, JSON, SQLITE)
SUFFIXES = tuple(suffix for kind in FORMATS for suffix in kind.suffixes)
COLUMNS = Limit(2_000, "columns")  # SQLite's own
SAMPLE_BYTES = MEGABYTE
JSON_DEPTH = 4


@dataclass(frozen=True)
class Found:
    part: str  # its sheet or key, where the file has several
    table: Cleaned
    estimate: int | None = None  # of the rows, where only the first were read
    has_own_name: bool = False


def find_tables(path: str, data: bytes, sample: int | None = None) -> list[Found]:
    """With `sample`, only about so many rows of each are read."""
    file = File(data, path)
    with reading(file) as kind:
        if kind is CSV:
            found = _delimited(file, sample)
        elif kind in (XLSX, XLS):
            found = _workbook(file, kind is XLSX, sample)
        elif kind is JSON:
            found = _records(file, sample)
        else:
            found = list(_database(file, sample)) if kind is SQLITE else []
    file.check(COLUMNS, max((len(one.table.columns) for one in found), default=0))
    return [one for one in found if one.table.columns]


def _delimited(file: File, sample: int | None) -> list[Found]:
    data, end = file.data, file.data.rfind(b"\n", 0, SAMPLE_BYTES)
    is_cut = bool(sample) and len(data) > SAMPLE_BYTES and end > 0
    if is_cut:
        start = data[: end + data.startswith(b"\xfe\xff")]
        if start.count(b'"') % 2:  # within a quoted value
            start = start[: start.rfind(b'"') & ~1]
        file = replace(file, data=start)
    rows, separator, warnings = delimited_rows(file)
    found = _sheet("", rows, file, sample, separator, warnings)
    cut = [one for one in found if one.estimate] or found[-1:] * is_cut
    return [replace(one, estimate=data.count(b"\n") - 1) if one in cut else one for one in found]


def _workbook(file: File, is_new: bool, sample: int | None) -> list[Found]:
    with (open_xlsx if is_new else open_xls)(file, _exact) as book:
        visible = ((name, rows) for name, is_hidden, rows in book.sheets if not is_hidden)
        found = [one for name, rows in visible for one in _sheet(name, rows, file, sample, "", book.warnings)]
    return found if len({one.part for one in found}) > 1 else [replace(one, part="") for one in found]


def _sheet(
    name: str, rows: Iterable[Row], file: File, sample: int | None, separator: str, warnings: tuple[str, ...]
) -> list[Found]:
    top = list(islice(rows := iter(rows), sample))
    found = [Found(name, from_sheet(table, separator)) for _, table in sheet_tables(top, file) if any(table)]
    for one in found:
        one.table.notes += warnings
    if found and next(rows, None) is not None:
        found[-1] = replace(found[-1], estimate=len(found[-1].table.rows))
    if len(found) > 1 and _is_preamble(found[0].table, found[1].table):  # the data gets the plain name
        found[:2] = found[1], found[0]
    return found


def _is_preamble(first: Cleaned, second: Cleaned) -> bool:
    """A few labels and their values, such as a download's source and date."""
    return len(first.columns) <= 2 < len(second.columns) and len(first.rows) < min(len(second.rows), 10)


def _exact(value: object, number_format: str = "General") -> str:
    """A number with all of its digits, whatever its format hides, and never with three decimals like "1.234"."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return shown(value, number_format)
    text = shown(value)
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text


def _database(file: File, sample: int | None) -> Iterator[Found]:
    for stored in stored_tables(file):
        table = from_database(stored.columns, list(islice(stored.rows, sample)))
        yield Found(stored.name, table, stored.row_count if len(table.rows) < stored.row_count else None, True)


def _records(file: File, sample: int | None) -> list[Found]:
    values = list(json_values(file, json.JSONDecoder(strict=False)))
    is_one_record = file.suffix != ".json" and isinstance(values[0], dict)
    lists = list(_lists(values[0] if len(values) == 1 and not is_one_record else values, "", 0))
    found = []
    for key, records in lists:
        flat = [dict(_flattened(record, "", 0)) for record in records[:sample]]
        header = list({name: None for record in flat for name in record})
        file.spend(CELLS, len(header) * len(flat))
        table = from_text(header, [[record.get(name, "") for name in header] for record in flat])
        found.append(Found(key if len(lists) > 1 else "", table, len(records) if len(flat) < len(records) else None))
    return found


def _lists(value: Any, key: str, depth: int) -> Iterator[tuple[str, list[dict[str, Any]]]]:
    """The lists of records, also where an API wraps them, or sends a list for each column."""
    if depth > JSON_DEPTH or not value or not isinstance(value, list | dict):
        return
    if isinstance(value, dict):
        if len(value) > 1 and all(map(_is_series, value.values())) and len(set(map(len, value.values()))) == 1:
            yield key, [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
        for name, item in value.items():
            yield from _lists(item, name, depth + 1)
    elif all(isinstance(item, dict) for item in value):
        yield key, value
    elif len(value) > 1 and all(map(_is_series, value)) and all(isinstance(name, str) for name in value[0]):
        yield key, [dict(zip(value[0], row, strict=False)) for row in value[1:]]
    else:
        for item in value:
            yield from _lists(item, key, depth + 1)


def _is_series(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and not any(isinstance(item, list | dict) for item in value)


def _flattened(record: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        if isinstance(value, dict) and depth < JSON_DEPTH:
            yield from _flattened(value, f"{prefix}{key} ", depth + 1)
        else:
            is_plain = not isinstance(value, list | dict | bool)
            text = _exact(value) if is_plain else json.dumps(value, ensure_ascii=False)
            yield (prefix + key).encode(errors="replace").decode(), text.encode(errors="replace").decode().strip()
