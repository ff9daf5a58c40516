import json
import subprocess
import sys

import pypdfium2
import pytest

from research.errors import BadInputError
from research.export.formats import Format, export
from research.export.to_pdf import MISSING
from research.results import Result
from tests.export.reading import DOCUMENTS, page, rendered, squeezed, text_of, word
from tests.export.samples import AUTHORS, SCRIPTS, full, multilingual, result, source

each_document = pytest.mark.parametrize("format", DOCUMENTS)


def assert_in_order(text: str, *parts: str) -> None:
    for part in parts:
        _, found, text = text.partition(squeezed(part))
        assert found, part


@each_document
def test_a_document_holds_the_answer_its_checks_and_its_references(format: Format) -> None:
    assert_in_order(
        text_of([full()], format, authors=AUTHORS),
        "Which tidal plant is larger?",
        "The Skerry barrage is the larger plant, at 254 MW [1].",
        "Île Verte 1,240 [2]",
        "return 0.5 * area * height**2",
        "One page could not be read in time.",
        "1 of 4 statements found in sources",
        "Found in the source [1]: “Skerry has a capacity of 254 MW.”",
        "It opened in 2009. [2] The source says otherwise [2]: “The plant opened in 2011, two years late.”",
        "No source given",
        "A tour of the turbine hall",
        "Not confirmed by the automatic check",
        "[1] Tidal power at Skerry Zoë Marchetti, Institute of Tides and Currents",
        "p. 4 · published 2025-06-01 · read 2026-03-09 https://tides.example/skerry_report?year=2025&lang=en",
        "The barrage was finished in 2011.",
        "[2] survey.pdf",
    )


@each_document
def test_a_conversation_keeps_its_references_apart_and_shows_unfinished_turns(format: Format) -> None:
    turns = [
        result("Skerry is [1]. Use `x[1]`.", sources=[source()]),
        result(question="Its cost?", status="failed", error="The model timed out."),
        result(question="Its age?", status="stopped"),
        result("Ada Brook [1].", question="Who runs it?", status="partial", sources=[source(title="Staff")]),
    ]
    assert_in_order(
        text_of(turns, format, title="Tides"),
        "Tides",
        "1. Which tidal plant is larger? Skerry is [1.1]. Use x[1].",
        "[1.1] Tidal power",
        "2. Its cost?",
        "Failed: The model timed out.",
        "3. Its age?",
        "Stopped",
        "Ada Brook [4.1].",
        "partial",
        "[4.1] Staff",
    )


@each_document
@pytest.mark.parametrize("title", [None, "Tides"])
def test_a_long_question_is_kept_whole(format: Format, title: str | None) -> None:
    question = " ".join(f"part{number}" for number in range(60))
    assert squeezed(question) in text_of([result("Yes.", question=question)], format, title=title)


@each_document
def test_every_script_survives(format: Format) -> None:
    text = text_of([multilingual()], format)
    assert [name for name, sample in SCRIPTS.items() if squeezed(sample) not in text] == []
    assert squeezed(MISSING) not in text


def test_a_pdf_says_when_it_has_no_font_for_a_character() -> None:
    assert squeezed(MISSING) in text_of([result("An owl: \U00013153")], "pdf")


def test_nothing_runs_off_a_pdf_page() -> None:
    table = "|" + "Q" * 20 + "|x" * 13 + "|\n" + "|-" * 14 + "|"
    answer = f"{'W' * 300}\n\n```\n{'Z' * 300}\n```\n\n{table}"
    text = text_of([result(answer, sources=[source(passage="Long line.\n" * 150)])], "pdf")
    assert (text.count("W"), text.count("Z"), text.count("Q"), text.count("Longline.")) == (301, 300, 20, 150)


def test_a_pdf_has_a_title_and_bookmarks() -> None:
    with pypdfium2.PdfDocument(export([full()], "pdf").data) as pdf:
        assert pdf.get_metadata_value("Title") == full().question
        assert [mark.get_title() for mark in pdf.get_toc()][::3] == ["Output by plant", "References"]


@each_document
@pytest.mark.parametrize("answer", ["> " * 90 + "deep", "- " * 40 + "deep", "*" * 200 + "deep" + "*" * 200])
def test_deep_nesting_is_flattened(format: Format, answer: str) -> None:
    assert "deep" in text_of([result(answer)], format)


def test_markdown_keeps_the_structure() -> None:
    tree = rendered(export([full()], "md").data)
    assert tree.xpath("//h2/text()")[:2] == ["Output by plant", "What limits them"]
    assert tree.xpath("//ul/li/ul/li/text()") == ["Dredging is needed each spring."]
    assert tree.xpath("//ol/@start | //em/text()") == ["2009", "3"]
    assert tree.xpath("//tbody/tr[2]/td/text()") == ["Île Verte", "1,240 [2]", "+2%", "Planned"]
    assert tree.xpath("//pre/code/@class") == ["language-python"]


def test_word_gets_real_headings_lists_tables_and_links() -> None:
    document = word(export([full()], "docx").data)
    paragraphs = {paragraph.text: paragraph for paragraph in document.paragraphs}
    assert paragraphs["Output by plant"].style.name == "Heading 1"
    assert [cell.text for cell in document.tables[0].rows[2].cells] == ["Île Verte", "1,240 [2]", "+2%", "Planned"]
    assert [run.text for run in document.paragraphs[2].runs if run.bold or run.italic] == ["Skerry barrage", "2009"]
    numbering = document.part.numbering_part.element
    shape = numbering.num_having_numId(paragraphs["Measure the range."]._p.pPr.numPr.numId.val).abstractNumId.val
    assert numbering.xpath(f"w:abstractNum[@w:abstractNumId={shape}]//w:start/@w:val") == ["3"]
    anchors = set(document.element.xpath("//w:hyperlink/@w:anchor"))
    assert len(anchors) == 3
    assert anchors == set(document.element.xpath("//w:bookmarkStart/@w:name"))
    assert source().url in [link.url for paragraph in document.paragraphs for link in paragraph.hyperlinks]


def test_word_marks_right_to_left_text() -> None:
    document = word(export([multilingual()], "docx").data)
    assert document.element.xpath("//w:p[.//w:bidi]/w:r[.//w:rtl]/w:t/text()") == [SCRIPTS["arabic"], SCRIPTS["hebrew"]]


def test_html_citations_open_their_passages_and_nothing_is_loaded() -> None:
    tree = page(export([full()], "html").data)
    assert tree.find_class("ra-cite")[0].xpath(".//mark/text()") == ["Skerry has a capacity of 254 MW."]
    assert {link[1:] for link in tree.xpath("//a[@class='cite']/@href")} == set(tree.xpath("//@id"))
    assert not tree.xpath("//script | //link | //*[@src] | //style[contains(., 'url(') or contains(., '@import')]")


def test_json_is_the_result_or_a_list_of_them() -> None:
    assert json.loads(export([full()], "json").data) == full().model_dump(mode="json")
    turns = [full(), multilingual()]
    assert [Result(**turn) for turn in json.loads(export(turns, "json").data)] == turns


def test_nothing_to_export_and_an_unknown_format_are_refused() -> None:
    with pytest.raises(BadInputError, match="nothing to export"):
        export([], "md")
    with pytest.raises(BadInputError, match="md, pdf"):
        export([full()], "rtf")


def test_the_heavy_libraries_wait_until_they_are_needed() -> None:
    code = "import sys, research.export.formats, research.export.tables; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"typst", "docx", "openpyxl", "pymupdf_fonts"} & set(loaded)
