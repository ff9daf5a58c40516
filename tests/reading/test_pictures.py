"""Pictures among typed text are not read, and the user is told."""

from io import BytesIO

import docx
import openpyxl
import pptx
import pypdfium2 as pdfium
import pytest
from fpdf import FPDF
from openpyxl.drawing.image import Image as SheetImage
from PIL import Image

from research.errors import BadInputError
from research.knowledge.readers import read_document
from tests.reading.making import saved

INCH = 914_400
UNREAD = "Pictures {} were not read, so any text or figures in them are missing."


def picture() -> BytesIO:
    Image.new("L", (8, 8), "grey").save(file := BytesIO(), "png")
    return file


def pdf_with(*inches: float) -> bytes:
    pdf = FPDF(unit="in", format=(8, 8))
    pdf.set_font("helvetica", size=10)
    for side in inches:
        pdf.add_page()
        pdf.image(picture(), 0, 0, side, side)
        pdf.multi_cell(6, text="The tide rises twice a day. " * 10)
    return bytes(pdf.output())


def test_a_pdf_names_the_pages_but_not_for_a_logo_or_a_backdrop():
    assert read_document(pdf_with(1, 3, 4, 8), "a.pdf").warnings == (UNREAD.format("on pages 2–3"),)


@pytest.mark.parametrize(("scale", "warnings"), [(1, (UNREAD.format("on page 1"),)), (0.25, ())])
def test_a_picture_within_a_figure_counts_at_the_size_shown(scale, warnings):
    source, target = pdfium.PdfDocument(pdf_with(4)), pdfium.PdfDocument.new()
    figure, page = source.page_as_xobject(0, target).as_pageobject(), target.new_page(576, 576)
    figure.transform(pdfium.PdfMatrix().scale(scale, scale))
    page.insert_obj(figure)
    page.gen_content()
    assert read_document(saved(target), "a.pdf").warnings == warnings


@pytest.mark.parametrize(("inches", "warnings"), [(3, (UNREAD.format("in the file"),)), (1, ())])
def test_word(inches, warnings):
    document = docx.Document()
    document.add_paragraph("Tides")
    document.add_picture(picture(), inches * INCH)
    assert read_document(saved(document), "a.docx").warnings == warnings


def test_a_word_file_of_only_pictures_is_refused_with_that_cause():
    document = docx.Document()
    document.add_picture(picture(), 6 * INCH)
    with pytest.raises(BadInputError, match=r"no text to read\. Pictures"):
        read_document(saved(document), "a.docx")


def test_powerpoint_names_the_slides():
    deck = pptx.Presentation()
    for inches in (1, 3):
        shapes = deck.slides.add_slide(deck.slide_layouts[5]).shapes
        shapes.title.text = "Tides"
        shapes.add_picture(picture(), 0, 0, inches * INCH)
    assert read_document(saved(deck), "a.pptx").warnings == (UNREAD.format("on slide 2"),)


def test_excel():
    book = openpyxl.Workbook()
    book.active.append(["Tides"])
    book.active.add_image(SheetImage(picture()), "B2")
    assert read_document(saved(book), "a.xlsx").warnings == (UNREAD.format("in the file"),)
