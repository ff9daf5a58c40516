"""PDF, a section a page."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

import pypdfium2 as pdfium
from pypdfium2.raw import FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY

from research.documents import Document, Section
from research.events import Progress
from research.knowledge.readers.file import File
from research.knowledge.readers.metadata import real_authors, real_title
from research.knowledge.readers.notices import left_out, pictures_unread_on
from research.knowledge.readers.ocr import recognise
from research.knowledge.readers.pdf_fields import with_fields
from research.knowledge.readers.pdf_lines import Line, read_lines
from research.knowledge.readers.pdf_margins import without_running_lines
from research.knowledge.readers.pdf_order import in_reading_order
from research.knowledge.readers.pdf_paragraphs import Typesetting
from research.knowledge.readers.pdf_scans import draw, has_picture, length, may_be_scan

MAX_PAGES = 10_000
MAX_CHARACTERS = 30_000_000  # pages can share one compressed stream, so the file's size doesn't bound its text
MAX_OCR_PAGES = 500
MAX_FETCHED_OCR_PAGES = 2  # an answer is waiting

# pdfium is not thread-safe, even across documents. Its objects are closed under the lock, never left to the collector.
_pdfium = threading.Lock()


def read_pdf(file: File) -> Document:
    try:
        with _opened(file) as pdf:
            pages, scans, pictured = _pages(pdf, file)
            warnings = _read_scans(pdf, pages, scans, file) + pictures_unread_on("page", pictured)
            title, authors = real_title(_stated(pdf, "Title")), real_authors(_stated(pdf, "Author"))
    except pdfium.PdfiumError as error:
        if error.err_code in (FPDF_ERR_PASSWORD, FPDF_ERR_SECURITY):
            raise file.locked() from error
        raise file.refusal("is damaged, or is not a PDF. Download or export it again.") from error
    if not any(pages):
        raise file.refusal("has no text, even by OCR. If it is a scan, make a sharper one and add that as a file.")
    pages = [in_reading_order(lines) for lines in without_running_lines(pages)]
    typesetting = Typesetting(pages)
    sections = (Section(typesetting.text(lines), f"p. {number}") for number, lines in enumerate(pages, 1) if lines)
    return Document(title or file.label, tuple(sections), authors=authors, warnings=warnings)


@contextmanager
def _opened(file: File) -> Iterator[pdfium.PdfDocument]:
    with _pdfium:
        pdf = pdfium.PdfDocument(file.data)
    try:
        with _pdfium:
            pdf.init_forms()
        yield pdf
    finally:
        with _pdfium:
            pdf.close()


def _pages(pdf: pdfium.PdfDocument, file: File) -> tuple[list[list[Line]], list[int], list[int]]:
    """Each page's typed lines, the indexes of those that may be scans, and the numbers of others with pictures."""
    with _pdfium:
        count = len(pdf)
    if count > MAX_PAGES:
        raise file.refusal(f"has {count:,} pages, over the limit of {MAX_PAGES:,}. Split it and add the parts.")
    pages, scans, pictured, characters = [], [], [], 0
    for index in range(count):
        # Locked a page at a time, so that a long upload doesn't hold up an answer.
        with _pdfium, closing(pdf[index]) as page, closing(page.get_textpage()) as text:
            characters += text.count_chars()
            if characters > MAX_CHARACTERS:
                raise file.refusal(f"is over the limit of {MAX_CHARACTERS:,} characters. Split it and add the parts.")
            typed = read_lines(text)
            pages.append(with_fields(typed, page))
            if may_be_scan(page, typed):
                scans.append(index)
            elif has_picture(page):
                pictured.append(index + 1)
        characters += length(pages[-1]) - length(typed)
    return pages, scans, pictured


def _read_scans(pdf: pdfium.PdfDocument, pages: list[list[Line]], scans: list[int], file: File) -> tuple[str, ...]:
    """Put what OCR finds into `pages`, and return the warnings."""
    limit = MAX_FETCHED_OCR_PAGES if file.url else MAX_OCR_PAGES
    # A typed report's cover and plates are not worth an answer's wait.
    waiting_for_little = file.url and len(scans) < len(pages) / 5
    chosen = [] if waiting_for_little else sorted(scans, key=lambda index: bool(pages[index]))[:limit]
    unread = []
    for done, index in enumerate(chosen):
        if file.report:
            text = f"Reading scanned page {done + 1} of {len(chosen)} in {file.label}"
            file.report(Progress(text=text, fraction=done / len(chosen)))
        with _pdfium, closing(pdf[index]) as page:
            drawn = draw(page)
        lines = recognise(*drawn) if drawn else []
        if length(lines) > 1.3 * length(pages[index]):  # typed text is exact, so it stays unless there is more
            pages[index] = lines
        elif not pages[index]:
            unread.append(index + 1)
    skipped = [index + 1 for index in set(scans) - set(chosen)]
    cause = f"OCR reads at most {limit} pages of a file. Split it and add the parts"
    if file.url:
        cause = "pictures in a fetched file get little or no OCR. Download it and add it as a file"
    return left_out("Page", unread, "no readable text was found") + left_out("Scanned page", skipped, cause)


def _stated(pdf: pdfium.PdfDocument, key: str) -> str:
    try:
        with _pdfium:
            return str(pdf.get_metadata_value(key))
    except UnicodeDecodeError:
        return ""
