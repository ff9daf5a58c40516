"""Counts the rows that each filter of a query kept. It runs in the child process, on the job's database."""

import difflib
import sqlite3
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache
from typing import Any

from sqlglot import exp

from research.tools.tables.filters import Filter, find_filters, generate_sql, parse_query
from research.tools.tables.querying import fetch_rows, open_database, set_timeout

COUNT_TIMEOUT_SECONDS = 1.5
TOTAL_TIMEOUT_SECONDS = 3.0
MAX_REPORTED_FILTERS = 6
MAX_COMPARED_VALUES = 20_000
MAX_COMPARED_LITERALS = 3
MAX_COMPARED_CHARS = 100


def report_filters(sql: str, tables: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """`tables` has the `row_count` and `columns` of each table that the query read. The reply is a `FilterReport`."""
    query = parse_query(sql)
    filters = list({(one.description, one.kept_sql): one for one in find_filters(query)}.values())
    with closing(open_database([], set())) as database:
        deadline = time.monotonic() + TOTAL_TIMEOUT_SECONDS
        set_timeout(database, COUNT_TIMEOUT_SECONDS)
        is_countable = bool(filters) and _is_equivalent(database, sql, generate_sql(query))

        @cache
        def count_rows(count_sql: str) -> int | None:
            if not is_countable or not count_sql or (remaining_seconds := deadline - time.monotonic()) <= 0:
                return None
            set_timeout(database, min(remaining_seconds, COUNT_TIMEOUT_SECONDS))
            try:
                return int(database.execute(count_sql).fetchone()[0])
            except sqlite3.Error:  # a correlated subquery, or a timeout
                return None

        counts = [(one, count_rows(one.kept_sql), count_rows(one.total_sql)) for one in filters]
        # A filter without input rows is not the cause of an empty result.
        unmatched = [one for one, kept, total in counts if kept == 0 and total != 0 and one.is_required]
        conditions = [one.condition for one in unmatched if one.condition]
        set_timeout(database, COUNT_TIMEOUT_SECONDS)
        similar_values = _find_similar_values(database, conditions, tables)

    parts = list(dict.fromkeys(_format_counts(*count) for count in counts))
    if len(parts) > MAX_REPORTED_FILTERS:
        parts[MAX_REPORTED_FILTERS:] = [f"and {len(parts) - MAX_REPORTED_FILTERS} more"]
    if not any(one.restricts_input for one in filters):
        parts.insert(0, _format_unfiltered(tables, bool(filters)))
    return {
        "summary": "; ".join(parts),
        "unmatched": [one.description for one in unmatched],
        "columns": [column.name.lower() for node in conditions for column in node.find_all(exp.Column, bfs=False)],
        "similar_values": similar_values,
    }


def _is_equivalent(database: sqlite3.Connection, sql: str, generated_sql: str) -> bool:
    """Whether sqlglot's text compiles to the same bytecode as the original, or else gives the same rows."""
    try:
        original, generated = (database.execute(f"EXPLAIN {text}").fetchall() for text in (sql, generated_sql))
        return original == generated or fetch_rows(database.execute(sql)) == fetch_rows(database.execute(generated_sql))
    except sqlite3.Error:
        return False


def _format_counts(one: Filter, kept: int | None, total: int | None) -> str:
    if kept is None:
        return f"{one.description} (rows not counted)"
    return f"{one.description} {one.verb} {kept:,}{'' if total is None else f' of {total:,}'} {one.unit}"


def _format_unfiltered(tables: dict[str, dict[str, Any]], has_result_filters: bool) -> str:
    sizes = [f"{table['row_count']:,} rows" + f" of {name}" * (len(tables) > 1) for name, table in tables.items()]
    rows = f"all {' and '.join(sizes)}" if sizes else "all rows"
    return f"{rows} read" if has_result_filters else f"no filter, {rows}"


def _find_similar_values(
    database: sqlite3.Connection, conditions: Sequence[exp.Expr], tables: dict[str, dict[str, Any]]
) -> dict[str, list[str]]:
    """By column, the stored values that resemble a string literal which the column does not contain."""
    similar_values: dict[str, list[str]] = {}
    for column, literal in list(_find_compared_literals(conditions))[:MAX_COMPARED_LITERALS]:
        for name in (name for name, table in tables.items() if column in table["columns"]):
            sql = f"SELECT DISTINCT {column} FROM {name} WHERE typeof({column}) = 'text' LIMIT {MAX_COMPARED_VALUES}"
            try:
                values = [value for (value,) in database.execute(sql) if len(value) <= MAX_COMPARED_CHARS]
            except sqlite3.Error:
                continue
            if literal not in values and (key := literal.strip("%").casefold()):
                by_key = {value.casefold(): value for value in values}
                containing = sorted((other for other in by_key if key in other), key=len)
                matches = containing[:3] or difflib.get_close_matches(key, by_key, cutoff=0.75)
                similar_values.setdefault(column, []).extend(by_key[match] for match in matches)
    return similar_values


def _find_compared_literals(conditions: Sequence[exp.Expr]) -> Iterator[tuple[str, str]]:
    for condition in conditions:
        for comparison in condition.find_all(exp.EQ, exp.In, exp.Like):
            if column := comparison.find(exp.Column):
                literals = (node for node in comparison.iter_expressions() if node.is_string)
                yield from ((column.name.lower(), literal.name) for literal in literals)
