import socket

import pytest
from fpdf import FPDF
from PIL import Image, ImageDraw, ImageFont

from research.knowledge.readers import ocr, pdf_scans, read_document
from research.knowledge.readers import pdf as pdf_reader

LINES = ["The harbour office measures the tide", "twice an hour at the north pier."]
TEXT = " ".join(LINES)


@pytest.fixture(autouse=True)
def small_pictures(monkeypatch):
    monkeypatch.setattr(pdf_scans, "LONGEST_SIDE", 736)


def scan(turn: int = 0, lines: list[str] = LINES) -> Image.Image:
    picture = Image.new("L", (736, 736), "white")
    ImageDraw.Draw(picture).text((60, 200), "\n".join(lines), font=ImageFont.load_default(26), spacing=12)
    return picture.rotate(turn, Image.Resampling.BICUBIC, fillcolor="white")


def pdf_of(*pages: str | Image.Image, stamp: str = "") -> bytes:
    pdf = FPDF(format=(200, 200))
    pdf.set_font("helvetica", size=11)
    for page in pages:
        pdf.add_page()
        if isinstance(page, str):
            pdf.text(20, 40, page)
        else:
            pdf.image(page, 0, 0, 200, 200)
            pdf.text(20, 190, stamp)
    return bytes(pdf.output())


def test_scans_among_typed_pages_are_read_offline_with_progress(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("OCR used the network"))
    ocr._engine.cache_clear()
    progress = []
    document = read_document(pdf_of("Typed.", scan(), scan(lines=[])), "a.pdf", report=progress.append)
    assert [(section.location, section.text) for section in document.sections] == [("p. 1", "Typed."), ("p. 2", TEXT)]
    assert document.warnings == ("Page 3 was left out: no readable text was found.",)
    assert [step.fraction for step in progress] == [0, 0.5]


@pytest.mark.parametrize("turn", [3, 90, 180])
def test_a_crooked_or_turned_scan(turn):
    assert read_document(pdf_of(scan(turn)), "a.pdf").text == TEXT


def test_scanned_columns_are_read_one_after_the_other():
    left = ["We read the old gauge", "twice an hour and sends", "the figures to the pilots."]
    right = ["Storms push the water up", "well above the forecast in", "the late part of the year."]
    picture = scan(lines=left)
    picture.paste(scan(lines=right).crop((50, 0, 400, 736)), (390, 0))
    assert read_document(pdf_of(picture), "a.pdf").text.split() == " ".join(left + right).split()


def test_a_typed_stamp_does_not_hide_the_scan():
    assert TEXT in read_document(pdf_of(scan(), stamp="Exhibit 12"), "a.pdf").text


@pytest.mark.parametrize(("url", "read", "named"), [(None, 3, "pages 5–6 were"), ("https://a.test/", 2, "pages 4–6")])
def test_pages_past_the_limit_are_named_and_pdfium_is_free_meanwhile(monkeypatch, url, read, named):
    locked = []
    monkeypatch.setattr(pdf_reader, "MAX_OCR_PAGES", 3)
    monkeypatch.setattr(pdf_reader, "recognise", lambda *_: locked.append(pdf_reader._pdfium.locked()) or [])
    document = read_document(pdf_of("Typed.", *[scan()] * 5), "a.pdf", url=url)
    assert locked == [False] * read
    assert document.warnings[1].startswith(f"Scanned {named}")
