import csv
import io
import re
from typing import Any

import openpyxl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from research.export.tables import Table, export_table, tables_in
from tests.export.samples import ANSWER, SCRIPTS

cells = st.lists(st.sampled_from([*'=+-@＝\t\r\n ,;"1.\x00', "SUM(A1)", "#N/A"]), max_size=6).map("".join)


def csv_rows(table: Table, delimiter: str = ",") -> list[list[str]]:
    text = export_table(table, "csv").data.decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter))


def sheet(table: Table) -> Any:
    return openpyxl.load_workbook(io.BytesIO(export_table(table, "xlsx").data)).active


def test_a_table_comes_out_plain_with_its_marks_in_a_last_column() -> None:
    (table,) = tables_in(ANSWER)
    assert table.header == ("Plant", "Capacity (MW)", "Change", "Remarks", "Sources")
    assert table.rows[1] == ("Île Verte", "1,240", "+2%", "Planned", "[2]")
    assert export_table(table, "xlsx").filename == "output-by-plant.xlsx"


def test_a_column_of_marks_is_not_left_empty() -> None:
    assert tables_in("a|Source|c\n-|-|-\nx|[1], [2]|") == [Table(("a", "c", "Sources"), (("x", "", "[1][2]"),))]


def test_tables_are_found_wherever_markdown_has_them() -> None:
    answer = "a|b\n:-|-:\n**x** \\| y|`z[1]`\nshort\n\n> |c|\n> |-|\n\n```\nd|e\n-|-\n```"
    assert tables_in(answer) == [Table(("a", "b"), (("x | y", "z[1]"), ("short", ""))), Table(("c",), ())]
    assert tables_in("Either a | b - or neither.") == []


def test_csv_has_the_mark_and_line_ends_that_excel_expects() -> None:
    table = Table(("é", "b"), (('1,5 "x"', "−3"),))
    assert export_table(table, "csv").data == '\ufeffé,b\r\n"1,5 ""x""",-3\r\n'.encode()


def test_every_script_survives() -> None:
    table = Table(tuple(SCRIPTS), (tuple(SCRIPTS.values()),))
    assert csv_rows(table)[1] == [cell.value for cell in sheet(table)[2]] == list(SCRIPTS.values())


@pytest.mark.parametrize(
    ("text", "value", "shape"),
    [
        ("-12", -12, "0"),
        ("-3.5%", -0.035, "0.0%"),
        ("$1,240.50", 1240.5, '"$"#,##0.00'),
        ("007", "007", "General"),
        ("-1,5", "-1,5", "General"),
        ("12345678901234567", "12345678901234567", "General"),
    ],
)
def test_numbers_stay_numbers_and_codes_stay_text(text: str, value: object, shape: str) -> None:
    table = Table(("a",), ((text,),))
    cell = sheet(table)["A2"]
    assert (cell.value, cell.number_format) == (value, shape)
    assert csv_rows(table)[1] == [text]


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(cells)
@example("=SUM(A1)")
@example("-1+1")
@example("a;=1")
@example("a\n=1")
def test_no_cell_is_a_formula(text: str) -> None:
    table = Table((text, "b"), (("a", text),))
    assert {cell.data_type for row in sheet(table) for cell in row} <= {"s", "n"}
    for delimiter in ",;":
        for cell in (cell.strip() for row in csv_rows(table, delimiter) for cell in row):
            # Read with semicolons, the first row is one cell, which ends in the second column's "b".
            assert not cell.startswith(tuple("=+-@＝")) or re.fullmatch(r"[-+][\d.,]*b?", cell)
