"""Word documents. python-docx opens the package; the text is read as XML, since it omits notes and equations."""

import re
from collections.abc import Iterator
from typing import Any

from lxml.etree import _Element as Element

from research.documents import Document, Section
from research.knowledge.readers.archive import Archive, attribute, local_name, parse_xml, repacked, setting
from research.knowledge.readers.drawings import drawing_blocks, has_picture
from research.knowledge.readers.equations import equation
from research.knowledge.readers.file import File
from research.knowledge.readers.metadata import real_authors, real_title
from research.knowledge.readers.notices import pictures_unread
from research.knowledge.readers.tables import table_text
from research.knowledge.readers.word_styles import Styles
from research.models.loading import importing
from research.web.characters import clean, one_line

MAX_SPAN = 63  # Word's widest table
_SKIPPED = {"pPr", "rPr", "sdtPr", "del", "moveFrom", "Fallback", "rt"}  # a fallback repeats what is beside it
_SIGNS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = {"footnoteReference": "footnote", "endnoteReference": "endnote", "commentReference": "comment"}
_PAGE_NUMBER = re.compile(r"(?>(?:page|of|[\W\d])*)", re.I)
_ITEM = "\0"  # marks a list's items, which go on consecutive lines. XML can't hold it.


def read_docx(file: File) -> Document:
    with importing:
        from docx.package import Package

    package = Package.open(repacked(Archive(file).office_parts()))
    main = package.main_document_part
    reader = _Reader(main, file)
    margins = (block for kind in ("header", "footer") for root in _related(main, kind) for block in reader.blocks(root))
    running = [block for block in dict.fromkeys(margins) if not _PAGE_NUMBER.fullmatch(block)]
    content = parse_xml(main.blob)
    body = list(reader.blocks(content))
    opening = body[0][2:] if body and body[0].startswith("# ") else ""
    text = re.sub(f"(?m)^({_ITEM}.*)\n(?=\n{_ITEM})", r"\1", "\n\n".join(running + body)).replace(_ITEM, "")
    warnings: tuple[str, ...] = pictures_unread() if has_picture(content) else ()
    if any(link.reltype.endswith("/aFChunk") for link in main.rels.values()):
        warnings += ("Embedded pages were left out. Open the file in Word, save it, and add it again.",)
    return Document(
        real_title(reader.title) or real_title(package.core_properties.title) or real_title(opening) or file.label,
        (Section(text),),
        authors=real_authors(package.core_properties.author),
        warnings=warnings,
    )


def _related(part: Any, kind: str) -> Iterator[Element]:
    links = (link for link in part.rels.values() if link.reltype.endswith(f"/{kind}") and not link.is_external)
    return (parse_xml(target.blob) for target in dict.fromkeys(link.target_part for link in links))


class _Reader:
    def __init__(self, main: Any, file: File) -> None:
        self.title = ""
        self._main, self._file = main, file
        self._styles = Styles(next(_related(main, "styles"), None), next(_related(main, "numbering"), None))
        self._notes = {
            (kind, attribute(note, "id")): note
            for kind in _NOTES.values()
            for root in _related(main, f"{kind}s")
            for note in root
        }

    def blocks(self, parent: Element) -> Iterator[str]:
        """Notes, text boxes and charts follow the paragraph or table that they belong to."""
        for element in _within(parent, "p", "tbl"):
            asides: list[str] = []
            block = self._paragraph(element, asides) if local_name(element) == "p" else self._table(element, asides)
            yield from filter(None, [block, *asides])

    def _paragraph(self, paragraph: Element, asides: list[str], in_table: bool = False) -> str:
        text = clean(self._inline(paragraph, asides)).strip()
        marker = one_line(indented := self._styles.marker(paragraph))
        if not text:
            return ""
        if in_table:
            return f"{marker} {text}".strip()
        if level := self._styles.heading_level(paragraph):
            self.title = self.title or (text if self._styles.name(paragraph) == "title" else "")
            return one_line(f"{'#' * level} {marker} {text}")
        return f"{_ITEM}{clean(indented)}{one_line(text)}" if marker else text

    def _inline(self, parent: Element, asides: list[str]) -> str:
        parts = []
        for element in parent:
            name = local_name(element)
            if name == "t":
                parts.append(element.text or "")
            elif name in _SIGNS:
                parts.append(_SIGNS[name])
            elif name == "oMath":
                parts.append(equation(element) + "\n" * (local_name(parent) == "oMathPara"))
            elif name in _NOTES:
                asides.append(self._note(_NOTES[name], attribute(element, "id")))
            elif name == "txbxContent":
                asides += self.blocks(element)
            elif name in ("chart", "relIds"):
                asides += drawing_blocks(element, self._main, self._file)
            elif name not in _SKIPPED and setting(element, "rPr/vanish") not in ("", "1", "true"):
                text = self._inline(element, asides)
                raised = text.lstrip("-−").isdigit() and setting(element, "rPr/vertAlign") == "superscript"
                parts.append(f"^{text}" if raised else text)
        return "".join(parts)

    def _note(self, kind: str, key: str) -> str:
        """It gets no number, which would read like one of an answer's citations."""
        if (note := self._notes.pop((kind, key), None)) is None:
            return ""
        author, text = attribute(note, "author"), " ".join(self.blocks(note))
        return text and one_line(f"{kind.title()}{author and f' by {author}'}: {text}")

    def _table(self, table: Element, asides: list[str]) -> str:
        rows = [list(_within(row, "tc")) for row in _within(table, "tr")]
        if len(rows) == 1 or all(len(cells) == 1 for cells in rows):  # a frame, which may hold whole chapters
            return "\n\n".join(block for cells in rows for cell in cells for block in self.blocks(cell))
        return table_text(self._rows(table, asides), self._file)

    def _rows(self, table: Element, asides: list[str]) -> Iterator[list[str]]:
        above: list[str] = []
        for row in _within(table, "tr"):
            cells = [""] * min(int(setting(row, "trPr/gridBefore") or 0), MAX_SPAN)
            for cell in _within(row, "tc"):
                if setting(cell, "tcPr/vMerge") in ("", "continue") and len(cells) < len(above):
                    cells.append(above[len(cells)])
                else:
                    cells.append(" ".join(self._paragraph(each, asides, True) for each in _within(cell, "p")))
                cells += [""] * (min(int(setting(cell, "tcPr/gridSpan") or 1), MAX_SPAN) - 1)
            yield (above := cells)


def _within(parent: Element, *names: str) -> Iterator[Element]:
    """The outermost elements of those names, through content controls and tracked insertions."""
    for child in parent:
        if (name := local_name(child)) in names:
            yield child
        elif name not in _SKIPPED:
            yield from _within(child, *names)
