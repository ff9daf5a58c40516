"""A report as a Word file, with real headings, lists, tables and links, so that it can be edited further."""

import io
from collections.abc import Sequence
from itertools import count

from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.shared import Emu, Pt, RGBColor
from docx.text.paragraph import Paragraph
from docx.text.run import Run

from research.export import docx_parts as parts
from research.export.docx_parts import border, element, set_property
from research.export.tree import Node, column_shares, words

STEP = 18  # points of indent for each level
_STYLES = {
    "title": "Title",
    "byline": "Subtitle",
    "aside": "Aside",
    "notice": "Notice",
    "warning": "Warning",
    "listing": "Code",
}
_COLORS = {"link": parts.ACCENT, "cite": parts.ACCENT, "good": parts.ACCENT, "bad": parts.ALARM, "label": parts.ACCENT}
_ALIGNMENTS = {"center": WD_ALIGN_PARAGRAPH.CENTER, "right": WD_ALIGN_PARAGRAPH.RIGHT}


def write(nodes: Sequence[Node], title: str) -> bytes:
    writer, file = _Writer(title), io.BytesIO()
    writer.blocks(nodes, 0, False)
    writer.document.save(file)
    return file.getvalue()


class _Writer:
    def __init__(self, title: str) -> None:
        self.document = parts.new_document(title)
        # Looking a style up by name reads every style, for each paragraph.
        self._style_ids = {style.name: style.style_id for style in self.document.styles}
        self._bookmarks = count()

    def blocks(self, nodes: Sequence[Node], indent: int, quoted: bool) -> list[Paragraph]:
        return [paragraph for node in nodes for paragraph in self._block(node, indent, quoted)]

    def _block(self, node: Node, indent: int, quoted: bool) -> list[Paragraph]:
        match node.kind:
            case "answer":
                return self.blocks(node.children, indent, quoted)
            case "quote":
                return self.blocks(node.children, indent + 8, True)
            case "bullets" | "numbers":
                return self._list(node, indent + STEP, quoted)
            case "entry":
                return self._entry(node)
            case "contents":
                return self._contents(node)
            case "table":
                self._table(node)
                return []
        paragraph = self.document.add_paragraph()
        style = _STYLES.get(node.kind, "Quote" if quoted else "Normal")
        self._fill(paragraph, node, f"Heading {node.number - 1}" if node.kind in ("heading", "label") else style)
        self._bookmark(paragraph, node.target)
        if indent:
            paragraph.paragraph_format.left_indent = Pt(indent)
        if node.kind in ("rule", "label"):
            set_property(paragraph, "pBdr", border("bottom", parts.FAINT, space=2))
        elif quoted:
            set_property(paragraph, "pBdr", border("right" if node.right_to_left() else "left", parts.FAINT, 12, 6))
        return [paragraph]

    def _list(self, node: Node, indent: int, quoted: bool) -> list[Paragraph]:
        numbering = parts.new_list(self.document, node.number if node.kind == "numbers" else None, indent)
        paragraphs = []
        for item in node.children:
            # The bullet needs a paragraph to stand on.
            opener = [] if item.children and item.children[0].kind == "paragraph" else [Node("paragraph")]
            first, *rest = self.blocks([*opener, *item.children], indent, quoted)
            first.paragraph_format.first_line_indent, first.paragraph_format.space_after = Pt(-STEP), Pt(3)
            properties = first._p.get_or_add_pPr().get_or_add_numPr()
            properties.extend([element("ilvl", val=0), element("numId", val=numbering)])
            paragraphs += [first, *rest]
        return paragraphs

    def _entry(self, node: Node) -> list[Paragraph]:
        indent = max(STEP, 6 * len(node.text) + 8)
        mark = Node("good" if node.style == "good" else "bad" if node.style == "bad" else "strong", words(node.text))
        opening = Node("entry", [mark, Node("text", text="\t"), *node.children[0].children])
        paragraphs = [self.document.add_paragraph()]
        self._fill(paragraphs[0], opening, "Normal")
        paragraphs += self.blocks(node.children[1:], indent, False)
        for paragraph in paragraphs[:-1]:
            paragraph.paragraph_format.space_after = Pt(2)
        layout = paragraphs[0].paragraph_format
        layout.left_indent, layout.first_line_indent, layout.space_before = Pt(indent), Pt(-indent), Pt(6)
        for paragraph in paragraphs[: len(node.children) - 1]:
            paragraph.paragraph_format.keep_with_next = True
        self._bookmark(paragraphs[0], node.target)
        return paragraphs

    def _contents(self, node: Node) -> list[Paragraph]:
        """Links, since Word fills in a field of page numbers only after asking the reader."""
        links = [Node("paragraph", [Node("cite", line.children, target=line.target)]) for line in node.children]
        title = Node("paragraph", [Node("strong", words("Contents"))])
        return self.blocks([title, Node("numbers", [Node("item", [link]) for link in links], number=1)], 0, False)

    def _bookmark(self, paragraph: Paragraph, name: str) -> None:
        if name:
            number = next(self._bookmarks)
            paragraph._p.insert(1, element("bookmarkStart", id=number, name=name))
            paragraph._p.append(element("bookmarkEnd", id=number))

    def _table(self, node: Node) -> None:
        widths = [Emu(int(parts.WIDTH * share)) for share in column_shares(node)]
        table = self.document.add_table(len(node.children), len(widths))
        table.autofit = False
        style = "Table Text Small" if len(widths) > 7 else "Table Text"
        borders = element("tblBorders", border("bottom", parts.FAINT), border("insideH", parts.FAINT))
        table._tbl.tblPr.insert_element_before(borders, "w:tblLayout", "w:tblLook")
        if style != "Table Text":
            margins = element("tblCellMar", *(element(side, w=40, type="dxa") for side in ("left", "right")))
            table._tbl.tblPr.insert_element_before(margins, "w:tblLook")
        for column, width in zip(table.columns, widths, strict=True):
            column.width = width
        for index, (row, drawn) in enumerate(zip(node.children, table.rows, strict=True)):
            for cell, place, width in zip(row.children, drawn.cells, widths, strict=True):
                place.width, paragraph = width, place.paragraphs[0]
                self._fill(paragraph, cell if index else Node("strong", cell.children), style)
                paragraph.alignment = _ALIGNMENTS.get(cell.style)
                if not index:
                    place._tc.get_or_add_tcPr().append(element("shd", val="clear", fill=parts.TINT))
        table.rows[0]._tr.get_or_add_trPr().append(element("tblHeader"))
        # Word has no space after a table, and joins two that touch.
        gap = self.document.add_paragraph().paragraph_format
        gap.space_after, gap.line_spacing = Pt(0), Pt(8)

    def _fill(self, paragraph: Paragraph, node: Node, style: str) -> None:
        paragraph._p.style = self._style_ids[style]
        if node.kind not in ("entry", "listing") and node.right_to_left():
            set_property(paragraph, "bidi")
        _runs(paragraph, node)


def _runs(paragraph: Paragraph, node: Node) -> list[Run]:
    runs = parts.add_runs(paragraph, node.text) + [run for child in node.children for run in _runs(paragraph, child)]
    for font in (run.font for run in runs):
        if node.kind in ("strong", "good", "bad"):
            font.bold = font.cs_bold = True
        elif node.kind == "emphasis":
            font.italic = font.cs_italic = True
        elif node.kind == "strike":
            font.strike = True
        elif node.kind == "code":
            font.name = parts.MONOSPACE
        if node.kind in _COLORS:
            font.color.rgb = RGBColor.from_string(_COLORS[node.kind])
    if node.kind == "cite":
        paragraph._p.append(element("hyperlink", *(run._r for run in runs), anchor=node.target))
    elif node.kind == "link":
        link = element("hyperlink", *(run._r for run in runs))
        link.set(qn("r:id"), paragraph.part.relate_to(node.target, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
        paragraph._p.append(link)
    return runs
