"""SQLite files, a section a table. Only stored values are read: views and the like would run the file's own SQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from typing import Any

from research.documents import Document, Section
from research.knowledge.readers.cell_values import shown
from research.knowledge.readers.file import CELLS, CHARACTERS, File, Limit
from research.knowledge.readers.tables import table_text
from research.web.characters import one_line

SIGNATURE = b"SQLite format 3\0"
TABLES = Limit(2_000, "tables")
SEARCHABLE_ROWS = 2_000
_STORED_TABLES = r"""SELECT name FROM sqlite_master
    WHERE type = 'table' AND rootpage > 0 AND name NOT LIKE 'sqlite\_%' ESCAPE '\' AND sql LIKE 'CREATE TABLE%'"""
_COMPUTED_ON_READING = 2


@dataclass(frozen=True)
class StoredTable:
    name: str
    columns: list[str]
    row_count: int
    rows: Iterator[tuple[Any, ...]]


def read_sqlite(file: File) -> Document:
    sections, cut = [], []
    for table in stored_tables(file):
        name = f"“{one_line(table.name)[:100]}”"
        rows = (["" if isinstance(cell, bytes) else shown(cell) for cell in row] for row in table.rows)
        text = table_text([table.columns, *islice(rows, SEARCHABLE_ROWS)], file)
        sections.append(Section(f"Table {name} has {table.row_count:,} rows.\n\n{text}", f"table {name}"))
        cut += [name] * (table.row_count > SEARCHABLE_ROWS)
    warning = f"Search covers the first {SEARCHABLE_ROWS:,} rows of {', '.join(cut)}. SQL queries cover all of them."
    return Document(file.label, tuple(sections), warnings=(warning,) if cut else ())


def stored_tables(file: File) -> Iterator[StoredTable]:
    with closing(sqlite3.connect(":memory:")) as database:
        # A file in WAL mode can't be opened from memory, so its header is set to the plain mode.
        database.deserialize(file.data[:18] + b"\x01\x01" + file.data[20:])
        database.text_factory = lambda data: data.decode(errors="replace")
        database.executescript("PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON; PRAGMA query_only = ON")
        names = [name for (name,) in database.execute(_STORED_TABLES)]
        file.check(TABLES, len(names))
        for name in names:
            described = database.execute(f"PRAGMA table_xinfo({_quoted(name)})")
            columns = [column[1] for column in described if column[6] != _COMPUTED_ON_READING]
            (count,) = database.execute(f"SELECT count(*) FROM {_quoted(name)}").fetchone()
            rows = database.execute(f"SELECT {', '.join(map(_quoted, columns))} FROM {_quoted(name)} NOT INDEXED")
            yield StoredTable(name, columns, count, _counted(rows, file))


def _counted(rows: sqlite3.Cursor, file: File) -> Iterator[tuple[Any, ...]]:
    for row in rows:
        file.spend(CELLS, len(row))
        file.spend(CHARACTERS, sum(len(cell) for cell in row if isinstance(cell, str | bytes)))
        yield row


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))
