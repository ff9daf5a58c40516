import io

import pypdfium2
import pytest

from research.export.formats import export
from tests.export.reading import DOCUMENTS, page, rendered, text_of, word
from tests.export.samples import claim, result, source

FILLER = "\n\n".join(["The tide comes in twice a day."] * 45)
ANSWER = (
    "## Summary\n\nSkerry is the larger plant [1].\n\n## Costs & <b>risks</b>\n\nIt cost a fortune [1].\n\n"
    f"### Silt\n\n{FILLER}\n\n## Summary\n\nThat is all."
)
HEADINGS = ["Summary", "Costs & <b>risks</b>", "Summary", "Statements to check", "References"]


def deep():
    claims = [
        claim(ANSWER, "Skerry is the larger plant [1].", "supported"),
        claim(ANSWER, "It cost a fortune [1].", "unconfirmed"),
    ]
    return result(ANSWER, mode="deep", sources=[source()], claims=claims)


@pytest.mark.parametrize("format", DOCUMENTS)
def test_only_a_report_has_contents_and_it_repeats_only_doubtful_sentences(format):
    text = text_of([deep()], format)
    assert text.index("Contents") < text.index("References") < text.index("Skerryisthelarger")
    assert (text.count("Skerryisthelargerplant"), text.count("Itcostafortune")) == (1, 2)
    assert "Contents" not in text_of([deep().model_copy(update={"mode": "auto"})], format)


def test_html_contents_lead_to_their_headings_in_every_turn():
    document = page(export([deep(), deep()], "html").data)
    links = document.xpath("//nav//a")
    assert len({link.get("href") for link in links}) == 10
    assert [document.get_element_by_id(link.get("href")[1:]).text_content() for link in links] == 2 * HEADINGS


def test_markdown_contents_use_the_usual_anchors():
    links = rendered(export([deep()], "md").data).xpath("ol//a")
    assert [link.text_content() for link in links] == HEADINGS
    assert [link.get("href") for link in links[:3]] == ["#summary", "#costs--brisksb", "#summary-1"]


def test_word_contents_lead_to_their_headings():
    body = word(export([deep()], "docx").data).element
    anchors = [name for name in body.xpath("//w:hyperlink/@w:anchor") if name.startswith("section")]
    targets = ["".join(body.xpath(f"//w:p[w:bookmarkStart/@w:name='{name}']//w:t/text()")) for name in anchors]
    assert targets == HEADINGS


def test_pdf_contents_give_the_page():
    with pypdfium2.PdfDocument(io.BytesIO(export([deep()], "pdf").data)) as pdf:
        sheets = [sheet.get_textpage().get_text_bounded() for sheet in pdf]
    last = next(number for number, text in enumerate(sheets, 1) if "That is all." in text)
    assert last > 1
    assert "Summary 1" in sheets[0]
    assert f"Summary {last}" in sheets[0]
