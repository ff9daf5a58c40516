"""Turns an uploaded file or a fetched response into a Document."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from research.documents import Document
from research.errors import ResearchError
from research.events import Progress
from research.knowledge.readers.file import MEGABYTE, File
from research.knowledge.readers.formats import FORMATS, SUFFIXES, Format, format_of
from research.web.characters import one_line

__all__ = ["MAX_FILE_BYTES", "SUFFIXES", "read_document", "reading"]

MAX_FILE_BYTES = max(kind.max_bytes for kind in FORMATS)


def read_document(
    data: bytes,
    name: str,
    *,
    media_type: str | None = None,
    charset: str | None = None,
    url: str | None = None,
    report: Callable[[Progress], None] | None = None,
) -> Document:
    """Raise BadInputError, with the name, the cause and what to do, for whatever yields no text.

    `report` is called before each page that needs OCR. It can stop the reading by raising a ResearchError.
    """
    file = File(data, name, charset, url, report)
    with reading(file, media_type) as kind:
        document = kind.read(file)
    if not any(section.text.strip() for section in document.sections):
        advice = " ".join(document.warnings) or "Check that it is the file that you meant."
        raise file.refusal(f"has no text to read. {advice}")
    return document


@contextmanager
def reading(file: File, media_type: str | None = None) -> Iterator[Format]:
    """Gives the file's format, and turns any failure to read it into a refusal that names the cause."""
    if not file.data:
        raise file.refusal("is empty. Check that it was saved or downloaded in full.")
    kind = format_of(file, one_line(media_type or "").partition(";")[0].strip().lower())
    if len(file.data) > kind.max_bytes:
        raise file.refusal(
            f"is over the limit of {kind.max_bytes // MEGABYTE} MB for {kind.name}. Split it and add the parts."
        )
    try:
        yield kind
    except ResearchError:
        raise
    except Exception as error:  # on a damaged file, the libraries raise anything from KeyError to struct.error
        if isinstance(error, RecursionError) or "Excessive depth" in str(error):
            raise file.refusal("is over the limit of nesting. Simplify it, or save it as a PDF.") from error
        if isinstance(error, MemoryError):
            raise file.refusal("needs more memory than there is. Split it and add the parts.") from error
        raise file.refusal(f"is damaged, or is no {kind.name} file. Download or save it again.") from error
