"""The tables of an answer, as files for a spreadsheet."""

import csv
import io
import re
from dataclasses import dataclass
from typing import Literal

from research.citations.marks import MARK
from research.export.files import Exported, filename
from research.export.tree import Node, parse
from research.models.loading import importing
from research.web.characters import printable

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
# A comma counts only between thousands. Leading zeros mark a code, which stays text.
_NUMBER = re.compile(
    r"(?P<sign>[-+−]?)(?P<currency>[$€£¥]?)(?P<whole>0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)(?P<part>\.\d+)?(?P<percent>%?)",
    re.ASCII,
)
_FORMULA = re.compile(r'((?:^|[;\n])[\s"]*+)(?=[=+\-@＝＋－＠])')
_EXCEL_DIGITS = 15


@dataclass(frozen=True)
class Table:
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    title: str = ""  # the heading above it


def tables_in(answer: str) -> list[Table]:
    """Citation marks move to a last column, so that figures can be calculated with."""
    if "|" not in answer or not re.search(r"-[ \t:]*\||\|[ \t:]*-", answer):
        return []
    cites = {mark: Node("cite", text=mark) for mark in re.findall(MARK, answer)}
    tables, title = [], ""
    for node in Node("answer", parse(answer, cites)).walk():
        if node.kind == "heading":
            title = node.plain(marks=False).strip()
        elif node.kind == "table":
            rows = [[" ".join(cell.plain(marks=False).split()) for cell in row.children] for row in node.children]
            marks = ["".join(dict.fromkeys(n.text for n in row.walk() if n.kind == "cite")) for row in node.children]
            if any(marks):
                marks[0] = f"Sources {marks[0]}".strip()
                rows = [[*row, mark] for row, mark in zip(rows, marks, strict=True)]
                # A column that held only marks is empty now.
                columns = zip(zip(*rows, strict=True), [*_only_marks(node), False], strict=True)
                rows = [list(row) for row in zip(*(column for column, moved in columns if not moved), strict=True)]
            tables.append(Table(tuple(rows[0]), tuple(map(tuple, rows[1:])), title))
    return tables


def export_table(table: Table, format: Literal["csv", "xlsx"]) -> Exported:
    name = filename(table.title or " ".join(table.header), format)
    rows = [[printable(cell) for cell in row] for row in (table.header, *table.rows)]
    if format == "xlsx":
        return Exported(_workbook(rows), XLSX, name)
    text = io.StringIO()
    csv.writer(text).writerows([_csv_cell(cell) for cell in row] for row in rows)
    # Without the byte-order mark, Excel reads the file in the system's legacy encoding.
    return Exported(text.getvalue().encode("utf-8-sig"), "text/csv; charset=utf-8", name)


def _only_marks(table: Node) -> list[bool]:
    return [
        any(cell.plain() for cell in cells[1:]) and not any(cell.plain(marks=False).strip(" ,") for cell in cells[1:])
        for cells in zip(*(row.children for row in table.children), strict=True)
    ]


def _csv_cell(cell: str) -> str:
    if _NUMBER.fullmatch(cell) or re.fullmatch(r"[-+][0-9.,]*(e[-+]?[0-9]+)?%?", cell, re.IGNORECASE):
        return cell.replace("−", "-")
    # Where the list separator is a semicolon, Excel begins a cell after each one.
    return _FORMULA.sub(r"\1'", cell)


def _number(cell: str) -> tuple[float, str] | None:
    """The value, and the format that shows it as it was written."""
    found = _NUMBER.fullmatch(cell)
    if not found or sum(map(str.isdigit, cell)) > _EXCEL_DIGITS:
        return None
    sign, currency, whole, part, percent = found.groups("")
    value = float(f"{sign.replace('−', '-')}{whole.replace(',', '')}{part}{'e-2' if percent else ''}")
    shape = (currency and f'"{currency}"') + ("#,##0" if "," in whole else "0") + re.sub(r"\d", "0", part) + percent
    return value, f"+{shape};-{shape}" if sign == "+" else shape


def _workbook(rows: list[list[str]]) -> bytes:
    with importing:
        from openpyxl import Workbook
        from openpyxl.styles import Alignment, Font, PatternFill

    book = Workbook()
    book.properties.creator = "Research Assistant"
    sheet = book.worksheets[0]
    sheet.title, sheet.freeze_panes = "Table", "A2"
    sheet.sheet_properties.pageSetUpPr.fitToPage, sheet.page_setup.fitToHeight = True, 0  # print one page wide
    for row_number, row in enumerate(rows, 1):
        for column_number, text in enumerate(row, 1):
            cell = sheet.cell(row_number, column_number)
            if row_number > 1 and (number := _number(text)):
                cell.value, cell.number_format = number
            elif text:
                # The library takes "=…" for a formula, and so would Excel once the cell is edited.
                cell.value, cell.data_type, cell.quotePrefix = text, "s", bool(_FORMULA.match(text))
            cell.alignment = Alignment(vertical="top", wrap_text=True)
            if row_number == 1:
                cell.font, cell.fill = Font("Calibri", 11, bold=True), PatternFill("solid", fgColor="E8F1F0")
    for cells, texts in zip(sheet.columns, zip(*rows, strict=True), strict=False):
        sheet.column_dimensions[cells[0].column_letter].width = min(max(map(len, texts)) + 4, 60)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()
