"""Finds the tables among a PDF page's lines, and puts each cell under its column, so that gaps stay gaps."""

from collections.abc import Iterator

from research.knowledge.readers.pdf_lines import Cell, Line
from research.knowledge.readers.tables import Row, is_figure, pipe_table

MAX_COLUMNS = 40
MAX_LEAD = 30  # lines of labels and values that may come straight before a header


def with_tables(lines: list[Line]) -> Iterator[str | list[Line]]:
    """Yield each table as Markdown, and the lines between them. Two columns are as often labels and their values."""
    done = start = 0
    while start < len(lines):
        end = _end_of_rows(lines, start)
        for top in range(start, min(start + MAX_LEAD, end - 2)):
            after_caption = top > start and len(lines[top - 1].cells) == 1
            if (after_caption or top <= start + 1) and (rows := _rows(lines[top:end], top == start, after_caption)):
                yield from (lines[done:top], pipe_table(rows))
                done = top + len(rows)
                end = done
                break
        start = end
    yield lines[done:]


def _end_of_rows(lines: list[Line], start: int) -> int:
    """A line of one cell may stand between two rows, as a subheading or the rest of a wrapped cell."""
    end = start + 1
    if len(lines[start].cells) > 1:
        for at in range(start + 1, len(lines)):
            if at > end + 1 or not 0 < lines[at].y - lines[at - 1].y < 3.5 * lines[at].size:
                break
            if len(lines[at].cells) > 1:
                end = at + 1
    return end


def _rows(lines: list[Line], is_first: bool, after_caption: bool) -> list[Row]:
    header, columns = lines[0].cells, max((line.cells for line in lines), key=len)
    corner = is_first or after_caption  # only there may the header leave a cell empty
    if not 3 <= len(columns) <= MAX_COLUMNS or len(header) < max(3, len(columns) - corner):
        return []
    if any(is_figure(cell.text) or cell.text.endswith(":") for cell in header):
        return []
    if not is_first and any(letter.isdigit() for cell in header for letter in cell.text):
        return []
    rows = []
    for line in lines:
        places = [_column(cell, columns) for cell in line.cells]
        if len(set(places)) < len(places):
            break
        texts = {place: cell.text for place, cell in zip(places, line.cells, strict=True)}
        rows.append([texts.get(place, "") for place in range(len(columns))])
    return rows if len(rows) >= 3 else []


def _column(cell: Cell, columns: tuple[Cell, ...]) -> int:
    """The first that it overlaps, or else the nearest."""
    gaps = [max(0, column.left - cell.right, cell.left - column.right) for column in columns]
    return gaps.index(min(gaps))
