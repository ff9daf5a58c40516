"""Messages that tell the model how to correct a query that failed or matched no rows."""

import difflib
from collections.abc import Collection, Sequence

from pydantic import BaseModel

from research.citations.evidence import as_data
from research.tools.tables.model import Table
from research.tools.tables.schema import describe_column, join_within, quote_literal

MAX_OUTLINE_CHARS = 800
MAX_HINTS = 4
DATE_FUNCTIONS = {"year", "month", "day", "quarter", "date_trunc", "date_part", "datepart", "date_format", "to_char"}
DATE_HINT = "Use strftime('%Y', column) for the year and strftime('%Y-%m', column) for the month."


class FilterReport(BaseModel):
    summary: str = "filter could not be determined"
    unmatched: list[str] = []  # descriptions of the filters that kept 0 rows
    columns: list[str] = []  # the columns in those filters
    similar_values: dict[str, list[str]] = {}  # by column, stored values that resemble a literal in those filters


def explain_empty_result(report: FilterReport, tables: Sequence[Table], used_columns: Collection[str]) -> str:
    """`tables` are fully loaded, so their profiles cover every row."""
    names = list(dict.fromkeys(report.columns)) if report.unmatched else sorted(used_columns)
    hints = []
    for name, table, column in ((n, t, c) for n in names for t in tables for c in t.columns if c.name == n):
        label = f"{table.name}.{name}" if len(tables) > 1 else name
        if column.type == "text" and (similar := report.similar_values.get(name)) and len(column.profile.values) > 8:
            hints.append(f"Similar values of {label}: {', '.join(map(quote_literal, dict.fromkeys(similar)))}.")
        elif values := describe_column(column.model_copy(update={"note": "", "problem": ""}), is_sampled=False):
            hints.append(f"Values of {label}: {values}.")
    cause = f"No rows match the {'; '.join(report.unmatched[:2])}." if report.unmatched else "The result has no rows."
    advice = "If the query used a wrong value, correct it. Otherwise say that nothing matches."
    return as_data(" ".join([cause, *hints[:MAX_HINTS], advice]))


def explain_failure(fault: str, tables: Sequence[Table], query_words: Collection[str]) -> str:
    """Add a hint for SQLite's error message, and the columns of the tables that the query names."""
    kind, _, name = fault.removeprefix("The query failed: ").rstrip(".").lower().partition(": ")
    if (kind == "no such function" and name in DATE_FUNCTIONS) or ("syntax" in name and "extract" in query_words):
        return f"{fault} {DATE_HINT}"
    if kind == "no such function":
        return f"{fault} Use SQLite's functions."
    if kind.startswith("misuse of aggregate"):
        return f"{fault} Put a condition on an aggregate in HAVING, and a nested aggregate in a subquery."
    if kind == "ambiguous column name":
        return f"{fault} Prefix it with its table, as in table.{name}."
    if kind == "no such table" or not (relevant := [table for table in tables if table.name in query_words]):
        relevant = list(tables)
    hint = ""
    if kind in ("no such table", "no such column"):
        columns = [column.name for table in relevant for column in table.columns]
        candidates = columns if kind == "no such column" else [table.name for table in tables]
        name = name.rpartition(".")[2]
        if (matches := difflib.get_close_matches(name, candidates, 1)) and matches != [name]:
            hint = f" Did you mean {matches[0]}?"
    max_chars = max(MAX_OUTLINE_CHARS // len(relevant), 150)
    outlines = [f"{one.name}({join_within([column.name for column in one.columns], max_chars)})" for one in relevant]
    return f"{fault}{hint} Tables: {join_within(outlines, MAX_OUTLINE_CHARS + 200)}."
