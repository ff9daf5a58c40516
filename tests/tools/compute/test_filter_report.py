import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from research.errors import BadInputError
from research.tools.query_table import query_table
from research.tools.tables import filter_report
from research.tools.tables.dialect import rewritten
from research.tools.tables.loading import build_database
from tests.tools.compute.making import make_context

REGIONS = ["East", "West", "North", ""]
FILES = {
    "sales.csv": "region,year,amount,day,customer\n"
    + "".join(f"{REGIONS[n % 4]},{2023 + n % 3},{n},2024-{n % 12 + 1:02}-05,Firm {n} Ltd\n" for n in range(120)),
    "staff.csv": "region,boss\nEast,Ann\nWest,Bob\n",
}


@pytest.fixture
def get_summary(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for index, text in enumerate(FILES.values()):
        (tmp_path / str(index)).write_text(text)
    build_database({"sales.csv": ["sales"], "staff.csv": ["staff"]}, [])
    tables = {"sales": {"row_count": 120, "columns": ["region", "year", "amount"]}}
    return lambda sql: filter_report.report_filters(rewritten(sql, {"amount", "region", "year"}), tables)["summary"]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT SUM(amount) FROM sales;", "no filter, all 120 rows"),
        ("SELECT 'WHERE x' FROM sales -- WHERE year = 1", "no filter, all 120 rows"),
        (
            'SELECT MEDIAN(amount) FROM sales WHERE "Region" = "East" AND year = 2025',
            "filter Region = 'East' AND year = 2025 kept 10 of 120 rows",
        ),
        ("SELECT 1 FROM sales WHERE amount / 2 < 1.2", "filter amount / 2 < 1.2 kept 3 of 120 rows"),
        ("SELECT substr(day, 6, 2) AS m FROM sales WHERE m = '01'", "filter m = '01' kept 10 of 120 rows"),
        ("SELECT SUM(amount) AS amount FROM sales WHERE amount < 5", "filter amount < 5 kept 5 of 120 rows"),
        ("SELECT 1 FROM sales WHERE CAST(day AS DATE) = 2024", "filter CAST(day AS DATE) = 2024 kept 120 of 120 rows"),
        (
            "WITH e AS (SELECT * FROM sales WHERE region = 'East') SELECT * FROM e WHERE year = 2025",
            "filter region = 'East' kept 30 of 120 rows of sales; filter year = 2025 kept 10 of 30 rows of e",
        ),
        ("SELECT COUNT(*) FROM (SELECT * FROM sales WHERE year = 2023)", "filter year = 2023 kept 40 of 120 rows"),
        (
            "SELECT 1 FROM sales WHERE year = 2023 UNION ALL SELECT 2 FROM sales WHERE amount < 7",
            "filter year = 2023 kept 40 of 120 rows; filter amount < 7 kept 7 of 120 rows",
        ),
        ("SELECT region FROM sales EXCEPT SELECT region FROM staff", "EXCEPT gave 2 rows"),
        (
            "SELECT 1 FROM sales WHERE region IS NOT NULL AND year NOT IN (2023)",
            "filter region IS NOT NULL AND year NOT IN (2023) kept 60 of 120 rows",
        ),
        (
            "SELECT 1 FROM sales s JOIN staff t ON s.region = t.region WHERE boss = 'Ann'",
            "join staff on s.region = t.region gave 60 rows; filter boss = 'Ann' kept 30 of 60 joined rows",
        ),
        ("SELECT 1 FROM sales NATURAL JOIN staff", "natural join staff gave 60 rows"),
        ("SELECT 1 FROM sales LEFT JOIN staff USING (region)", "left join staff using region gave 120 rows"),
        (
            "SELECT 1 FROM sales s, staff t WHERE s.region = t.region",
            "filter s.region = t.region kept 60 of 240 joined rows",
        ),
        *(
            (f"SELECT {aggregate} FROM sales", "condition year = 2023 matched 40 of 120 rows")
            for aggregate in (
                "SUM(CASE WHEN year = 2023 THEN amount END)",
                "SUM(CASE year WHEN 2023 THEN amount END)",
                "SUM(amount) FILTER (WHERE year = 2023)",
                "TOTAL(IIF(year = 2023, amount, 0))",
                "SUM(amount * (year = 2023))",
            )
        ),
        (
            "SELECT region FROM sales GROUP BY 1 HAVING MAX(amount) > 116 ORDER BY 1 LIMIT 1",
            "all 120 rows read; HAVING MAX(amount) > 116 kept 3 of 4 groups; LIMIT 1 kept 1 of 3 result rows",
        ),
        ("SELECT SUM(amount) FROM (SELECT amount FROM sales LIMIT 5)", "LIMIT 5 kept 5 of 120 rows"),
        (
            'SELECT (SELECT COUNT(*) FROM sales WHERE customer > "boss" || 1 AND `boss` > 1) FROM staff',
            "filter customer > boss || 1 AND boss > 1 (rows not counted)",
        ),
    ],
)
def test_summary_names_and_counts_each_filter(get_summary, sql, expected):
    assert get_summary(sql) == expected


def test_slow_count_times_out_and_the_filter_is_still_named(get_summary, monkeypatch):
    monkeypatch.setattr(filter_report, "COUNT_TIMEOUT_SECONDS", 0.1)
    started = time.monotonic()
    sql = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c WHERE n > 2 LIMIT 3"
    assert get_summary(sql) == "filter n > 2 (rows not counted); LIMIT 3 kept 3 result rows"
    assert time.monotonic() - started < 2


PREDICATES = st.one_of(
    st.builds(
        "{} {} {}".format,
        st.sampled_from(["amount", "amount % 7", "year - 2000", "length(region)", "-amount"]),
        st.sampled_from(["=", "!=", "<", ">=", "IS", "IS NOT"]),
        st.integers(-5, 125),
    ),
    st.builds(
        "region {}{}".format,
        st.sampled_from(["", "NOT "]),
        st.sampled_from(["IN ('East', 'x')", "IN ('West', NULL)", "LIKE '%st'", "GLOB 'N*'", "BETWEEN 'A' AND 'O'"]),
    ),
    st.sampled_from(["region IS NULL", "region IS NOT NULL", "strftime('%m', day) < '04'", "amount"]),
)
CONDITIONS = st.recursive(
    PREDICATES,
    lambda inner: (
        st.builds("{} {} {}".format, inner, st.sampled_from(["AND", "OR"]), inner)
        | st.builds(str.format, st.sampled_from(["NOT {}", "({})", "NOT ({})"]), inner)
    ),
    max_leaves=4,
)
TEMPLATES = [
    "SELECT SUM(amount) FROM sales WHERE {}",
    "WITH part AS (SELECT * FROM sales WHERE {}) SELECT COUNT(*) FROM part",
    "SELECT SUM(CASE WHEN {} THEN amount END) FROM sales",
    "SELECT year, COUNT(*) FILTER (WHERE {}) FROM sales GROUP BY year",
]


@seed(1)
@settings(max_examples=150, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(condition=CONDITIONS, template=st.sampled_from(TEMPLATES))
def test_counts_agree_with_sqlite(get_summary, condition, template):
    with closing(sqlite3.connect("tables.db")) as database:
        (expected,) = database.execute(f"SELECT COUNT(*) FROM sales WHERE {condition}").fetchone()
    assert f" {expected} of 120 rows" in get_summary(template.format(condition))


async def test_result_records_its_filter_and_table():
    context = make_context(FILES)
    outcome = await query_table(context, "SELECT COUNT(*) FROM sales")
    assert outcome.evidence[0].passage.location == "no filter, all 120 rows" and not outcome.empty
    assert context.result_tables == {1: outcome.exhibits[0]}


async def test_unparsable_query_runs_and_claims_no_filter_state():
    outcome = await query_table(make_context(FILES), f"SELECT COUNT(*) FROM sales WHERE {'(' * 70}amount{')' * 70}")
    assert outcome.exhibits[0].rows == [["119"]]
    assert outcome.evidence[0].passage.location == "filter could not be determined"


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT SUM(amount) FROM sales WHERE region = 'east'", "Values of region: one of 'East', 'North', 'West'"),
        ("SELECT SUM(IIF(year = 2020, amount, 0)) FROM sales", "Values of year: 2023 to 2025"),
        ("SELECT * FROM sales WHERE day = '2024'", "'YYYY-MM-DD'; '2024-01-05' to '2024-12-05'"),
        ("SELECT * FROM sales WHERE customer = 'firm 77'", "Similar values of customer: 'Firm 77 Ltd'"),
    ],
)
async def test_empty_result_gives_the_actual_values(sql, expected):
    outcome = await query_table(make_context(FILES), sql)
    assert outcome.empty and expected in outcome.message


async def test_unused_case_label_is_not_an_empty_result():
    assert not (await query_table(make_context(FILES), "SELECT IIF(amount < 0, 'loss', 'gain') FROM sales")).empty


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT amounts FROM sales", r"Did you mean amount\? Tables: sales\(region, year, amount, day, customer\)\.$"),
        ("SELECT * FROM sale", r"Did you mean sales\? Tables: sales\(.*staff\(region, boss\)"),
        ("SELECT MONTH(day) FROM sales", "strftime"),
        ("SELECT EXTRACT(YEAR FROM day) FROM sales", "strftime"),
    ],
)
async def test_failed_query_gets_a_hint(sql, expected):
    with pytest.raises(BadInputError, match=expected):
        await query_table(make_context(FILES), sql)


def test_server_process_imports_neither_sqlglot_nor_matplotlib():
    code = "import sys, research.tools.query_table, research.tools.draw_chart\n"
    subprocess.run([sys.executable, "-c", code + "assert not {'sqlglot', 'matplotlib'} & set(sys.modules)"], check=True)
