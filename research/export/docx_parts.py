"""The parts of a Word file that python-docx has no words for: styles' borders, list numbering, links and scripts."""

import re
from datetime import UTC, datetime
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph
from docx.text.run import Run

from research.export.tree import east_asian_language

INK, ACCENT, QUIET, FAINT, TINT, AMBER, ALARM = "1D2425", "0F6E6E", "566263", "D3D8D4", "F1F5F4", "C58A00", "B3261E"
WIDTH = Mm(164)
MONOSPACE = "Consolas"
_RIGHT_TO_LEFT = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_RIGHT_TO_LEFT_RUN = re.compile(f"([{_RIGHT_TO_LEFT}](?:[\\W\\d{_RIGHT_TO_LEFT}]*[{_RIGHT_TO_LEFT}])?)")
_LANGUAGES = {"ja": "ja-JP", "ko": "ko-KR", "zh": "zh-CN"}
# Word refuses a paragraph's properties out of this order.
_ORDER = ("pBdr", "shd", "tabs", "bidi", "spacing", "ind", "contextualSpacing", "jc", "outlineLvl", "rPr")


def element(name: str, /, *children: Any, **attributes: object) -> Any:
    made = OxmlElement(f"w:{name}", {qn(f"w:{key}"): str(value) for key, value in attributes.items()})
    made.extend(children)
    return made


def set_property(owner: Any, name: str, *children: Any, **attributes: object) -> None:
    """Of a paragraph or a paragraph style."""
    later = (f"w:{other}" for other in _ORDER[_ORDER.index(name) + 1 :])
    owner._element.get_or_add_pPr().insert_element_before(element(name, *children, **attributes), *later)


def border(side: str, color: str, size: int = 4, space: int = 0) -> Any:
    return element(side, val="single", sz=size, space=space, color=color)


def new_document(title: str) -> Document:
    document = docx.Document()
    about = document.core_properties
    about.title, about.author, about.comments = title, "Research Assistant", ""
    about.created = about.modified = datetime.now(UTC)
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(23)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    footer._p.append(element("fldSimple", element("r"), instr="PAGE"))

    _style(document, "Normal", 10.5, INK).paragraph_format.line_spacing = 1.1
    _style(document, "Title", 20, INK, after=3).font.bold = True
    for level in range(1, 6):
        _style(document, f"Heading {level}", 14 if level == 1 else 11.5, INK, before=14, after=4).font.bold = True
    _style(document, "Aside", 9, QUIET)
    _style(document, "Subtitle", 9, QUIET, after=14).font.italic = False
    _style(document, "Table Text", 9.5, INK, before=3, after=3)
    _style(document, "Table Text Small", 7, INK, before=2, after=2)
    _style(document, "Quote", 10.5, INK).font.italic = False
    code = _style(document, "Code", 9, INK, before=4, after=8)
    code.font.name = MONOSPACE
    set_property(code, "shd", val="clear", fill=TINT)
    for name, color in (("Notice", AMBER), ("Warning", ALARM)):
        style = _style(document, name, 10, INK, before=6)
        style.paragraph_format.left_indent = Pt(8)
        set_property(style, "pBdr", border("left", color, 18, 6))
    return document


def new_list(document: Document, start: int | None, indent: int) -> int:
    """A numbering of its own, so that each list counts from its start. None gives bullets."""
    numbering = document.part.numbering_part.element
    number = len(numbering)
    level = element(
        "lvl",
        element("start", val=start or 0),
        element("numFmt", val="bullet" if start is None else "decimal"),
        element("lvlText", val="•" if start is None else "%1."),
        element("pPr", element("ind", left=indent * 20, hanging=360)),
        ilvl=0,
    )
    numbering.insert(0, element("abstractNum", level, abstractNumId=number))
    return int(numbering.add_num(number).numId)


def add_runs(paragraph: Paragraph, text: str) -> list[Run]:
    """Word orders and shapes a script rightly only in a run that is marked for it."""
    runs = []
    for index, part in enumerate(_RIGHT_TO_LEFT_RUN.split(text)):
        if part:
            runs.append(run := paragraph.add_run(part))
            if index % 2:
                run.font.rtl = True
            elif language := east_asian_language(part):
                run._r.get_or_add_rPr().append(element("lang", eastAsia=_LANGUAGES[language]))
    return runs


def _style(document: Document, name: str, size: float, color: str, before: int = 0, after: int = 6) -> Any:
    styles = document.styles
    if name not in styles:
        styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
    style = styles[name]
    # The template's own fonts, sizes and rules would win over ours.
    for inherited in style.element.xpath("w:rPr/w:rFonts | w:rPr/w:szCs | w:rPr/w:spacing | w:pPr/w:pBdr"):
        inherited.getparent().remove(inherited)
    style.font.name, style.font.size, style.font.color.rgb = "Calibri", Pt(size), RGBColor.from_string(color)
    style.element.rPr.sz.addnext(element("szCs", val=int(size * 2)))
    style.paragraph_format.space_before, style.paragraph_format.space_after = Pt(before), Pt(after)
    return style
