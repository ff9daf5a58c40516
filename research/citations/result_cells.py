"""Reads what a query or a script gave as values, each with the labels of its row and column."""

import re
from dataclasses import dataclass

from research.citations.figures import Figure, figures

YEAR = re.compile(r"(?<![\d.])(?:19|20)\d\d(?![\d%]|[.,]\d)")
YEARS, COLUMNS = "|years", "|columns"  # kinds of label. The others go by their column's name
_AMOUNT = re.compile(r"-?[$€£]?[\d.,]+(?:e[-+]\d+)?%?")
_OF_YEARS = re.compile(r"(?i)(?<![a-z])(?:year|yr|fy|period)(?![a-z])")
_OF_CHANGE = re.compile(r"(?i)change|diff|growth|since|vs")
_VALUE = r"(?:np\.\w+\()?(-?\d+(?:,\d{3})*(?:\.\d+)?%?)"
# A year and its value, as a line or in a dict, or a line of a pandas Series.
_PRINTED = re.compile(
    rf"(?m)(?:^|(?<=[{{ ]))'?({YEAR.pattern})'?: {_VALUE}|^({YEAR.pattern}) +{_VALUE}$|^([^\W\d][\w ]*?)  +{_VALUE}$"
)


@dataclass(frozen=True)
class Cell:
    numbers: list[Figure]
    labels: dict[str, str]  # by kind


def output_figures(output: str) -> list[Figure]:
    """Programs put a minus sign straight after a bracket, and write types such as int64."""
    return figures(re.sub(r"[\[{:|`]|,(?=-)|\b(?:u?int|float)\d+", " ", output))


def table_rows(result: str) -> list[list[str]]:
    """The header, and then the rows."""
    lines = [line[2:-2].split(" | ") for line in result.split("\n") if line.startswith("| ")]
    return [row for row in lines[:1] + lines[2:] if len(row) == len(lines[0])]


def cells_of(result: str) -> list[Cell]:
    text = re.sub(r"(?m)^\|.*", "", result)
    cells = _of_table(*rows) if (rows := table_rows(result)) else []
    for match in _PRINTED.finditer(text):
        label, value = filter(None, match.groups())
        cells.append(Cell(output_figures(value), {YEARS if YEAR.fullmatch(label) else "": label}))
    return [*cells, Cell(output_figures(_PRINTED.sub(" ; ", text)), {})]


def _of_table(header: list[str], *rows: list[str]) -> list[Cell]:
    kinds = [_kind(name, [row[at] for row in rows if row[at]], at == 0) for at, name in enumerate(header)]
    if None not in kinds:  # then the last column is what was asked for
        kinds[-1] = None
    cells = []
    for row in rows:
        labels = {kind: text for kind, text in zip(kinds, row, strict=True) if kind is not None and text}
        values = ((name, text) for kind, name, text in zip(kinds, header, row, strict=True) if kind is None)
        cells += [Cell(output_figures(text), _of_column(name) | labels) for name, text in values]
    return cells


def _kind(name: str, texts: list[str], is_first: bool) -> str | None:
    """None for a column of values."""
    if 2 * sum(bool(_AMOUNT.fullmatch(text)) for text in texts) <= len(texts):
        return name
    may_be_years = not YEAR.search(name) and (_OF_YEARS.search(name) or (is_first and len(texts) > 1))
    return YEARS if may_be_years and all(map(YEAR.fullmatch, texts)) else None


def _of_column(name: str) -> dict[str, str]:
    if len(years := set(YEAR.findall(name))) == 1 and not _OF_CHANGE.search(name):
        return {YEARS: years.pop(), COLUMNS: YEAR.sub("", name).strip("_ ")}
    return {COLUMNS: name}
