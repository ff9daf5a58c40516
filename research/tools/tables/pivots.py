"""Unfolds a compact pivot table, in which each group's sum stands above its members, in the same column."""

import math
from collections.abc import Sequence

from research.knowledge.readers.tables import Row
from research.tools.tables.totals import WITHIN, Record

PIVOT_HEADER = "row labels"


def unfolded(header: Row, body: list[Row], typed: Sequence[Record], numeric: Sequence[int]) -> list[Row]:
    """The header and the members, each with its group in a new first column. Empty if it is no such table."""
    values = [at for at in numeric if at]
    if not header or not values or len(values) != len(typed[0]) - 1 or not all(row[0] for row in body):
        return []
    end = len(body) - bool(WITHIN.search(body[-1][0]))
    amounts = [[cell if isinstance(cell := row[at], int | float) else 0 for at in values] for row in typed[:end]]
    rows, start, sizes = [["Pivot group", *header]], 0, []
    while start < end:
        if not (size := _members(amounts, start)):
            return []
        rows += ([body[start][0], *row] for row in body[start + 1 : start + 1 + size])
        start += 1 + size
        sizes.append(size)
    # One sum may be chance, or a plain total at the top.
    is_clear = sum(size > 1 for size in sizes) > 1 or header[0].lower() == PIVOT_HEADER
    return rows + [[row[0], "", *row[1:]] for row in body[end:]] if is_clear else []


def _members(amounts: list[list[float]], start: int) -> int:
    """How many of the rows after it add up to it."""
    sums = [0.0] * len(amounts[start])
    for at in range(start + 1, len(amounts) if any(amounts[start]) else 0):
        sums = [total + cell for total, cell in zip(sums, amounts[at], strict=True)]
        if all(map(math.isclose, sums, amounts[start])):
            while at + 1 < len(amounts) and not any(amounts[at + 1]):
                at += 1
            return at - start
    return 0
