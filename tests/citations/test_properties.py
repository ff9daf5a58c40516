import time
from collections.abc import Callable

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from research.citations.check import check
from research.citations.claims import statements
from research.citations.cleaning import clean
from research.citations.figures import figures
from research.citations.marks import cited
from research.citations.sentences import sentences
from tests.citations.conftest import Cite

PIECES = [
    *"[]()<>!`|*#>-.:,\\ \n",
    "\n\n",
    "```",
    "    ",
    "[1]",
    "[3]",
    "[99]",
    "[1-3]",
    "【2†L4】",
    "1",
    "Dr.",
    "|-|-|\n",
]
PIECES += [
    "https://made.up/x",
    "//made.up",
    "(https://example.org/1)",
    "Paris is the capital of France",
    "Sources:",
    "It ",
]
markdown = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=200, database=None)


@seeded
@given(markdown)
def test_no_unknown_link_image_or_number_survives(raw: str) -> None:
    text = clean(raw, {1, 2}, ["https://example.org/1"])
    tokens = [
        child for token in MarkdownIt(options_update={"html": False}).parse(text) for child in token.children or []
    ]
    assert {token.attrs["href"] for token in tokens if token.type == "link_open"} <= {"https://example.org/1"}
    assert not any(token.type == "image" for token in tokens)
    assert set(cited(text)) <= {1, 2}


@seeded
@given(markdown | st.text())
def test_sentences_lose_nothing(text: str) -> None:
    assert "".join("".join(text[start:end].split()) for start, end in sentences(text)) == "".join(text.split())


@settings(seeded, max_examples=100)
@given(markdown | st.text())
def test_claims_point_into_the_final_text(answer: Cite, raw: str) -> None:
    result = answer(raw, "What is the capital of France?")
    edges = [0, *(edge for claim in result.claims for edge in (claim.start, claim.end)), len(result.text)]
    assert edges == sorted(edges)
    assert sorted(cited(result.text)) == [source.number for source in result.sources]


@seeded
@given(st.integers(0, 10**12))
def test_a_number_agrees_with_itself_and_not_with_the_next(number: int) -> None:
    [grouped], [bare], [following] = figures(f"{number:,}"), figures(str(number)), figures(str(number + 1))
    assert grouped.agrees(bare)
    assert not grouped.agrees(following)


def seconds(parse: Callable[[str], object], text: str) -> float:
    started = time.thread_time()
    parse(text)
    return time.thread_time() - started


@pytest.mark.parametrize(
    "unit", [*"[( `*.1a|>\n【", "[1]", "[1, ", "](", "[a](", "([1] ", "A. ", "<a ", "www.", "1,", "[1]\n"]
)
def test_time_grows_in_step_with_hostile_text(unit: str) -> None:
    def parse(text: str) -> None:
        statements(clean(f"a {text} b", {1}, []))
        check("Cats purr.", text)

    parse(unit)
    short, long = seconds(parse, unit * (1000 // len(unit))), seconds(parse, unit * (10_000 // len(unit)))
    assert long < 30 * short + 0.1  # ten times the text; quadratic growth would be a hundred times the time
