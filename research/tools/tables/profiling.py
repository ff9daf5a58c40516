"""Computes the distinct values and the range of a column."""

from collections.abc import Iterable
from itertools import islice

from research.tools.tables.display import cell_text
from research.tools.tables.model import ColumnProfile, ColumnType

MAX_VALUES = 24


def profile_column(column_type: ColumnType, cells: Iterable[object]) -> ColumnProfile:
    distinct = dict.fromkeys(cells)
    texts = [cell for cell in distinct if isinstance(cell, str)]
    numbers = [cell for cell in distinct if isinstance(cell, int | float)]
    value_range = None
    if column_type == "date" and texts:
        value_range = min(texts), max(texts)
    elif column_type != "text" and numbers:
        value_range = cell_text(min(numbers)), cell_text(max(numbers))
    return ColumnProfile(
        values=list(map(cell_text, islice(texts, MAX_VALUES))) if column_type == "text" else [],
        distinct_count=len(distinct) - (None in distinct),
        value_range=value_range,
        has_nulls=None in distinct,
    )
