"""Selects the labels and series of a chart from a result table or from label/value pairs."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from research.errors import BadInputError
from research.results import TableExhibit

ChartKind = Literal["bar", "line", "pie", "scatter"]

MAX_LABELS = {"bar": 50, "line": 200, "pie": 200, "scatter": 200}
MAX_SERIES = 10
MAX_MAGNITUDE = 1e100  # matplotlib overflows near the largest float
_NUMBER = re.compile(r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[-+]?\d+)?")  # as `cell_text` writes it; 01234 is a code


@dataclass(frozen=True)
class ChartData:
    x_name: str
    y_name: str
    labels: list[str]
    series: list[tuple[str, list[float | None]]]  # None is a missing value
    series_name: str = ""  # the column that was pivoted into series
    notes: list[str] = field(default_factory=list)  # what is not drawn


@dataclass(frozen=True, eq=False)
class _Column:
    name: str
    cells: list[str]

    @property
    def is_numeric(self) -> bool:
        return any(self.cells) and all(_NUMBER.fullmatch(cell) for cell in self.cells if cell)

    @property
    def has_duplicates(self) -> bool:
        return len(set(self.cells)) < len(self.cells)

    @property
    def values(self) -> list[float | None]:
        return [float(cell) if cell else None for cell in self.cells]


def select_points(kind: ChartKind, points: Mapping[str, float], x: str, y: str) -> ChartData:
    if kind == "scatter" and not all(map(_NUMBER.fullmatch, points)):
        raise BadInputError("A scatter chart needs numbers as the labels of points. Use a bar chart.")
    return _validate_data(kind, ChartData(x, y, list(points), [(y, list(points.values()))]))


def select_columns(kind: ChartKind, table: TableExhibit, x: str, y: str) -> ChartData:
    if not table.rows:
        raise BadInputError("That result has no rows to draw. Call query_table with a query that returns rows.")
    columns = [_Column(name, [row[index] for row in table.rows]) for index, name in enumerate(table.columns)]
    x_column, y_columns = _find_column(columns, x) if x else None, _find_y_columns(columns, y)
    numeric = [column for column in columns if column.is_numeric]
    if not numeric:
        raise BadInputError(f"No column is numeric: {_list_names(columns)}. Call query_table for counts or sums.")
    for column in [*y_columns, *([x_column] if x_column and kind == "scatter" else [])]:
        if not column.is_numeric:
            raise BadInputError(f"The column {column.name} is not numeric. Numeric columns: {_list_names(numeric)}.")
    plotted = y_columns or [column for column in numeric if column is not x_column]
    if kind == "scatter":
        data = _select_scatter(numeric, x_column, y_columns)
    elif len(table.rows) == 1 and (len(plotted) > 1 or len(columns) == 1) and plotted:
        name = next((column.cells[0] for column in columns if column not in plotted), "")
        data = ChartData("", name, [one.name for one in plotted], [(name, [one.values[0] for one in plotted])])
    else:
        data = _select_series(kind, columns, x_column, y_columns)
    if len(table.rows) < table.total_rows:
        data.notes.append(f"Only the first {len(table.rows):,} of {table.total_rows:,} rows are drawn.")
    return _validate_data(kind, data, table)


def _find_column(columns: Sequence[_Column], name: str) -> _Column:
    for column in columns:
        if column.name.casefold() == name.strip().casefold():
            return column
    raise BadInputError(f"The result has no column {name[:60]}. Its columns are: {_list_names(columns)}.")


def _find_y_columns(columns: Sequence[_Column], y: str) -> list[_Column]:
    """`y` is one name, which may contain commas, or a comma-separated list."""
    is_one_name = any(column.name.casefold() == y.strip().casefold() for column in columns)
    return [_find_column(columns, name) for name in ([y] if is_one_name else y.split(",")) if name.strip()]


def _list_names(columns: Sequence[_Column]) -> str:
    return ", ".join(column.name for column in columns)


def _select_scatter(numeric: Sequence[_Column], x_column: _Column | None, y_columns: list[_Column]) -> ChartData:
    x_column = x_column or next((column for column in numeric if column not in y_columns), None)
    y_columns = y_columns or [column for column in numeric if column is not x_column][:1]
    if not x_column or not y_columns:
        raise BadInputError(f"A scatter chart needs two numeric columns. Numeric columns: {_list_names(numeric)}.")
    return _build_data(x_column, y_columns)


def _select_series(
    kind: ChartKind, columns: list[_Column], x_column: _Column | None, y_columns: list[_Column]
) -> ChartData:
    candidates = [column for column in columns if column not in y_columns]
    is_x_default = x_column is None
    if not x_column and (len(columns) == 1 or not candidates):
        x_column = _Column("row", [str(number + 1) for number in range(len(columns[0].cells))])
    x_column = x_column or next((column for column in candidates if not column.is_numeric), candidates[0])
    others = [column for column in candidates if column is not x_column]
    numeric = [column for column in others if column.is_numeric]
    plotted = y_columns or numeric
    if not plotted:
        raise BadInputError(f"The only numeric column is {x_column.name}. Pass it as y, not as x.")
    # A grouping key may be numeric, as in (year, region, total). It precedes the value, and its values repeat.
    keys = [column for column in others if not column.is_numeric]
    if not keys and len(columns) == 3 and columns[1 if x_column is columns[0] else 0] in others:
        keys = [column for column in others[:1] if column.has_duplicates and column is not columns[2]]
    values = [column for column in plotted if column not in keys]
    if len(keys) != 1 or len(values) != 1 or not x_column.has_duplicates:
        return _build_data(x_column, plotted)
    key = keys[0]
    if is_x_default and key.is_numeric and not x_column.is_numeric and (kind == "line" or key is columns[0]):
        x_column, key = key, x_column
    return _pivot_rows(kind, x_column, key, values[0])


def _build_data(x_column: _Column, y_columns: Sequence[_Column]) -> ChartData:
    return ChartData(x_column.name, _list_names(y_columns), x_column.cells, [(y.name, y.values) for y in y_columns])


def _pivot_rows(kind: ChartKind, x_column: _Column, key: _Column, y_column: _Column) -> ChartData:
    pairs = list(zip(x_column.cells, key.cells, strict=True))
    values = dict(zip(pairs, y_column.values, strict=True))
    labels, names = list(dict.fromkeys(x_column.cells)), list(dict.fromkeys(key.cells))
    if kind == "pie" or len(values) < len(pairs) or (len(names) > MAX_SERIES and kind == "bar"):
        return _build_data(_Column(f"{x_column.name} and {key.name}", list(map(", ".join, pairs))), [y_column])
    series = [(name, [values.get((label, name)) for label in labels]) for name in names]
    return ChartData(x_column.name, y_column.name, labels, series, key.name)


def _validate_data(kind: ChartKind, data: ChartData, table: TableExhibit | None = None) -> ChartData:
    """Truncate `data` to what a chart of this `kind` can show, with a note, and check its values."""
    max_labels, max_series = MAX_LABELS[kind], 1 if kind == "pie" else MAX_SERIES
    if len(data.labels) > max_labels:
        note = f"Only the first {max_labels} of {table.total_rows if table else len(data.labels):,} rows are drawn."
        notes = [note]
        if table and len(data.labels) != len(table.rows):  # pivoted or transposed
            notes = [*data.notes, f"Only the first {max_labels} of {len(data.labels)} labels are drawn."]
        series = [(name, values[:max_labels]) for name, values in data.series]
        data = replace(data, labels=data.labels[:max_labels], series=series, notes=notes)
    if len(data.series) > max_series:
        series = data.series[:max_series]
        y_name = data.y_name if data.series_name else ", ".join(name for name, _ in series)
        note = f"Only the first {max_series} of {len(data.series)} series {'is' if max_series == 1 else 'are'} drawn."
        data = replace(data, y_name=y_name, series=series, notes=[*data.notes, note])
    numbers = [value for _, values in data.series for value in values if value is not None]
    if not numbers or not all(math.isfinite(value) and abs(value) < MAX_MAGNITUDE for value in numbers):
        raise BadInputError(f"The values must be finite numbers below {MAX_MAGNITUDE:g}.")
    if kind == "pie" and (min(numbers) < 0 or not any(numbers)):
        raise BadInputError("A pie chart cannot show negative values, or only zeros. Use a bar chart.")
    return data
