"""The formats, and how a file's is told. A new format is one reader and one row of FORMATS."""

from collections.abc import Callable
from dataclasses import dataclass

from research.documents import Document
from research.knowledge.readers.database import SIGNATURE, read_sqlite
from research.knowledge.readers.delimited import read_delimited
from research.knowledge.readers.epub import read_epub
from research.knowledge.readers.file import MEGABYTE, File
from research.knowledge.readers.html import read_html
from research.knowledge.readers.markdown import read_markdown
from research.knowledge.readers.records import read_json
from research.knowledge.readers.slides import read_pptx
from research.knowledge.readers.text import read_text
from research.knowledge.readers.word import read_docx
from research.knowledge.readers.workbook import read_xls, read_xlsx
from research.models.loading import importing
from research.web.characters import one_line


@dataclass(frozen=True)
class Format:
    name: str
    read: Callable[[File], Document]
    max_bytes: int
    suffixes: tuple[str, ...]
    media_types: tuple[str, ...] = ()


def _read_pdf(file: File) -> Document:
    with importing:  # pdfium is slow to import, and a start needn't wait for it
        from research.knowledge.readers.pdf import read_pdf
    return read_pdf(file)


PDF = Format("PDF", _read_pdf, 200 * MEGABYTE, (".pdf",), ("application/pdf", "application/x-pdf"))
DOCX = Format("Word", read_docx, 200 * MEGABYTE, (".docx",))
PPTX = Format("PowerPoint", read_pptx, 200 * MEGABYTE, (".pptx", ".ppsx"))
XLSX = Format("Excel", read_xlsx, 100 * MEGABYTE, (".xlsx", ".xlsm"))
XLS = Format("Excel", read_xls, 100 * MEGABYTE, (".xls",))
CSV = Format("CSV", read_delimited, 50 * MEGABYTE, (".csv", ".tsv"), ("text/csv", "text/tab-separated-values"))
EPUB = Format("EPUB", read_epub, 200 * MEGABYTE, (".epub",), ("application/epub+zip",))
JSON = Format("JSON", read_json, 50 * MEGABYTE, (".json", ".jsonl", ".ndjson"), ("application/json",))
SQLITE = Format("SQLite", read_sqlite, 100 * MEGABYTE, (".sqlite", ".sqlite3", ".db"))
HTML = Format("HTML", read_html, 30 * MEGABYTE, (".html", ".htm", ".xhtml"), ("text/html", "application/xhtml+xml"))
MARKDOWN = Format("Markdown", read_markdown, 50 * MEGABYTE, (".md", ".markdown"), ("text/markdown", "text/x-markdown"))
TEXT = Format("text", read_text, 50 * MEGABYTE, (".txt", ".text"), ("application/xml",))
FORMATS = (PDF, DOCX, PPTX, XLSX, XLS, CSV, EPUB, JSON, SQLITE, HTML, MARKDOWN, TEXT)
SUFFIXES = tuple(suffix for kind in FORMATS for suffix in kind.suffixes)

_ZIP = b"PK\x03\x04"
_ZIP_PARTS = {
    b"word/document.xml": DOCX,
    b"ppt/presentation.xml": PPTX,
    b"xl/workbook.xml": XLSX,
    b"META-INF/container.xml": EPUB,
}
_OLD_OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"  # also the wrapping of a new file that has a password
_OLD_STREAMS = {".doc": "WordDocument", ".ppt": "PowerPoint Document"}


def format_of(file: File, media_type: str) -> Format:
    """The bytes count for more than the media type, and that for more than the name."""
    if kind := _by_bytes(file):
        return kind
    declared = next((kind for kind in FORMATS if media_type in kind.media_types), None)
    named = next((kind for kind in FORMATS if file.suffix in kind.suffixes), None)
    start = file.data[:1024].removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if named is XLS and not declared and not start.startswith((b"\xd0", b"<?xml")):
        return HTML if start.startswith(b"<") else CSV  # what many sites' "export to Excel" really sends
    if kind := declared or named:  # text/plain declares nothing: code hosts serve Markdown so
        return kind
    if file.url and start.startswith((b"<!doctype html", b"<html")):
        return HTML
    if media_type.endswith(("+json", "/x-ndjson", "/jsonl")):
        return JSON
    if media_type.startswith("text/") or media_type.endswith(("/atom+xml", "/rss+xml")):
        return TEXT
    found = media_type if file.url and media_type else one_line(file.suffix) or "no suffix"
    raise file.refusal(f"is of a type that can't be read ({found}). Save it as one of {', '.join(SUFFIXES)}.")


def _by_bytes(file: File) -> Format | None:
    data = file.data
    if data[:1024].lstrip().startswith(b"%PDF-"):
        return PDF
    if data.startswith(SIGNATURE):
        return SQLITE
    if data.startswith(_ZIP) and file.suffix != ".zip":
        # A zip lists its own parts last, after those of any file that is embedded in it.
        last = max(_ZIP_PARTS, key=data.rfind)
        return _ZIP_PARTS[last] if last in data else None
    if not data.startswith(_OLD_OFFICE):
        return None
    if _has_stream(data, "EncryptedPackage"):
        raise file.locked()
    is_workbook = _has_stream(data, "Workbook") or _has_stream(data, "Book")
    for suffix, stream in _OLD_STREAMS.items():
        if file.suffix == suffix or (not is_workbook and _has_stream(data, stream)):
            raise file.refusal(f"is in the old {suffix} format. Save it as {suffix}x or PDF, and add that.")
    return XLS if is_workbook else None


def _has_stream(data: bytes, name: str) -> bool:
    return f"{name}\0".encode("utf-16-le") in data
