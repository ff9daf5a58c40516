import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

from research.documents import Document, Section
from research.knowledge.passages import MAX_PIECES, size, split, with_title
from research.models.embedding import DEFAULT_AS_ONNX
from research.models.hub import download
from tests.samples import long_page


def chunks(text):
    return split(Document("Title", (Section(text),)))


def test_passages_carry_their_heading_and_code_stays_whole():
    code = "```\n# not a heading\n\nx = 1\n```"
    found = chunks(f"# Title\n\nOpening.\n\n## Use\n\nRun this:\n\n{code}")
    assert [(chunk.location, chunk.text) for chunk in found] == [(None, "Opening."), ("Use", f"Run this:\n\n{code}")]


@pytest.mark.parametrize("columns", [2, 30])
def test_every_row_of_a_long_table_keeps_its_column_names(columns):
    def row(cells):
        return f"| {' | '.join(cells)} |\n"

    head = row([f"name{c}" for c in range(columns)]) + row(["---"] * columns)
    found = chunks(head + "".join(row([f"r{r}c{c}" for c in range(columns)]) for r in range(80)))
    assert len(found) > 1
    assert all("name1" in chunk.text for chunk in found if "c1 " in chunk.text or "c1;" in chunk.text)
    assert "r79c1" in "".join(chunk.text for chunk in found)


@pytest.mark.parametrize(
    "text", [long_page("End.").replace("\n\n", " "), "東京の天気は晴れです。" * 300, "3.14159, " * 900]
)
def test_passages_fit_the_embedding_models_window(text):
    tokenizer = Tokenizer.from_file(
        str(download(DEFAULT_AS_ONNX, ["tokenizer.json"], lambda _: None) / "tokenizer.json")
    )
    tokenizer.no_truncation()
    tokenizer.no_padding()
    assert max(len(tokenizer.encode(with_title("Title", "", chunk.text))) for chunk in chunks(text)) <= 256


PIECES = ["word ", "Sentence ends. ", "\n", "\n\n", "- item\n", "```\n", "x" * 900, "語" * 90, "12345 " * 30, ":"]


@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_nothing_is_lost_and_nothing_is_too_long(text):
    found = chunks(text)
    assert "".join("".join(chunk.text.split()) for chunk in found) == "".join(text.split())
    assert all(0 < size(chunk.text) <= MAX_PIECES for chunk in found)
