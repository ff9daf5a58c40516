"""Writes what a query or a script gave as a passage, short enough for any model's prompt."""

from research.knowledge.readers.tables import pipe_table
from research.results import TableExhibit
from research.web.characters import one_line

MAX_CHARS = 3_000
MAX_CELL_CHARS = 200
DIGITS = "0123456789.,"


def table_as_text(table: TableExhibit, max_chars: int = MAX_CHARS) -> str:
    """As many rows as fit. Where some don't, it says so."""
    if not table.rows or not table.columns:
        return "No rows."
    rows = [[_cut(one_line(cell)) for cell in row] for row in (table.columns, *table.rows)]
    header, rule, *lines = pipe_table(rows).split("\n")
    text, shown = f"{header}\n{rule}", 0
    for line in lines:
        if shown and len(text) + len(line) > max_chars:
            break
        text, shown = f"{text}\n{line}", shown + 1
    if shown < table.total_rows:
        return f"{text}\n\nOnly the first {shown} of {table.total_rows} rows are shown."
    return text


def _cut(cell: str) -> str:
    return cell if len(cell) <= MAX_CELL_CHARS else f"{cell[:MAX_CELL_CHARS].rstrip(DIGITS)}…"


def shortened(text: str, max_chars: int = MAX_CHARS) -> str:
    """Its start and its end, where the result usually is. No number is cut in two."""
    if len(text) <= max_chars:
        return text
    start, end = text[: max_chars // 2], text[-max_chars // 2 :]
    start, end = start.rstrip(DIGITS), end.lstrip(DIGITS)
    return f"{start}\n… (the middle is left out) …\n{end}"
