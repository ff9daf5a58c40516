import textwrap
from concurrent.futures import ThreadPoolExecutor

import pytest
from fpdf import FPDF
from hypothesis import given, settings
from hypothesis import strategies as st

from research.documents import Document
from research.errors import BadInputError
from research.knowledge.readers import pdf as pdf_reader
from research.knowledge.readers import read_document

FIRST = (
    "The harbour office measures the tide twice an hour, and has done so since the first gauge was bolted to the "
    "north pier in 1871. Pilots from Bergen and Leith rely on its tables to bring laden ships over the bar."
)
SECOND = (
    "Storms push the water well above the forecast, so the office also keeps a record of wind and air pressure, "
    "which it sends to the coast guard every morning before the ferries leave for the outer islands."
)


def new_pdf() -> FPDF:
    pdf = FPDF()
    pdf.set_font("helvetica", size=11)
    pdf.add_page()
    return pdf


def read(pdf: FPDF) -> Document:
    return read_document(bytes(pdf.output()), "tides.pdf")


def draw(pdf: FPDF, lines: list[str], x: float = 20, y: float = 40) -> FPDF:
    for row, line in enumerate(lines):
        pdf.text(x, y + 5 * row, line)
    return pdf


@pytest.mark.parametrize("align", ["L", "J"])
@pytest.mark.parametrize("leading", [5, 9])
def test_lines_are_joined_into_paragraphs_under_their_heading(align, leading):
    pdf = new_pdf()
    for size, text in [(18, "Tides"), (11, FIRST), (11, SECOND)]:
        pdf.set_font_size(size)
        pdf.multi_cell(110, leading, text, align=align)
        pdf.ln(4)
    assert read(pdf).text == f"## Tides\n\n{FIRST}\n\n{SECOND}"


def test_hyphens_are_mended_but_compounds_kept():
    lines = [
        "A long-term record of each mea-",
        "surement shows the long-",
        "term rise since the mid-",
        "1990s at the pier.",
    ]
    assert read(draw(new_pdf(), lines)).text == (
        "A long-term record of each measurement shows the long-term rise since the mid-1990s at the pier."
    )


@pytest.mark.parametrize("order", ["by column", "right first", "across"])
def test_columns_come_in_reading_order(order):
    pdf = new_pdf()
    cells = [
        (x, row, line) for x, text in [(20, FIRST), (110, SECOND)] for row, line in enumerate(textwrap.wrap(text, 42))
    ]
    keys = {"by column": lambda c: c[0], "right first": lambda c: -c[0], "across": lambda c: c[1]}
    for x, row, line in sorted(cells, key=keys[order]):
        pdf.text(x, 40 + 5 * row, line)
    assert read(pdf).text == f"{FIRST}\n\n{SECOND}"


def test_table_rows_stay_lines_on_every_page():
    pdf = new_pdf()
    rows = [("Port", "Range"), *((f"Pier {n}", f"{n}.5 m") for n in range(90))]
    with pdf.table(rows):
        pass
    sections = read(pdf).sections
    assert len(sections) > 2
    assert all(section.text.startswith("Port | Range\n") for section in sections)
    lines = [line for section in sections for line in section.text.split("\n")[1:]]
    assert lines == [" | ".join(row) for row in rows[1:]]


def test_a_sparse_table_keeps_its_columns():
    rows = [("Port", "Low", "High"), ("North", "", "4.2"), ("", "0.3", "3.9"), ("South", "0.1", "")]
    pdf = draw(new_pdf(), ["Levels"], y=30)
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            pdf.text(20 + 40 * column, 40 + 5 * row, cell)
    assert read(pdf).text == (
        "Levels\n\n| Port | Low | High |\n| --- | --- | --- |\n| North |  | 4.2 |\n|  | 0.3 | 3.9 |\n| South | 0.1 |  |"
    )


def test_filled_fields_stand_beside_their_labels():
    content = "BT /F 11 Tf 50 700 Td (Vessel:) Tj 0 -30 Td (Insured) Tj ET"
    widgets = [
        "/FT/Tx/T(f1)/V(Aurora)/Rect[120 695 300 712]",
        "/FT/Btn/T(f2)/V/Yes/AS/Yes/AP<</N<</Yes 4 0 R>>>>/Rect[120 666 132 680]",
        "/FT/Tx/T(f3)/TU(Home port)/V(Leith)/Rect[50 600 300 615]",
        "/FT/Tx/T(unfilled)/Rect[50 500 300 515]",
    ]
    fields = "[5 0 R 6 0 R 7 0 R 8 0 R]"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields{fields}>>>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Annots{fields}"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
        *(f"<</Type/Annot/Subtype/Widget{widget}>>" for widget in widgets),
    ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    text = read_document(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>".encode(), "form.pdf").text
    assert text == "Vessel: | Aurora\nInsured | ☒\n\nHome port: Leith"


@pytest.mark.parametrize(
    ("stated", "authors"),
    [
        ("Ada Quill, Bo Reed and Cy Dunn", ("Ada Quill", "Bo Reed", "Cy Dunn")),
        ("Quill, Ada; Reed, Bo", ("Quill, Ada", "Reed, Bo")),
        *((junk, ()) for junk in ["aquill", "Microsoft Office User", "Windows User"]),
    ],
)
def test_authors(stated, authors):
    pdf = draw(new_pdf(), ["Text"])
    pdf.set_author(stated)
    assert read(pdf).authors == authors


def test_an_exponent_is_not_run_into_its_base():
    pdf = new_pdf()
    pdf.write_html("<p>The basin holds 10<sup>6</sup> tonnes of water.</p>")
    assert read(pdf).text == "The basin holds 10^6 tonnes of water."


def test_pages_keep_their_numbers_and_lose_running_lines():
    pdf = new_pdf()
    for number, body in enumerate(["Alpha rose.", None, "Beta fell.", "Gamma held."], 1):
        if number > 1:
            pdf.add_page()
        if body:
            pdf.text(20, 285, f"Page {number} of 4")
            pdf.text(20, 12, "Harbour Office report")
            pdf.text(20, 40, body)
    assert [(section.location, section.text) for section in read(pdf).sections] == [
        ("p. 1", "Harbour Office report\n\nAlpha rose."),
        ("p. 3", "Beta fell."),
        ("p. 4", "Gamma held."),
    ]


def test_a_page_on_its_side_reads_like_any_other():
    pdf = new_pdf()
    with pdf.rotation(90, 100, 150):
        draw(pdf, textwrap.wrap(FIRST, 50), 60, 120)
    assert read(pdf).text == FIRST


@pytest.mark.parametrize(
    ("stated", "title"),
    [
        ("Tides of 2020", "Tides of 2020"),
        *((junk, "tides.pdf") for junk in ["Untitled-1", "Microsoft Word - a", "a.dvi"]),
    ],
)
def test_title(stated, title):
    pdf = draw(new_pdf(), ["Text"])
    pdf.set_title(stated)
    assert read(pdf).title == title


def test_a_pdf_is_known_by_its_bytes():
    data = bytes(draw(new_pdf(), ["Text"]).output())
    assert (
        read_document(data, "2101.00001", media_type="application/octet-stream", url="https://a.test/").text == "Text"
    )


def test_only_a_password_to_open_is_refused():
    restricted, locked = draw(new_pdf(), ["Text"]), draw(new_pdf(), ["Text"])
    restricted.set_encryption(owner_password="owner")
    locked.set_encryption(owner_password="owner", user_password="user")
    assert read(restricted).text == "Text"
    with pytest.raises(BadInputError, match=r"tides\.pdf needs a password"):
        read(locked)


def test_a_blank_file_is_refused_with_advice():
    with pytest.raises(BadInputError, match="OCR"):
        read(new_pdf())


@pytest.mark.parametrize("limit", ["MAX_PAGES", "MAX_CHARACTERS"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(pdf_reader, limit, 1)
    pdf = draw(new_pdf(), ["Text"])
    pdf.add_page()
    with pytest.raises(BadInputError, match="over the limit of 1"):
        read(pdf)


def test_threads_can_read_at_once():
    files = [bytes(draw(new_pdf(), [f"Report {n}"]).output()) for n in range(40)]
    with ThreadPoolExecutor(8) as pool:
        texts = list(pool.map(lambda data: read_document(data, "a.pdf").text, files))
    assert texts == [f"Report {n}" for n in range(40)]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(10, 150), st.integers(10, 280), st.integers(4, 30)), min_size=1, max_size=25))
def test_no_layout_loses_or_repeats_a_word(places):
    pdf = new_pdf()
    for number, (x, y, size) in enumerate(places):
        pdf.set_font_size(size)
        pdf.text(x, y, chr(ord("A") + number) * 3)
    text = read(pdf).text
    assert [text.count(chr(ord("A") + number)) for number in range(len(places))] == [3] * len(places)
