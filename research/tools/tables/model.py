from typing import Literal

from pydantic import BaseModel

ColumnType = Literal["integer", "decimal", "date", "text"]
# A column's type makes `year = '2021'` and `code = 7` match.
SQL_TYPES = {"integer": "INTEGER", "decimal": "REAL", "date": "TEXT", "text": "TEXT"}


class ColumnProfile(BaseModel):
    """Statistics of the rows that were read, which are only the first if `Table.is_sampled`."""

    values: list[str] = []  # the first distinct values of a text column
    distinct_count: int = 0  # excluding NULL
    value_range: tuple[str, str] | None = None  # minimum and maximum of a number or date column
    has_nulls: bool = False


class Column(BaseModel):
    name: str  # valid in SQL without quotes
    type: ColumnType
    header: str = ""  # as the file has it
    unit: str = ""  # the currency or percent sign that was taken off
    note: str = ""  # how it was read, where it could have been read otherwise
    problem: str = ""  # why arithmetic on it would be wrong
    is_unordered: bool = False  # dates or amounts left as text, which would be compared by the alphabet
    profile: ColumnProfile = ColumnProfile()

    @property
    def notes(self) -> list[str]:
        """What to say with a result that rests on it."""
        remarks = (self.problem or self.note, self.unit and f"is in {self.unit}")
        return [f"The column {self.name} {remark}." for remark in remarks if remark]


class Table(BaseModel):
    name: str  # valid in SQL without quotes
    file: str
    columns: list[Column]
    row_count: int
    is_sampled: bool = False  # only the first rows were read, so the count is an estimate or a lower bound
    notes: list[str] = []  # what was left out

    @property
    def outline(self) -> str:
        return f"{self.name}({', '.join(column.name for column in self.columns)})"
