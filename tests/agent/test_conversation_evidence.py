"""Passages and query results of earlier turns stay citable."""

import re

import pytest

from tests.conftest import ask
from tests.stand_in import act, answer

SALES = b"Year,Region,Sales\n2021,North,600\n2021,South,400\n2023,North,450\n"
BY_REGION = "SELECT region, SUM(sales) AS total FROM s WHERE year = 2021 GROUP BY region"


def test_a_sorted_table_keeps_all_30_citations(open_assistant, web):
    assistant = open_assistant(research_context_tokens=128_000)
    notes = [assistant.add_text(f"Pier {n}", f"Pier {n} is {500 + 7 * n} metres long.") for n in range(1, 31)]
    header = "| Pier | Length |\n|---|---|\n"

    def sort_rows(prompt):
        return answer(header + "\n".join(reversed(re.findall(r"^\| Pier \d+ .*", prompt, re.MULTILINE))))

    rows = [f"| Pier {n} | {500 + 7 * n} metres [{n}] |" for n in range(1, 31)]
    web.replies = [answer(header + "\n".join(rows)), sort_rows]
    first = ask(assistant, "Tabulate the piers", attachments=[note.id for note in notes])
    second = ask(assistant, "Sort that table", conversation=first.conversation)
    assert [source.title for source in second.sources] == [f"Pier {n}" for n in range(30, 0, -1)]


def test_an_earlier_web_passage_is_in_the_prompt_under_the_number_that_its_answer_cites(assistant, web):
    fact = "The quillfruit is a bitter orange berry that ripens in late autumn"
    web.replies = [act("search_web", query="Karsel Bridge"), act("search_web", query="quillfruit"), answer(f"{fact}.")]
    first = ask(assistant, "What ripens late?")
    second = ask(assistant, "Kürzer, bitte", conversation=first.conversation)
    assert re.search(rf"\[1\] Quillfruit \(fetched.*\nAnswer: {fact} \[1\]", web.prompts[-1])
    assert (second.usage.searches, second.sources[0].passage) == (0, first.sources[0].passage)


@pytest.fixture
def queried(assistant, web):
    web.replies = [act("query_table", sql=BY_REGION), answer("North had a total of 600.")]
    return ask(assistant, "Sales by region in 2021?", attachments=[assistant.add_file("s.csv", SALES).id])


def test_a_computed_figure_names_its_filter_and_row_count(queried):
    assert queried.notices == ["Query of s.csv [1]: filter year = 2021 kept 2 of 3 rows."]


def test_an_earlier_query_result_can_be_cited_and_plotted(assistant, web, queried):
    web.replies = [act("draw_chart", kind="pie"), answer("South had a total of 400.")]
    result = ask(assistant, "Plot it", conversation=queried.conversation)
    assert ([exhibit.path for exhibit in result.exhibits], result.claims[0].verdict) == (["chart.png"], "computed")
    assert "Drew a pie chart of total by region" in web.prompts[-1]


def test_a_chart_can_come_from_its_own_query(assistant, web, queried):
    web.replies = [
        act("draw_chart", kind="bar", sql="SELECT year, SUM(sales) AS total FROM s GROUP BY year"),
        answer("Done."),
    ]
    result = ask(assistant, "Now by year, as bars", conversation=queried.conversation)
    assert [exhibit.type for exhibit in result.exhibits] == ["file"]
    assert "Drew a bar chart of total by year" in web.prompts[-1]


def test_invented_points_are_not_drawn_and_the_user_is_told(assistant, web, queried):
    web.replies = [act("draw_chart", kind="bar", points={"North": 600, "West": 777}), answer("The bar chart shows it.")]
    result = ask(assistant, "Plot it", conversation=queried.conversation)
    assert result.exhibits == []
    assert result.notices[0].startswith("Drawing a chart: No passage states 777 for West")


def test_deleting_a_note_removes_its_figures_from_a_chart_call(assistant, web):
    note = assistant.add_text("Budget", "Zorblax has a budget of 9100 and Quenn has a budget of 4200.")
    web.replies = [act("draw_chart", kind="bar", points={"Zorblax": 9100, "Quenn": 4200}), answer("Done.")]
    result = ask(assistant, "Chart each budget")
    assert result.exhibits
    assistant.knowledge.delete([note.id])
    assert "Zorblax" not in str(assistant.installation.runner.store.get(result.id).log.events)
