import csv
from datetime import date, datetime, time
from io import StringIO

import openpyxl
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st

from research.knowledge.readers import read_document
from research.knowledge.readers.cell_values import shown
from tests.reading.making import edited, saved

ROWS = [["Port", "Range", "Note"], ["Sète", "4,2", "calm; cold"], ["Leith", "5,6", ""], ["Málaga", "3,1", 'a "bar"']]
TABLE = (
    "| Port | Range | Note |\n| --- | --- | --- |\n| Sète | 4,2 | calm; cold |\n| Leith | 5,6 |  |\n"
    '| Málaga | 3,1 | a "bar" |'
)
SHEET = "xl/worksheets/sheet1.xml"


def as_csv(rows, separator=",") -> bytes:
    csv.writer(text := StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue().encode()


def as_xlsx(rows, number_format=None) -> bytes:
    book = openpyxl.Workbook()
    book.active.title = "Tides"
    for row in rows:
        book.active.append(row)
    if number_format:
        book.active["A1"].number_format = number_format
    return saved(book)


def as_xls(rows, number_format="General") -> bytes:
    sheet = (book := xlwt.Workbook()).add_sheet("Tides")
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            sheet.write(number, column, value, xlwt.easyxf(num_format_str=number_format))
    return saved(book)


WRITERS = [(as_csv, "a.csv"), (lambda rows: as_csv(rows, ";"), "a.csv"), (as_xlsx, "a.xlsx"), (as_xls, "a.xls")]


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("declared", [False, True])
def test_csv_reads_the_same_however_it_was_saved(separator, encoding, declared):
    text = f"sep={separator}\r\n" * declared + as_csv(ROWS, separator).decode()
    assert read_document(text.encode(encoding), "a.csv").text == TABLE


@pytest.mark.parametrize(("write", "name"), WRITERS)
@pytest.mark.parametrize(
    ("rows", "before"),
    [
        ([["Tides, 2024"], ["Exported:", "2024-05-01"], *ROWS], "Tides, 2024\n\nExported: 2024-05-01\n\n"),
        ([["Office", "Leith"], [], *ROWS], "Office Leith\n\n"),
        ([[], *(["", row[0], "", *row[1:], ""] for row in ROWS), ["", ""]], ""),
        ([line for row in ROWS for line in (row, [])], ""),
    ],
    ids=["titles", "labels", "empty columns", "empty rows"],
)
def test_the_table_begins_with_its_real_header(write, name, rows, before):
    assert read_document(write(rows), name).text == before + TABLE


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (",Low\nNorth,1", "|  | Low |\n| --- | --- |\n| North | 1 |"),
        ("Range\n4,2\n5,6\n", "Range\n4,2\n5,6"),
        (
            "a,b\nx,1\n\nWind\nc,d\ny,2",
            "| a | b |\n| --- | --- |\n| x | 1 |\n\nWind\n\n| c | d |\n| --- | --- |\n| y | 2 |",
        ),
        ("a,b\nx,1\n\ny,n/a\nz,2", "| a | b |\n| --- | --- |\n| x | 1 |\n| y | n/a |\n| z | 2 |"),
        (
            "# By Bo\n,2023,,2024,\nPort,Q1,Q2,Q1,Q2\nx,1,2,3,4",
            "By Bo\n\n| Port | 2023 Q1 | 2023 Q2 | 2024 Q1 | 2024 Q2 |\n"
            "| --- | --- | --- | --- | --- |\n| x | 1 | 2 | 3 | 4 |",
        ),
        (
            "Port,1/24,2/24\nx,1,2\ny,3,4,late",
            "| Port | 1/24 | 2/24 |  |\n| --- | --- | --- | --- |\n| x | 1 | 2 |  |\n| y | 3 | 4 | late |",
        ),
    ],
    ids=["empty corner", "one column of decimals", "two tables", "a gap in one table", "grouped", "a side note"],
)
def test_layouts(text, expected):
    assert read_document(text.encode(), "a.csv").text == expected


def test_a_stray_quote_swallows_no_rows():
    document = read_document(b'a,b\n"x,1\ny,2\n', "a.csv")
    assert document.text.endswith('| "x | 1 |\n| y | 2 |')
    assert document.warnings[0].startswith("Line 2 ")


@pytest.mark.parametrize(("write", "name"), [(as_xlsx, "a.xlsx"), (as_xls, "a.xls")])
@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.1 + 0.2, "General", "0.3"),
        (0.1255, "0.0%", "12.6%"),
        (-1234.5, '"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', "($1,234.50)"),
        (-3, "0;[Red]0", "-3"),
        (1234.5, "#,##0.00\\ [$€-407]", "1,234.50 €"),
        (2_500_000, '0.0,,"M"', "2.5M"),
        (501, "00000", "00501"),
        (0.00012, "0.0E+00", "0.00012"),
        (True, "General", "TRUE"),
        (date(2024, 2, 1), "dd/mm/yy", "2024-02-01"),
        (date(2024, 2, 1), "mmm-yy", "2024-02"),
        (datetime.fromisoformat("2024-02-01T09:30"), "m/d/yy h:mm", "2024-02-01 09:30"),
        (time(9, 30), "h:mm", "09:30"),
        (1.5, "[h]:mm:ss", "36:00:00"),
    ],
)
def test_values_read_as_they_are_shown(write, name, value, number_format, text):
    (section,) = read_document(write([[value]], number_format), name).sections
    assert (section.text, section.location) == (text, "sheet “Tides”")


def test_a_formula_gives_its_saved_result_or_a_warning():
    data = as_xlsx([["Sum", "=1+2"]])
    assert "no saved result" in read_document(data, "a.xlsx").warnings[0]
    calculated = read_document(edited(data, SHEET, "<v></v>", "<v>3</v>"), "a.xlsx")
    assert (calculated.text, calculated.warnings) == ("Sum | 3", ())


def test_a_hidden_sheet_is_named_and_left_out():
    book = openpyxl.Workbook()
    book.active["A1"], book.create_sheet("Old")["A1"] = "Shown", "Stale"
    book["Old"].sheet_state = "hidden"
    document = read_document(saved(book), "a.xlsx")
    assert (document.text, document.warnings) == ("Shown", ("Hidden sheets were left out: “Old”.",))


@pytest.mark.parametrize("declared", ["A1:XFD1048576", "A1:A1"])
def test_the_declared_size_of_a_sheet_is_ignored(declared):
    assert read_document(edited(as_xlsx(ROWS), SHEET, "A1:C4", declared), "a.xlsx").text == TABLE


@pytest.mark.parametrize("data", [as_xlsx(ROWS), as_csv(ROWS, "\t")], ids=["xlsx", "tsv"])
def test_a_mislabelled_xls_is_read_by_its_bytes(data):
    assert read_document(data, "export.xls").text == TABLE


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.lists(st.sampled_from(["", "", "Q", "Q:", "7", "7,5", "Q\nQ", '"Q']), max_size=5), max_size=9))
def test_no_layout_loses_or_repeats_a_cell(rows):
    # Repeated names would rightly repeat the labels above them.
    distinct = [[cell and "1" * column + cell for column, cell in enumerate(row)] for row in rows]
    data = as_csv([["Q"], *distinct], ";")
    text = read_document(b"sep=;\n" + data, "a.csv").text
    assert [text.count(sign) for sign in "Q7"] == [data.decode().count(sign) for sign in "Q7"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.floats(allow_nan=False, allow_infinity=False), st.text('0#?,.%;"\\[]$_*E+/ ', max_size=12))
def test_any_number_format_shows_digits(number, number_format):
    assert any(map(str.isdigit, shown(number, number_format)))
