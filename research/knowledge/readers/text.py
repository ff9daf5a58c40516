"""Plain text, which is kept as it was written."""

from research.documents import Document, Section
from research.knowledge.readers.file import File
from research.web.characters import clean


def read_text(file: File) -> Document:
    lines = (line.rstrip() for line in clean(file.text()).split("\n"))
    return Document(file.label, (Section("\n".join(lines).strip("\n")),))
