"""Runs one read-only query on the job's database. It is imported in the child process."""

import sqlite3
import statistics
import time
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from functools import partial
from itertools import islice
from typing import Any

from research.tools.tables.dialect import EXACT_DIVISION
from research.tools.tables.display import MAX_COLUMNS, MAX_ROWS, cell_text, without_noise

MAX_VALUE_BYTES = 10_000_000
COMPARISON_SECONDS = 2
READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
READ_ONLY = "Only one SELECT statement can be run. The tables can't be changed, and no other file can be opened."


class Sum:
    """In decimal, so that cents add up exactly. SQLite's own would also count any text as zero."""

    def __init__(self, faults: list[str], finish: Callable[["Sum"], float | None]) -> None:
        self._faults, self._finish = faults, finish
        self.total: int | Decimal = 0
        self.count = 0

    def step(self, value: Any, sign: int = 1) -> None:
        if value is not None:
            self.total += sign * _number(value, self._faults)
            self.count += sign

    def inverse(self, value: Any) -> None:
        self.step(value, -1)

    def value(self) -> float | None:
        return self._finish(self)

    finalize = value


class Statistic:
    def __init__(self, faults: list[str], function: Callable[[list[Decimal]], Decimal], least: int) -> None:
        self._faults, self._function, self._least = faults, function, least
        self._values: list[Decimal] = []

    def step(self, value: Any) -> None:
        if value is not None:
            self._values.append(Decimal(_number(value, self._faults)))

    def finalize(self) -> float | None:
        return float(self._function(self._values)) if len(self._values) >= self._least else None


def _number(value: Any, faults: list[str]) -> int | Decimal:
    if isinstance(value, int):
        return value
    try:
        return Decimal(repr(without_noise(value)) if isinstance(value, float) else value)
    except (InvalidOperation, TypeError):
        faults.append(f"'{cell_text(value)[:40]}' is text, which can't be added up.")
        raise


def _sum(sum_: Sum) -> float | None:
    if not sum_.count:
        return None
    return sum_.total if isinstance(sum_.total, int) and abs(sum_.total) < 2**63 else float(sum_.total)


SUMS: dict[str, Callable[[Sum], float | None]] = {
    "sum": _sum,
    "total": lambda sum_: float(sum_.total),
    "avg": lambda sum_: float(sum_.total / sum_.count) if sum_.count else None,
}
STATISTICS: dict[str, tuple[Any, int]] = {"median": (statistics.median, 1), "stddev": (statistics.stdev, 2)}


def open_database(faults: list[str], used: set[tuple[str | None, str | None]]) -> sqlite3.Connection:
    """A read-only connection, which records its errors in `faults` and the columns that it reads in `used`."""

    def authorize(action: int, table: str | None, column: str | None, *_: object) -> int:
        if action == sqlite3.SQLITE_READ:
            used.add((table, column))
        if action in READING:
            return sqlite3.SQLITE_OK
        faults.append(READ_ONLY)
        return sqlite3.SQLITE_DENY

    database: Any = sqlite3.connect("file:tables.db?mode=ro&immutable=1", uri=True)
    database.execute("PRAGMA temp_store = MEMORY")
    database.execute("SELECT * FROM json_each('[]')")  # setting it up needs more than the authorizer allows
    database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
    for name, finish in SUMS.items():
        database.create_window_function(name, 1, partial(Sum, faults, finish))
    for name, (function, least) in STATISTICS.items():
        database.create_aggregate(name, 1, partial(Statistic, faults, function, least))
    database.set_authorizer(authorize)
    return database


def run_query(sql: str) -> dict[str, Any]:
    """The result and the columns that it read, or the `fault` in the query."""
    faults: list[str] = []
    used: set[tuple[str | None, str | None]] = set()
    database = open_database(faults, used)
    try:
        cursor = database.execute(sql)
        rows = fetch_rows(cursor)
        count = len(rows) + sum(1 for _ in cursor)
    except (sqlite3.Error, ValueError) as error:
        cause = READ_ONLY if "one statement" in str(error) else f"The query failed: {error}."
        return {"fault": faults[0] if faults else cause, "used": list(used)}
    if not cursor.description:
        return {"fault": READ_ONLY, "used": []}
    names = [cell_text(column[0]).replace(EXACT_DIVISION, "/").replace("`", "") for column in cursor.description]
    table = {"columns": names[:MAX_COLUMNS], "rows": rows, "total_rows": count}
    kept_remainder = EXACT_DIVISION in sql and _differs(database, sql.replace(EXACT_DIVISION, "/"), rows)
    return {"table": table, "used": list(used), "width": len(names), "kept_remainder": kept_remainder}


def fetch_rows(cursor: sqlite3.Cursor) -> list[list[str]]:
    return [list(map(cell_text, row[:MAX_COLUMNS])) for row in islice(cursor, MAX_ROWS)]


def set_timeout(database: sqlite3.Connection, seconds: float) -> None:
    """Interrupt any statement that is running `seconds` from now."""
    deadline = time.monotonic() + seconds
    database.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)


def _differs(database: sqlite3.Connection, sql: str, rows: list[list[str]]) -> bool:
    """Whether this query gives other rows, or may do so and is too slow to tell."""
    set_timeout(database, COMPARISON_SECONDS)
    try:
        return fetch_rows(database.execute(sql)) != rows
    except sqlite3.Error:
        return True
