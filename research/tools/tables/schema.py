"""Formats tables as SQL schemas with sample values, for a prompt. File text passes through `as_data`."""

from collections.abc import Sequence
from enum import IntEnum

from research.citations.evidence import as_data
from research.tools.tables.catalogue import SAMPLE_ROWS
from research.tools.tables.model import SQL_TYPES, Column, Table

MAX_VALUE_CHARS = 50
MAX_VALUE_LIST_CHARS = 300
MAX_EXAMPLES = 3
MAX_EXAMPLE_LIST_CHARS = 60
MAX_OUTLINE_CHARS = 800
DATE_FORMAT = "'YYYY-MM-DD'"


class Detail(IntEnum):
    NAMES = 0
    TYPES = 1  # adds types, date formats, units and warnings
    CATEGORIES = 2  # adds complete value lists and date ranges
    FULL = 3  # adds examples, numeric ranges and NULLs


def format_schema(table: Table, detail: Detail) -> str:
    """A CREATE TABLE statement. Columns without a comment share a line."""
    if detail is Detail.NAMES:
        return format_outline(table, MAX_OUTLINE_CHARS)
    lines = [as_data(f"CREATE TABLE {table.name} ( -- {describe_source(table, detail >= Detail.CATEGORIES)}")]
    uncommented: list[str] = []
    for index, column in enumerate(table.columns, 1):
        definition = f"{column.name} {SQL_TYPES[column.type]}" + "," * (index < len(table.columns))
        if comment := describe_column(column, table.is_sampled, detail):
            lines += [" ".join(uncommented), as_data(f"{definition} -- {comment}")]
            uncommented = []
        else:
            uncommented.append(definition)
    lines += [" ".join(uncommented), as_data(f"); -- {' '.join(table.notes)}") if table.notes else ");"]
    return "\n".join(filter(None, lines))


def format_outline(table: Table, max_chars: int) -> str:
    prefix = f"CREATE TABLE {table.name} ("
    return f"{prefix}{join_within([column.name for column in table.columns], max_chars - len(prefix) - 2)});"


def describe_source(table: Table, has_values: bool = True) -> str:
    if not table.is_sampled:
        return f"{table.file}, {table.row_count:,} row{'s' * (table.row_count != 1)}"
    qualifier = "about" if table.row_count > SAMPLE_ROWS else "at least"
    caveat = "; values are from the first rows only" * has_values
    return f"{table.file}, {qualifier} {table.row_count:,} rows{caveat}"


def describe_column(column: Column, is_sampled: bool, detail: Detail = Detail.FULL) -> str:
    profile = column.profile
    remarks = [
        _describe_date_format(column),
        _describe_values(column, is_sampled, detail),
        column.unit and f"in {column.unit}",
        ("has NULLs" if profile.distinct_count else "only NULLs") * (profile.has_nulls and detail is Detail.FULL),
        column.problem,
        column.note,
    ]
    return as_data("; ".join(filter(None, remarks)))


def quote_literal(value: str) -> str:
    text = value if len(value) <= MAX_VALUE_CHARS else f"{value[:MAX_VALUE_CHARS]}…"
    return "'{}'".format(text.replace("'", "''"))


def join_within(items: Sequence[str], max_chars: int) -> str:
    """Join the leading `items` that fit in `max_chars`, and count the rest."""
    if len(text := ", ".join(items)) <= max_chars:
        return text
    length, count = len(f" and {len(items)} more") - 2, 0
    while (length := length + len(items[count]) + 2) <= max_chars:
        count += 1
    return f"{', '.join(items[:count])} and {len(items) - count} more" if count else "…"


def _describe_date_format(column: Column) -> str:
    if column.type != "date":
        return ""
    has_time = any(len(bound) > len("2000-01-01") for bound in column.profile.value_range or ())
    return DATE_FORMAT + " with time" * has_time


def _describe_values(column: Column, is_sampled: bool, detail: Detail) -> str:
    profile = column.profile
    if detail < Detail.CATEGORIES:
        return ""
    if profile.value_range and (column.type == "date" or detail is Detail.FULL):
        bounds = map(quote_literal, profile.value_range) if column.type == "date" else profile.value_range
        return "e.g. " * is_sampled + " to ".join(dict.fromkeys(bounds))
    if not profile.values:
        return ""
    literals = list(map(quote_literal, profile.values))
    listed = ", ".join(sorted(literals))
    if len(literals) == profile.distinct_count and len(listed) <= MAX_VALUE_LIST_CHARS:
        is_verbatim = as_data(listed) == listed and max(map(len, profile.values)) <= MAX_VALUE_CHARS
        return f"one of {listed}" if is_verbatim and not is_sampled else f"e.g. {listed}"
    if detail < Detail.FULL:
        return ""
    examples = literals[:MAX_EXAMPLES]
    while len(examples) > 1 and len(", ".join(examples)) > MAX_EXAMPLE_LIST_CHARS:
        examples.pop()
    return f"e.g. {', '.join(examples)}"
