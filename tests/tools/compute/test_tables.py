import json
import sqlite3
from datetime import date
from decimal import Decimal

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research.errors import BadInputError
from research.knowledge.readers import read_document
from research.tools.tables.catalogue import catalogue_of
from research.tools.tables.finding import find_tables
from tests.reading.making import saved
from tests.tools.compute.making import database, only, workbook

CLEAN = [("North", 2021, 1200.5), ("South", 2021, 0.1), ("North", 2023, -800.25)]


@pytest.mark.parametrize(
    "text",
    [
        "region,year,amount\nNorth,2021,1200.5\nSouth,2021,0.1\nNorth,2023,-800.25\n",
        "Sales report\n\nRegion;Year;Amount\nNorth;2021;1.200,50 €\n\nSouth;2021;0,10 €\nNorth;2023;-800,25 €\n",
        'Region,Year,Amount\nNorth,2021,"$1,200.50"\nSouth,2021,$0.10\nNorth,2023,($800.25)\nTotal,,$400.35\n',
        "Region\tYear\tAmount\nNorth\t2021\t1\xa0200,5\nSouth\t2021\t0,1\nNorth\t2023\t−800,25\n\nSource: our books\n",
        "Region;Year;Amount\nNorth;2021;1'200.50\nSouth;2021;0.10\nTotal 2021;;1'200.60\nRegion;Year;Amount\n"
        "North;2023;800.25-\nTotal 2023;;-800.25\nGrand total;;400.35\n",
        "region,year,amount\nNorth,2021,1200.5\nSouth,2021,0.1\nNorth,2023,-800.25\n,,400.35\n",
    ],
)
def test_messy_files_give_the_same_rows_as_a_clean_one(text):
    table = only(text)
    assert [(column.name, column.type) for column in table.columns] == [
        ("region", "text"),
        ("year", "integer"),
        ("amount", "decimal"),
    ]
    assert table.rows == CLEAN


def test_excel_json_and_sqlite_give_the_same_rows():
    header = ("Region", "Year", "Amount")
    records = [dict(zip(header, row, strict=True)) for row in CLEAN]
    values = ", ".join(map(str, CLEAN))
    files = {
        "a.xlsx": workbook(Sales=[["Sales report"], [], header, *CLEAN, ["Total", None, 400.35]]),
        "a.json": json.dumps({"page": 1, "data": records}),
        "b.json": json.dumps({"daily": {name: [record[name] for record in records] for name in header}}),
        "a.jsonl": "\n".join(map(json.dumps, records)),
        "a.db": database(f"CREATE TABLE t (region, year, amount); INSERT INTO t VALUES {values}"),
    }
    assert {name: only(data, name).rows for name, data in files.items()} == dict.fromkeys(files, CLEAN)


@pytest.mark.parametrize(
    ("cells", "values", "remark"),
    [
        (["1.234", "5.678"], ["1.234", "5.678"], "thousands or decimals"),
        (["1.234", "5,5"], [1234, 5.5], ""),
        (["1,5", "2.5"], ["1,5", "2.5"], "mixes decimal points and decimal commas"),
        (["$5", "€6"], ["$5", "€6"], "mixes units"),
        (["5", "6", "about 7"], [5, 6, "about 7"], "about 7"),
        (["5", "n/a", "-"], [5, None, None], ""),
        (["01234", "56789"], ["01234", "56789"], ""),
        (["1.2M", "900K", "15M", "70"], [1_200_000, 900_000, 15_000_000, 70], ""),
        (["4K", "8K"], ["4K", "8K"], "alphabet"),
        (["05-Jan-2023", "Dec 15, 2022"], ["2023-01-05", "2022-12-15"], ""),
        (["1/5/23", "12/25/22"], ["2023-01-05", "2022-12-25"], "short years"),
        (["NA", "NO"], ["NA", "NO"], ""),
        (["31.01.2024", "1.2.2024"], ["2024-01-31", "2024-02-01"], ""),
        (["01/02/2024", "03/04/2024"], ["01/02/2024", "03/04/2024"], "day or the month"),
    ],
)
def test_a_column_is_read_as_a_whole(cells, values, remark):
    table = only("name;value\n" + "".join(f"x;{cell}\n" for cell in cells))
    assert [row[1] for row in table.rows] == values
    said = table.columns[1].problem + table.columns[1].note
    assert remark in said and bool(said) == bool(remark)


def test_another_column_settles_the_decimal_mark():
    assert only("name;units;price\nx;1.234;2,50\n").rows == [("x", 1234, 2.5)]


def test_rows_that_only_look_like_totals_are_kept():
    assert len(only("firm,sales\nShell,5\nTotal Energies,5\nBP,7\n").rows) == 3
    table = only("year,amount\n2021,5\n2022,7\nTotal,99\n")
    assert table.rows == [(2021, 5), (2022, 7)]
    assert "not the sum" in table.notes[1] and not table.columns[0].problem


def test_the_data_under_a_preamble_gets_the_plain_name():
    data = b"Source,Bank\n\nUpdated,2024-06-28\n\nLand,Series,1960,1961\n" + b'A,"People, total",5,6\n' * 2
    table = catalogue_of({"bank.csv": data}).tables[0]
    assert (table.outline, table.row_count, table.notes) == ("bank(land, series, year_1960, year_1961)", 2, [])


def test_a_file_without_a_header_keeps_its_first_row():
    assert only("North,5.5\nSouth,7\n").rows == [("North", 5.5), ("South", 7)]


def test_a_year_above_other_years_is_data_and_above_amounts_a_heading():
    assert [list(row) for row in only("Ada,1990\nBo,1985\nCy,2001\n").rows] == [
        ["Ada", 1990],
        ["Bo", 1985],
        ["Cy", 2001],
    ]
    assert [column.name for column in only("Site,2021\nOslo,1985\nBergen,340\n").columns] == ["site", "year_2021"]


def test_names_need_no_quotes_and_never_clash():
    files = {
        "Sales 2023.csv": b"Group,2021,Unit Price (%),Unit price %\na,1,2,3\n",
        "sales-2023.xlsx": workbook(One=[["a", "b"], [date(2024, 1, 2), 1.234]]),
        "book.xlsx": workbook(Costs=[["a", "b"], ["x", 1]], Order=[["a", "b"], ["y", 2]]),
        "shop.db": database('CREATE TABLE "order" (id); CREATE TABLE book_costs (id)'),
        "broken.json": b"{",
    }
    catalogue = catalogue_of(files)
    assert [table.outline for table in catalogue.tables] == [
        "sales_2023(group_, year_2021, unit_price_percent, unit_price_percent_2)",
        "sales_2023_xlsx(a, b)",
        "book_costs(a, b)",
        "book_order(a, b)",
        "order_(id)",
        "shop_book_costs(id)",
    ]
    assert [column.profile.value_range[0] for column in catalogue.tables[1].columns] == ["2024-01-02", "1.234"]
    assert "not valid JSON" in catalogue.faults["broken.json"]


def test_a_large_file_is_described_from_its_first_rows():
    (table,) = catalogue_of({"big.csv": b"name,amount\n" + b'"a, b",12.5\n' * 150_000}).tables
    assert (table.row_count, table.is_sampled, table.columns[1].type) == (150_000, True, "decimal")


def test_a_sqlite_file_can_be_read_as_a_document(tmp_path):
    with sqlite3.connect(tmp_path / "a.db") as connection:
        connection.executescript(
            "PRAGMA journal_mode = WAL; CREATE TABLE t (city, people); INSERT INTO t VALUES ('Oslo', 709000);"
            "CREATE VIEW endless AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT * FROM n"
        )
    connection.close()
    data = (tmp_path / "a.db").read_bytes()
    assert "| Oslo | 709000 |" in read_document(data, "a.db").text
    with pytest.raises(BadInputError, match="damaged"):
        read_document(data[:150], "a.db")


@settings(max_examples=40)
@given(st.lists(st.integers(-(10**10), 10**10), min_size=1, max_size=6), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_way_of_writing_amounts_reads_back(cents, marks):
    amounts = [Decimal(cent).scaleb(-2) for cent in cents]
    lines = (f"x;{amount:,.2f}\n".translate(str.maketrans(",.", marks)) for amount in amounts)
    assert [row[1] for row in only("name;amount\n" + "".join(lines)).rows] == list(map(float, amounts))


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*',;\n\n"1.-($ a', "Total", "2021"]), min_size=1, max_size=25).map("".join))
def test_any_text_gives_whole_rows(text):
    for found in find_tables("a.csv", text.encode()):
        assert all(len(row) == len(found.table.columns) for row in found.table.rows)


@pytest.mark.parametrize(
    ("text", "total", "note"),
    [
        ("a,b,c,d,n\nx,y,z,p,10\nx,y,z,q,25\n,,,Total,35\n", 35, "left out"),
        ("a,b,c,loss,n\nx,y,z,Part,10\nx,y,z,Total,25\n", 35, "kept"),
        ("region,n\nAll regions,35\nNorth,10\nSouth,25\n", 35, "left out"),
        ("land,year,n\nA,2021,1\nA,2022,2\nB,2021,4\nB,2022,8\nWorld,2021,5\nWorld,2022,10\n", 15, "left out"),
        ("land,n\nA,10\nWorld,900\nB,25\n", 935, "kept"),
        ("land,n\nA,10\nB,25\nC,5\nEurope,40\n", 80, "kept"),
        ("n\n100\n250\n70\n420\n", 420, "left out"),
        ("n\n1\n2\n3\n", 6, "kept"),
        ("name,n\nA,10\nB,30\nAverage,20\n", 40, "left out"),
        ("name,n\nA,10\nB,30\nTotal,40\nAverage,20\n", 40, "left out"),
        ("grade,n\nGood,10\nPoor,30\nAverage,7\n", 47, "kept"),
        ("name,n\nNorth,30\nTea,10\nJam,20\nSouth,12\nTea,5\nJam,7\nGrand Total,42\n", 42, "pivot_group"),
    ],
)
def test_clear_totals_are_left_out_and_doubtful_ones_noted(text, total, note):
    table = only(text)
    assert sum(row[-1] for row in table.rows) == total
    assert note in " ".join(table.notes) and "not the sum" not in " ".join(table.notes)


def test_merged_labels_are_filled_down_and_gaps_are_noted():
    book = openpyxl.Workbook()
    for row in (["Region", "Sales", "Budget"], ["North", 1, 50], [None, 2], ["South", 4, 60]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("C2:C3")
    assert only(saved(book), "a.xlsx").rows == [("North", 1, 50), ("North", 2, None), ("South", 4, 60)]
    assert "as above" in only("region,sales\nNorth,1\n,2\nSouth,4\n").columns[0].note


@pytest.mark.parametrize("separator", ",\t")
def test_a_point_before_three_digits_is_never_read_silently(separator):
    def read(*cells):
        table = only(f"name{separator}value\n" + "".join(f"x{separator}{cell}\n" for cell in cells))
        return [row[1] for row in table.rows], table.columns[1]

    assert read("1.200 €", "2.500 €", "800 €")[0] == [1200, 2500, 800]
    assert "ambiguous" in read("1.799 €", "1.659 €")[1].problem
    assert "decimal point" in read("1.200", "800")[1].note


@pytest.mark.parametrize(
    ("units", "named"), [(",,$", "amount in $"), ("-,yyyy,EUR/m2", "year in yyyy, amount in EUR/m2")]
)
def test_a_row_of_units_is_not_data(units, named):
    table = only(f"region,year,amount\n{units}\nNorth,2021,1200.5\nSouth,2021,0.1\nNorth,2023,-800.25\n")
    assert table.rows == CLEAN
    assert table.notes == [f"The row under the header was taken for units, and left out: {named}."]


@pytest.mark.parametrize("first", ["West,,pending", ",,<5", "West,,", ",,,late"])
def test_a_first_row_without_figures_is_still_data(first):
    assert len(only(f"region,year,amount,note\n{first}\nNorth,2021,1.5\nSouth,2021,0.1\nNorth,2023,8\n").rows) == 4


def test_full_width_digits_are_numbers():
    assert only("town,sold\nNara,１２\nKobe,7\nNaha,１９．５\n").rows == [("Nara", 12), ("Kobe", 7), ("Naha", 19.5)]


def test_day_numbers_get_a_note_whose_formula_works():
    dated, counted = only("order date,visits\n45306,45306\n45325,45325\n").columns
    formula = dated.note.partition("which ")[2].partition(" turns")[0]
    found = sqlite3.connect(":memory:").execute(f"SELECT {formula} FROM (SELECT 45306 AS order_date)").fetchone()
    assert (found, counted.note) == (("2024-01-15",), "")


def test_a_long_whole_number_in_a_database_keeps_its_digits():
    data = database("CREATE TABLE posts (id, title); INSERT INTO posts VALUES (1234567890123456789, 'Tides')")
    assert "| 1234567890123456789 | Tides |" in read_document(data, "a.db").text


@pytest.mark.parametrize("day", ["2024-01-25", "1/25/2024"])
def test_an_hour_of_one_digit_sorts_before_ten(day):
    assert only(f"k,at\na,{day} 9:05\nb,{day} 10:00\n").rows == [("a", "2024-01-25 09:05"), ("b", "2024-01-25 10:00")]


@pytest.mark.parametrize("rule", [",-,-", "------,----,======"])
def test_a_row_of_dashes_is_not_counted(rule):
    assert only(f"region,year,amount\n{rule}\nNorth,2021,1200.5\nSouth,2021,0.1\nNorth,2023,-800.25\n").rows == CLEAN
