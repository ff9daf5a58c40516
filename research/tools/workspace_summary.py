"""Describes a workspace for the prompt. These functions block on the database, so async code calls them in a thread."""

from collections.abc import Sequence

from research.citations.evidence import as_data
from research.tools.tables.catalogue import catalogue_of, may_hold_tables
from research.tools.tables.model import SQL_TYPES, Table
from research.tools.tables.schema import (
    Detail,
    describe_column,
    describe_source,
    format_outline,
    format_schema,
    join_within,
)
from research.tools.workspace import Workspace

MAX_CHARS = 4_000
MAX_FILE_LIST_CHARS = 600
MAX_TABLE_LIST_CHARS = 400
MAX_COLUMN_LIST_CHARS = 1_500
MIN_OUTLINE_CHARS = 100


def table_files(workspace: Workspace) -> dict[str, bytes]:
    return {path: workspace.read(path) for path in workspace.paths() if may_hold_tables(path)}


def workspace_tables(workspace: Workspace) -> list[Table]:
    return catalogue_of(table_files(workspace)).tables


def describe_workspace(workspace: Workspace, max_chars: int = MAX_CHARS) -> str:
    """The file names and table schemas, within `max_chars`. Empty for an empty workspace."""
    if not (paths := workspace.paths()):
        return ""
    catalogue = catalogue_of(table_files(workspace))
    files = as_data(f"Files: {join_within(paths, min(max_chars // 4, MAX_FILE_LIST_CHARS))}")
    faults = as_data(" ".join(catalogue.faults.values()))[: max_chars // 5]
    schemas = _fit_schemas(catalogue.tables, max_chars - len(files) - len(faults) - 1)
    return "\n".join(filter(None, [files, *schemas, faults]))[:max_chars]


def describe_table(table: Table) -> str:
    """The schema on one line, for a tool's message."""
    for detail in (Detail.FULL, Detail.CATEGORIES, Detail.TYPES):
        comments = ((column, describe_column(column, table.is_sampled, detail)) for column in table.columns)
        columns = [f"{column.name} {SQL_TYPES[column.type]}" + f" ({text})" * bool(text) for column, text in comments]
        if len(", ".join(columns)) <= MAX_COLUMN_LIST_CHARS:
            break
    listed = join_within(columns, MAX_COLUMN_LIST_CHARS)
    return as_data(f"Table {table.name} ({describe_source(table)}): {listed}. {' '.join(table.notes)}")


def _fit_schemas(tables: Sequence[Table], max_chars: int) -> list[str]:
    """Start with column names, then raise the detail of each table in turn while `max_chars` allows."""
    schemas = [format_schema(table, Detail.NAMES) for table in tables]
    remaining_chars = max_chars - sum(len(schema) + 1 for schema in schemas)
    if remaining_chars < 0:
        return _fit_outlines(tables, max_chars)
    for detail in (None, Detail.TYPES, Detail.CATEGORIES, Detail.FULL):
        for index, table in enumerate(tables):
            available_chars = remaining_chars + len(schemas[index])
            schema = format_schema(table, detail) if detail else format_outline(table, available_chars)
            if len(schema) <= available_chars:
                schemas[index], remaining_chars = schema, available_chars - len(schema)
    return schemas


def _fit_outlines(tables: Sequence[Table], max_chars: int) -> list[str]:
    """Column names of the leading tables, and only the table names of the rest."""
    reserved_chars = min(max_chars // 4, MAX_TABLE_LIST_CHARS) * (len(tables) > 1)
    remaining_chars, lines = max_chars - reserved_chars, list[str]()
    for index, table in enumerate(tables):
        outline = format_outline(table, max(remaining_chars // (len(tables) - index) - 1, MIN_OUTLINE_CHARS))
        if len(outline) >= remaining_chars:
            names = [omitted.name for omitted in tables[index:]]
            return [*lines, f"More tables: {join_within(names, remaining_chars + reserved_chars - 15)}"]
        lines.append(outline)
        remaining_chars -= len(outline) + 1
    return lines
