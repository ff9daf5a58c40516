import pytest
from docx import Document

from research.knowledge.readers import read_document
from tests.reading.making import edited, saved, unzipped, zipped

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def with_body(xml: str) -> bytes:
    return edited(saved(Document()), "word/document.xml", "<w:body>", f"<w:body>{xml}")


def run(text: str, prefix: str = "w") -> str:
    return f"<{prefix}:r><{prefix}:t>{text}</{prefix}:t></{prefix}:r>"


def test_headings_lists_tables_and_comments():
    document = Document()
    document.core_properties.author = "Ada Quill"
    document.sections[0].header.paragraphs[0].text = "Harbour Office"
    document.sections[0].footer.paragraphs[0].text = "Page 1 of 2"
    document.add_heading("Tides", 0)
    document.add_heading("Method", 2)
    document.add_comment(document.add_paragraph("We measured.").runs, "When?", author="Bo")
    for text, style in [("Gauge", "List Bullet"), ("Read", "List Number"), ("Log", "List Number")]:
        document.add_paragraph(text, style)
    table = document.add_table(3, 2)
    for row, column, text in [(0, 0, "Port"), (0, 1, "Range"), (1, 0, "North"), (1, 1, "4|5"), (2, 1, "6\n7")]:
        table.cell(row, column).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    read = read_document(saved(document), "a.docx")
    assert (read.title, read.authors, read.published_at) == ("Tides", ("Ada Quill",), None)
    assert read.text == (
        "Harbour Office\n\n# Tides\n\n## Method\n\nWe measured.\n\nComment by Bo: When?\n\n- Gauge\n1. Read\n2. Log\n\n"
        "| Port | Range |\n| --- | --- |\n| North | 4\\|5 |\n| North | 6 7 |"
    )


def test_a_footnote_follows_its_paragraph():
    data = with_body(f'<w:p>{run("It rose.")}<w:r><w:footnoteReference w:id="2"/></w:r></w:p><w:p>{run("Next")}</w:p>')
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/footnotes"
    link = f'<Relationship Id="notes" Type="{kind}" Target="footnotes.xml"/></Relationships>'
    parts = unzipped(edited(data, "word/_rels/document.xml.rels", "</Relationships>", link))
    notes = f'<w:footnotes {W}><w:footnote w:id="2"><w:p>{run("In 1871.")}</w:p></w:footnote></w:footnotes>'
    text = read_document(zipped({**parts, "word/footnotes.xml": notes}), "a.docx").text
    assert text == "It rose.\n\nFootnote: In 1871.\n\nNext"


def test_clauses_have_the_numbers_that_word_shows():
    levels = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:numFmt w:val="{kind}"/><w:lvlText w:val="{label}"/></w:lvl>'
        for depth, (kind, label) in enumerate([("upperRoman", "%1."), ("lowerLetter", "%1(%2)")])
    )
    shape = f'<w:abstractNum w:abstractNumId="90">{levels}</w:abstractNum>'
    use = '<w:num w:numId="90"><w:abstractNumId w:val="90"/></w:num>'
    body = "".join(
        f'<w:p><w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="90"/></w:numPr></w:pPr>{run("x")}</w:p>'
        for depth in (0, 1, 1, 0, 1)
    )
    data = edited(with_body(body), "word/numbering.xml", "</w:numbering>", f"{shape}{use}</w:numbering>")
    assert read_document(data, "a.docx").text == "I. x\n  I(a) x\n  I(b) x\nII. x\n  II(a) x"


BOX = f"<w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent>"
SQUARE = f"<m:sSup><m:e>{run('b', 'm')}</m:e><m:sup>{run('2', 'm')}</m:sup></m:sSup>"


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        (f"<w:del>{run('old')}</w:del><w:ins>{run('new')}</w:ins>", "new"),
        (f"{run('Seen')}<w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>", "Seen"),
        (f'{run("10")}<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>6</w:t></w:r>', "10^6"),
        (f"<w:r><w:instrText>PAGEREF x</w:instrText></w:r><w:hyperlink>{run('Go')}</w:hyperlink>", "Go"),
        (
            f"<mc:AlternateContent><mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent>",
            "Boxed",
        ),
        (
            f"<m:oMath><m:f><m:num>{run('a+', 'm')}{SQUARE}</m:num><m:den>{run('2c', 'm')}</m:den></m:f></m:oMath>",
            "(a+b^2)/(2c)",
        ),
    ],
    ids=["tracked", "hidden", "exponent", "field", "text box", "equation"],
)
def test_a_paragraph_reads_as_it_is_shown(xml, text):
    assert read_document(with_body(f"<w:p>{xml}</w:p>"), "a.docx").text == text
