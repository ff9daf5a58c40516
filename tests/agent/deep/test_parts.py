"""The parts that need no run."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from research.agent.deep.editing import copied_span, repeats, with_copy_quoted, without
from research.agent.deep.extracts import quote_best_sentences
from research.agent.deep.layout import Layout, parse_layout
from research.agent.deep.listing import date_in
from research.agent.deep.parts import assembled, checked, quotation, sentences_in, table
from research.agent.deep.planning import read_questions
from research.citations.marks import cited
from research.export.tables import tables_in
from research.export.tree import Node, parse
from research.questions import checked_plan
from research.results import Evidence, Passage
from tests.samples import ARTICLES, BRIDGE


def evidence(text=ARTICLES[BRIDGE], number=7, kind="web"):
    passage = Passage(text=text, title=BRIDGE, kind=kind, fetched_at=datetime(2026, 1, 1, tzinfo=UTC))
    return Evidence(number=number, passage=passage, origin="web")


ITEM = evidence()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ('Layout: {"rows": 10, "separate": "occasions"}', Layout(rows=10, separate="occasions")),
        (
            "**Layout:** `{'compare': ['Trinidad and Tobago', 'Jamaica']}`",
            Layout(compare=("Trinidad and Tobago", "Jamaica")),
        ),
        ('Layout: {"rows": "many"}', Layout()),
        ("Layout: a report", Layout()),
        ("", Layout()),
    ],
)
def test_the_layout_comes_from_the_plan(line, expected):
    assert parse_layout(f"- Why tides?\n{line}") == expected


@pytest.mark.parametrize(
    "reply",
    [
        "Here is the plan:\n1. **Why tides?**\n2) Cost of tides\nGood luck!",
        '```json\n{"questions": ["Why tides?", "Cost of tides"]}\n```',
        '[{"id": "the first of them", "question": "Why tides?"}, {"text": "Cost of tides"}]',
        "- Why tides?\n\n* Cost of tides",
        "Why tides?\nCost of tides",
    ],
)
def test_plans_in_the_forms_that_models_write(reply):
    assert read_questions(reply) == ["Why tides?", "Cost of tides"]


@pytest.mark.parametrize(
    "reply",
    [
        "NONE",
        "- NONE",
        "It is covered. NONE",
        "No further questions are needed",
        "**None.**",
        "The request is covered.",
        "",
    ],
)
def test_no_further_questions(reply):
    assert read_questions(reply) == []


WORDS = ["Layout: ", '{"rows": ', "}", ", ", "A"]
WORDS += ["ten", " ", "\n", "- ", "?", '["', '"]', "compare ", " and ", "5", "cats", "May", " 2019", "*", "\0", "ſix"]


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3)).map("".join))
def test_the_readers_take_any_text(text):
    assert parse_layout(text).rows >= 0
    assert len(date_in(text)) <= 3
    assert all(checked_plan([question]) for question in read_questions(text))


def test_dates():
    assert date_in("In 2018 she recalled May 3rd, 2017") == date_in("on 03 May 2017") == ("2017", "May", "3")
    assert date_in("It holds 2000 litres") == ()


@given(st.lists(st.sampled_from([*"[]()|*_`<>#!\\\n a", "[3]", "http://x.y", "```"]), min_size=1).map("".join))
def test_a_quotation_stays_text_in_one_cell(text):
    report = assembled(table(["A", "B"], [[quotation(text, ITEM), "b"]]), {7: ITEM, 3: ITEM})
    assert cited(report.text) == [1]
    assert {node.kind for node in Node("answer", parse(report.text)).walk()} <= {
        "answer",
        "table",
        "row",
        "cell",
        "text",
    }
    assert tables_in(report.text)[0].rows[0][1] == "b"


def test_dropping_sentences_leaves_no_empty_frames():
    text = "Its span is long [7]. It opened in 1987 [7].\n\nIt has:\n\n- A deck [7]."
    text += "\n\n| a | b |\n|---|---|\n| Span | 412 [7] |"
    parts = checked(text, [ITEM], "")
    first, _, *rest = sentences_in(parts)
    assert assembled(without(parts, [first, *rest]), {7: ITEM}).text == "It opened in 1987 [1]."


def test_another_figure_or_a_negation_is_no_repeat():
    first, same, *others = (
        quotation(text, ITEM)
        for text in (
            "The old stone bridge over the river opened to heavy traffic in 1987.",
            "In 1987 the stone bridge opened to traffic.",
            "The old stone bridge over the river opened to heavy traffic in 1991.",
            "The old stone bridge over the river was not opened to heavy traffic in 1987.",
        )
    )
    assert [repeats(other, [first]) for other in (same, *others)] == [True, False, False]


def test_a_copy_gets_one_pair_of_quotation_marks():
    bare, marked = (
        with_copy_quoted(sentences_in(checked(text, [ITEM], ""))[0], {7: ITEM}).text
        for text in (
            "The Karsel Bridge opened to traffic in 1987 [7].",
            "“The Karsel Bridge opened to traffic in 1987” [7].",
        )
    )
    assert bare == marked == "“The Karsel Bridge opened to traffic in 1987” [7]."
    assert not copied_span("In 1987 the Karsel Bridge was opened.", ITEM.passage.text)


def test_quoted_sentences_stand_alone_and_never_come_from_a_note():
    question = "What kind of bridge is the Karsel Bridge?"
    texts = [sentence.claim.quote for sentence in quote_best_sentences(question, [ITEM], 5)]
    assert not any(text.startswith("It") for text in texts)
    assert any(text.startswith("The Karsel") and "cable-stayed" in text for text in texts)
    assert quote_best_sentences(question, [evidence(kind="note")], 5) == []
