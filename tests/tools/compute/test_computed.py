import pytest

from research.citations.computed import judge_computed, solved, worked
from research.knowledge.readers.tables import pipe_table

TABLE = worked(
    "| region | year | total |\n| --- | --- | --- |\n| North | 2021 | 1200.5 |\n| North | 2023 | 900 |\n"
    "| South | 2021 | 310 |",
    "SELECT region, year, ROUND(SUM(amount), 2) FROM sales WHERE amount > 50 GROUP BY 1, 2",
)
OUTPUT = worked("mean = 12.5\nchange: -0.2013\nrange [-7, 44]", "print(round(x * 100, 3))")
NAME = worked("| region |\n| --- |\n| North |", "SELECT region FROM sales ORDER BY amount DESC LIMIT 1")
ROOTS = solved("`x = -2` or `x = 2`", "The solution of `x^2 - 4 = 0`")
SLOPE = solved("`3*x^2`", "The derivative of `x^3`")
AREA = solved("`1/3` (about `0.3333333333`)", "The integral of `x^2` from `0` to `1`")


@pytest.mark.parametrize(
    ("passage", "claim", "is_computed"),
    [
        (TABLE, "North sold $1,200.50 in 2021.", True),
        (TABLE, "North fell from 1,200.5 in 2021 to 900 in 2023.", True),
        (TABLE, "Of the sales above 50, South had 310.", True),
        (TABLE, "North sold 1,300 in 2021.", False),
        (TABLE, "South sold 900.", False),
        (TABLE, "North sold 900 in 2021.", False),
        (TABLE, "North sold 900 in 2 shops.", False),
        (OUTPUT, "The mean is 12.5.", True),
        (OUTPUT, "It fell by 20.1%.", True),
        (OUTPUT, "It rose by 20.1%.", False),
        (OUTPUT, "Values run from -7 to 44.", True),
        (OUTPUT, "The mean is 12.5, out of 100.", False),
        (NAME, "North sold the most.", True),
        (NAME, "South sold the most.", False),
        (ROOTS, "The solutions of x² − 4 = 0 are -2 and 2.", True),
        (ROOTS, "x = ±2.", True),
        (ROOTS, "The solutions of x^2 - 4 = 0 are -4 and 4.", False),
        (ROOTS, "The solution of x^2 - 4 = 0 is 0.", False),
        (SLOPE, "The derivative of x³ is 3x².", True),
        (SLOPE, "The derivative of x^3 is 2x^3.", False),
        (SLOPE, "The derivative is 3x^2 + 1.", False),
        (SLOPE, "The derivative is -3x^2.", False),
        (AREA, "The integral of x^2 from 0 to 1 is 1/3.", True),
        (AREA, "The area is about 0.333.", True),
        (AREA, "The integral of x^2 from 0 to 1 is 1/2.", False),
    ],
)
def test_only_sentences_that_report_a_result_are_computed(passage, claim, is_computed):
    assert (judge_computed(claim, [passage], "")[0] == "computed") == is_computed


def table(*rows, sql="SELECT year, SUM(amount) FROM sales GROUP BY 1"):
    return worked(pipe_table([row.split("|") for row in rows]), sql)


@pytest.mark.parametrize(
    "passage",
    [
        table("year|total", "2021|500", "2023|400"),
        table("y2021|y2023", "500|400"),
        worked("year\n2021    500\n2023    400\nName: amount, dtype: int64", "print(totals)"),
        worked("{2021: 500, 2023: 400}", "print(totals)"),
    ],
)
def test_values_keep_their_labels_and_their_order(passage):
    right = [
        "The total fell from 500 in 2021 to 400 in 2023.",
        "It fell to 400 in 2023 from 500 in 2021.",
        "In 2021 it was 500, and in 2023 it was 400.",
        "Between 2021 and 2023 the total fell from 500 to 400.",
        "The totals for 2021 and 2023 were 500 and 400.",
        "From 2021 to 2023 it fell to 400.",
        "The 2021 total was 500.",
        "The total was highest in 2021.",
        "The total fell between 2021 and 2023.",
    ]
    wrong = [
        "The total rose from 400 in 2021 to 500 in 2023.",
        "It was 400 in 2021 and 500 in 2023.",
        "It rose from 500 in 2021 to 400 in 2023.",
        "It rose from 400 to 500.",
        "The total doubled by 2023.",
        "The total halved by 2023.",
        "The total was highest in 2023.",
        "The total was highest in 2023, at 400.",
        "The 2021 total was 400.",
        "The 2022 total was 400.",
        "The firm was sold in 2023.",
    ]
    assert [one for one in right + wrong if judge_computed(one, [passage], "2022")[0] == "computed"] == right


FALL = [table("year|total", "2021|1000", "2023|750"), "round((1000 - 750) / 1000 * 100, 2) = 25"]
SHOPS = [table("shop|revenue|cost", "North|500|300", "Route 66|200|100")]
BEST = [table("year|total", "2021|500", sql="SELECT year, total FROM t ORDER BY total DESC LIMIT 1")]


@pytest.mark.parametrize(
    ("passages", "claim", "is_computed"),
    [
        (FALL, "The total fell by 25%, from 1,000 in 2021 to 750 in 2023.", True),
        (FALL, "The total rose by 25% from 2021 to 2023.", False),
        (FALL[1:], "It fell by 25%.", True),
        (FALL[:1], "It was 1000 in 2021.", True),
        (FALL[:1], "2021: total 1000.", True),
        ([table("year|total", "2021|2000", "2023|1950")], "It was 2000 in 2021.", True),
        ([table("shop|y2021|y2023", "A|5|4", "B|4|9")], "B: y2021 4, y2023 9.", True),
        (SHOPS, "Route 66: revenue 200, cost 100.", True),
        (SHOPS, "North had the highest revenue, at 500, and Route 66 had 200.", True),
        (SHOPS, "North took 200 and Route 66 took 500.", False),
        (SHOPS, "North's revenue was 300.", False),
        (SHOPS, "Route 66 is closed.", False),
        (BEST, "The total was highest in 2021.", True),
        (BEST, "The total was lowest in 2021.", False),
        ([worked("It cost 950 million", 'print("It cost 950 million")')], "It cost 950 million.", False),
        ([worked("950 million", 'cost = 950\nprint(f"{cost} million")')], "It cost 950 million.", False),
        ([worked("950", "x = y\n" * 200 + "print(950)")], "It cost 950.", False),
        ([worked("It has 3 towers", 'print("It has 3 towers")')], "It has 3 towers.", False),
        ([worked("It is in Oslo", 'print("It is in Oslo")')], "It is in Oslo.", False),
        ([table("cost", "950", sql="SELECT 950 AS cost")], "It cost 950.", False),
        (["950 = 950"], "It cost 950.", False),
        ([table("n", "3", sql="SELECT COUNT(*) FROM t WHERE size > 3 LIMIT 3")], "There are 3.", True),
        ([table("low", "50", sql="SELECT MIN(x) FROM t WHERE x >= 50")], "The least is 50.", True),
        ([worked("2", "print(len(rows[2:]))")], "There are 2.", True),
        ([worked("95", "print(max([40, 95, 70]))")], "The largest is 95.", True),
        (["(500 - 400) / 500 = 0.2"], "It fell by 20%.", True),
        (["(500 - 400) / 500 = 0.2"], "It fell by 0.2%.", False),
        ([worked("0.2", "print((a - b) / a)")], "It fell by 0.2%.", False),
        (["(500 - 499) / 500 * 100 = 0.2"], "It fell by 0.2%.", True),
        ([worked("0.2", "print((a - b) / a * 100)")], "It fell by 20%.", False),
    ],
)
def test_labels_inputs_and_shares_are_told_from_results(passages, claim, is_computed):
    assert (judge_computed(claim, passages, "")[0] == "computed") == is_computed
