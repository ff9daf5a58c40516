"""PowerPoint, a section a slide."""

import re
from collections.abc import Iterator
from typing import Any

from lxml.etree import _Element as Element

from research.documents import Document, Section
from research.knowledge.readers.archive import Archive, local_name, repacked, setting
from research.knowledge.readers.drawings import drawing_blocks, has_picture
from research.knowledge.readers.equations import equation
from research.knowledge.readers.file import CHARACTERS, File, Limit
from research.knowledge.readers.metadata import real_authors, real_title
from research.knowledge.readers.notices import left_out, pictures_unread_on
from research.knowledge.readers.tables import table_text
from research.models.loading import importing
from research.web.characters import clean, one_line

SLIDES = Limit(5_000, "slides")
_TITLES = {"title", "ctrTitle"}
_FURNITURE = {"sldNum", "dt", "ftr", "hdr"}
_NO_DESCRIPTION = re.compile(r"\.\w{3,4}$|automatically generated|AI-generated", re.I)


def read_pptx(file: File) -> Document:
    with importing:
        from pptx.package import Package

    parts = Archive(file).office_parts()
    file.check(SLIDES, sum(name.startswith("ppt/slides/slide") for name in parts))
    deck = Package.open(repacked(parts)).main_document_part.presentation  # Presentation() refuses a .ppsx
    file.check(SLIDES, len(deck.slides))
    if len({slide.part for slide in deck.slides}) < len(deck.slides):  # one huge slide could be read thousands of times
        raise file.refusal("is damaged: it lists a slide twice. Open it, save it again, and add that.")
    sections, unread, pictured = [], [], []
    for number, slide in enumerate(deck.slides, 1):
        if text := "\n\n".join(filter(None, _slide(slide, file))):
            file.spend(CHARACTERS, len(text))
            sections.append(Section(text, f"slide {number}"))
            if has_picture(slide.element):
                pictured.append(number)
        elif len(slide.shapes):
            unread.append(number)
    # The title in the metadata is often that of the template, or of the deck that this one was copied from.
    opening = sections[0].text.partition("\n")[0] if sections and sections[0].location == "slide 1" else ""
    title = real_title(opening[3:] if opening.startswith("## ") else deck.core_properties.title)
    return Document(
        title or file.label,
        tuple(sections),
        authors=real_authors(deck.core_properties.author),
        warnings=left_out("Slide", unread, "no text was found, and pictures are not read")
        + pictures_unread_on("slide", pictured),
    )


def _slide(slide: Any, file: File) -> Iterator[str]:
    """Shapes are read as XML, since python-pptx passes over equations, SmartArt and several kinds of chart."""
    shapes = slide.element.iter("{*}sp", "{*}graphicFrame", "{*}pic")
    wanted = (shape for shape in shapes if next(shape.iterancestors("{*}Fallback"), None) is None)
    for shape in sorted(wanted, key=lambda shape: _role(shape) not in _TITLES):
        if (role := _role(shape)) in _TITLES:
            yield (title := one_line(_text(shape))) and f"## {title}"
        elif local_name(shape) == "pic":
            description = one_line(shape.find(".//{*}cNvPr").get("descr", ""))
            yield "" if not description or _NO_DESCRIPTION.search(description) else f"Picture: {description}"
        elif local_name(shape) == "graphicFrame":
            yield table_text(_rows(shape), file)
            for reference in shape.iter("{*}chart", "{*}relIds"):
                yield from drawing_blocks(reference, slide.part, file)
        elif role not in _FURNITURE:
            yield _text(shape, bulleted=role == "obj")
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_placeholder) is not None:
        yield (text := _text(notes.element)) and f"Notes: {text}"


def _role(shape: Element) -> str:
    placeholder = shape.find("*/{*}nvPr/{*}ph")
    return "" if placeholder is None else placeholder.get("type", "obj")


def _rows(frame: Element) -> Iterator[list[str]]:
    above: list[str] = []
    for row in frame.iter("{*}tr"):
        cells = enumerate(row.iterfind("{*}tc"))
        above = [
            above[at] if cell.get("vMerge") in ("1", "true") and at < len(above) else _text(cell) for at, cell in cells
        ]
        yield above


def _text(shape: Element, bulleted: bool = False) -> str:
    lines = []
    for paragraph in shape.iterfind("{*}txBody/{*}p"):
        if text := clean("".join(map(_run, paragraph))).strip():
            marked = any(setting(paragraph, f"pPr/{kind}") is not None for kind in ("buChar", "buAutoNum"))
            if marked or (bulleted and setting(paragraph, "pPr/buNone") is None):
                level = next((int(each.get("lvl", 0)) for each in paragraph.iterfind("{*}pPr")), 0)
                text = f"{'  ' * min(level, 8)}- {one_line(text)}"
            lines.append(text)
    return "\n".join(lines)


def _run(run: Element) -> str:
    if local_name(run) == "br":
        return "\n"
    if local_name(run) == "m":
        return "".join(map(equation, run))
    text = run.findtext("{*}t") or ""
    raised = any(each.get("baseline", "0")[:1] not in "-0" for each in run.iterfind("{*}rPr"))
    return f"^{text}" if raised and text.strip().lstrip("-−").isdigit() else text
