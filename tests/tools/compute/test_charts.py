import pytest

from research.errors import BadInputError
from research.results import TableExhibit
from research.tools.context import Permits
from research.tools.draw_chart import draw_chart
from research.tools.tables.chart_data import select_columns
from tests.tools.compute.making import make_context


def make_table(text, total_rows=None):
    columns, *rows = (line.split(",") for line in text.split(";"))
    return TableExhibit(columns=columns, rows=rows, total_rows=total_rows or len(rows))


def make_chart_context(*tables):
    context = make_context({})
    context.permits = Permits(["Plot 1 and 2"])
    for table in tables:
        context.cite_computed("Query", str(table.rows), table=table)
    return context


TOTALS = make_table("region,total;East,5;West,7.5")


@pytest.mark.parametrize(
    ("kind", "text", "x", "y", "labels", "series"),
    [
        ("bar", "n,name,m;1,a,2;3,b,", "", "", ["a", "b"], [("n", [1, 3]), ("m", [2, None])]),
        ("line", "year,total;2023,1;2024,2", "", "", ["2023", "2024"], [("total", [1, 2])]),
        ("bar", "a,b,c;1,2,3;4,5,6", "B", "C, a", ["2", "5"], [("c", [3, 6]), ("a", [1, 4])]),
        ("bar", "m,r,t;Jan,E,1;Jan,W,2;Feb,E,3", "", "", ["Jan", "Feb"], [("E", [1, 3]), ("W", [2, None])]),
        ("bar", "m,r,t;Jan,E,1;Jan,W,2;Feb,E,3", "r", "t", ["E", "W"], [("Jan", [1, 2]), ("Feb", [3, None])]),
        ("bar", "y,r,t;2023,E,1;2023,W,2;2024,E,3", "", "", ["2023", "2024"], [("E", [1, 3]), ("W", [2, None])]),
        ("line", "r,y,t;E,2023,1;W,2023,2;E,2024,3", "", "", ["2023", "2024"], [("E", [1, 3]), ("W", [2, None])]),
        ("pie", "m,r,t;Jan,E,1;Jan,W,2", "", "", ["Jan, E", "Jan, W"], [("t", [1, 2])]),
        ("bar", "m,r,t;Jan,E,1;Jan,E,2", "", "", ["Jan, E", "Jan, E"], [("t", [1, 2])]),
        ("pie", "east,west;5,7", "", "", ["east", "west"], [("", [5, 7])]),
        ("bar", "zip,n;01234,1;90210,2", "", "", ["01234", "90210"], [("n", [1, 2])]),
        ("scatter", "name,h,w;a,1,2;b,3,4", "", "", ["1", "3"], [("w", [2, 4])]),
    ],
)
def test_labels_and_series_are_selected(kind, text, x, y, labels, series):
    data = select_columns(kind, make_table(text), x, y)
    assert (data.labels, data.series) == (labels, series)


@pytest.mark.parametrize(("kind", "drawn_count"), [("line", 200), ("bar", 50)])
def test_truncated_result_is_reported(kind, drawn_count):
    data = select_columns(kind, make_table("k,v" + "".join(f";k{n},{n}" for n in range(200)), 900), "", "")
    assert len(data.labels) == drawn_count and data.notes == [f"Only the first {drawn_count} of 900 rows are drawn."]


@pytest.mark.parametrize(
    ("tables", "arguments", "expected"),
    [
        ([], {}, "Pass sql"),
        ([TOTALS], {"passage": 4}, "Use one of: 1"),
        ([TOTALS], {"y": "sum"}, "columns are: region, total"),
        ([TOTALS], {"y": "region"}, "region is not numeric"),
        ([TOTALS], {"x": "total"}, "Pass it as y"),
        ([TOTALS], {"kind": "scatter"}, "two numeric columns"),
        ([make_table("a,b")], {}, "no rows"),
        ([make_table("a,b;x,y;z,w")], {}, "No column is numeric"),
        ([], {"kind": "pie", "points": {"a": -1, "b": 2}}, "negative"),
        ([], {"points": {"a": float("inf")}}, "finite"),
        ([], {"kind": "scatter", "points": {"a": 1}}, "needs numbers"),
    ],
)
async def test_invalid_arguments_are_explained(tables, arguments, expected):
    with pytest.raises(BadInputError, match=expected):
        await draw_chart(make_chart_context(*tables), **{"kind": "bar", **arguments})


async def test_newest_table_with_two_rows_is_drawn_and_saved():
    context = make_chart_context(make_table("a,b;x,1;y,2"), TOTALS, make_table("n;3"))
    outcome = await draw_chart(context, "bar")
    assert outcome.message == "Drew a bar chart of total by region, shown to the user as chart.png."
    assert outcome.derived_from == ["source-1"]
    assert context.workspace.read(outcome.exhibits[0].path).startswith(b"\x89PNG")


@pytest.mark.parametrize("kind", ["line", "pie", "scatter"])
async def test_points_are_drawn_with_dollar_signs_as_text(kind):
    context = make_chart_context()
    outcome = await draw_chart(context, kind, x="year", y="*$*", points={"2023": 1, "2024": 2}, title=r"東京 $\bad{$")
    assert outcome.reply == rf"I drew a {kind} chart of \*\$\* by year, saved as `chart.png`."
    assert context.workspace.read("chart.png").startswith(b"\x89PNG")
