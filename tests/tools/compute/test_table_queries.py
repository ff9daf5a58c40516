from contextlib import nullcontext

import pytest

from research.errors import BadInputError
from research.results import TableExhibit
from research.tools.query_table import _refuse_doubtful_arithmetic
from research.tools.results_as_text import table_as_text
from research.tools.tables.dialect import rewritten
from research.tools.tables.loading import build_database
from research.tools.tables.querying import READ_ONLY, run_query
from tests.tools.compute.making import database, only


@pytest.fixture
def query(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "0").write_text("Name,Unit Price,2021,Year\na,0.1,1,1995\nb,0.2,2,2003\nc/d,100.1,4,2007\n")
    (table,) = build_database({"t.csv": ["t"]}, ["t"])
    return lambda sql: run_query(rewritten(sql, {"t", *(column["name"] for column in table["columns"])}))


@pytest.mark.parametrize(
    ("sql", "cells"),
    [
        ("SELECT SUM(unit_price) FROM t WHERE name < 'c'", ["0.3"]),
        ("SELECT SUM(unit_price) = 0.3 FROM t WHERE name < 'c'", ["1"]),
        ("SELECT unit_price - 100 FROM t WHERE name = 'c/d';", ["0.1"]),
        ('SELECT SUM("Unit Price"), SUM(2021), AVG([2021]) FROM t WHERE name != "c/d"', ["0.3", "3", "1.5"]),
        ("SELECT MIN(year_2021) / MAX(year_2021) * 100, MEDIAN(year_2021) FROM t", ["25", "2"]),
        ("SELECT DISTINCT (year / 10) * 10 FROM t", ["1990", "2000"]),
        ("SELECT (year_2021 + 2) / 3 AS q, SUM(year_2021) / 2 FROM t GROUP BY q", ["1", "1.5", "2", "2"]),
        ("SELECT COUNT(*), year_2021 / 4 FROM t GROUP BY 2", ["2", "0", "1", "1"]),
        ("SELECT COUNT(*) FROM t GROUP BY (year_2021+2)/3", ["2", "1"]),
        ("SELECT name, year_2021 / 2 FROM t WHERE (year - 1) / 100 = 19 GROUP BY 1", ["a", "0.5"]),
        ("SELECT SUM(unit_price) OVER (ROWS 1 PRECEDING) FROM t", ["0.1", "0.3", "100.3"]),
        ("SELECT name FROM t WHERE year = '2003'", ["b"]),
        ("SELECT SUM(year), COUNT(*) FROM t WHERE 0", ["", "0"]),
        ("SELECT SUM(value) FROM json_each('[1, 2]')", ["3"]),
    ],
)
def test_queries_give_exact_results(query, sql, cells):
    assert [cell for row in query(sql)["table"]["rows"] for cell in row] == cells


def test_slips_that_sqlite_would_answer_with_zero_are_faults(query):
    assert "no such column: Prize" in query('SELECT SUM("Prize") FROM t')["fault"]
    assert "'a' is text" in query("SELECT SUM(name) FROM t")["fault"]


def test_queries_change_nothing_and_reach_no_other_file(query, tmp_path):
    (tmp_path / "other.db").write_bytes(database("CREATE TABLE secret (x)"))
    for sql in (
        "DELETE FROM t",
        "ATTACH 'other.db' AS other",
        "VACUUM INTO 'copy.db'",
        "PRAGMA database_list",
        "SELECT 1; DROP TABLE t",
    ):
        assert query(sql)["fault"] == READ_ONLY
    assert "not authorized" in query("SELECT load_extension('other')")["fault"]
    assert not (tmp_path / "copy.db").exists()
    assert query("SELECT * FROM t")["table"]["total_rows"] == 3


def test_a_kept_remainder_is_told_only_where_it_mattered(query):
    assert [query(f"SELECT MAX(year_2021) / {by} FROM t")["kept_remainder"] for by in (2, 3)] == [False, True]


def test_text_that_would_be_compared_by_the_alphabet_is_refused():
    columns = only("day,n\n1/5/23,1\n2/6/22,2\n").columns
    for part in ("MAX(day) FROM t", "n FROM t WHERE t.day>='2023-01-01'", "strftime('%Y', day) FROM t"):
        with pytest.raises(BadInputError, match="day or the month"):
            _refuse_doubtful_arithmetic(f"SELECT {part}", columns)
    _refuse_doubtful_arithmetic("SELECT day, SUM(n) FROM t WHERE day <> '' GROUP BY day", columns)


def test_a_cell_that_is_cut_says_so_and_splits_no_number():
    listed = TableExhibit(columns=["ids"], rows=[[" ".join(["123456"] * 50)]], total_rows=1)
    assert table_as_text(listed).endswith(" 123456 … |")


@pytest.mark.parametrize(
    ("cells", "is_refused"),
    [
        ("05 10 9", True),
        ("<5 <6 <7 100 20", True),
        ("9:05 10:00", True),
        ("09:05 10:00", False),
        ("01234 90210", False),
    ],
)
def test_figures_left_as_text_are_not_compared_by_the_alphabet(cells, is_refused):
    columns = only("k,v\n" + "".join(f"a,{cell}\n" for cell in cells.split())).columns
    with pytest.raises(BadInputError, match="alphabet") if is_refused else nullcontext():
        _refuse_doubtful_arithmetic("SELECT MAX(v) FROM a", columns)
