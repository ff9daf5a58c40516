"""Excel workbooks, a section a sheet."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from io import StringIO
from typing import Any

from research.documents import Document, Section
from research.knowledge.readers.archive import Archive, parse_xml, repacked
from research.knowledge.readers.cell_values import shown
from research.knowledge.readers.drawings import has_picture
from research.knowledge.readers.file import CELLS, File, Limit
from research.knowledge.readers.merged import Span, filled_down, xlsx_spans
from research.knowledge.readers.metadata import real_authors, real_title
from research.knowledge.readers.notices import pictures_unread
from research.knowledge.readers.tables import Row, sheet_text
from research.models.loading import importing
from research.web.characters import one_line

UNPACKED = Limit(400, "MB of unpacked text")
SHEETS = Limit(2_000, "sheets")
ROWS = Limit(1_048_576, "rows in a sheet")  # Excel's own
GRID = Limit(50_000_000, "cells, counting the empty ones between them")
_UNCALCULATED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*+><f[^<>]*+>[^<]*+</f>(?:<v ?/>|<v></v>)?</c>')
_ESCAPED_BREAK = re.compile("_x000[9AD]_")

Sheet = tuple[str, bool, Iterable[Row]]  # its name, whether it is hidden, and its rows
Show = Callable[[object, str], str]  # writes a value, given its number format


@dataclass(frozen=True)
class Workbook:
    sheets: Iterable[Sheet]
    title: str | None = None
    authors: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def read_xlsx(file: File) -> Document:
    with open_xlsx(file) as book:
        return _document(book, file)


def read_xls(file: File) -> Document:
    with open_xls(file) as book:
        return _document(book, file)


@contextmanager
def open_xlsx(file: File, show: Show = shown) -> Iterator[Workbook]:
    with importing:
        import openpyxl

    parts = Archive(file, UNPACKED).office_parts()
    file.check(CELLS, sum(part.count(b"</c>") for part in parts.values()))
    file.check(SHEETS, parts.get("xl/workbook.xml", b"").count(b"sheetId="))
    drawings = (part for name, part in parts.items() if name.startswith("xl/drawings/") and part)
    warnings: tuple[str, ...] = pictures_unread() if any(map(has_picture, map(parse_xml, drawings))) else ()
    if uncalculated := sum(len(_UNCALCULATED.findall(part)) for part in parts.values() if b"</f>" in part):
        remedy = "Open the file in a spreadsheet program, save it, and add it again."
        warnings += (f"Formulas with no saved result were left out ({uncalculated:,}). {remedy}",)
    with closing(openpyxl.load_workbook(repacked(parts), read_only=True, data_only=True, keep_links=False)) as book:
        spans = {name: list(xlsx_spans(part)) for name, part in parts.items()}
        del parts
        sheets = (
            (one.title, one.sheet_state != "visible", _xlsx_sheet(one, spans, file, show)) for one in book.worksheets
        )
        yield Workbook(sheets, real_title(book.properties.title), real_authors(book.properties.creator), warnings)


@contextmanager
def open_xls(file: File, show: Show = shown) -> Iterator[Workbook]:
    with importing:
        import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=file.data, formatting_info=True, on_demand=True, ragged_rows=True, logfile=StringIO()
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise file.locked() from error
        raise
    with book:
        file.check(SHEETS, book.nsheets)
        yield Workbook((sheet.name, bool(sheet.visibility), _xls_rows(sheet, file, show)) for sheet in book)


def _document(book: Workbook, file: File) -> Document:
    sections, hidden = [], []
    for name, is_hidden, rows in book.sheets:
        quoted = f"“{one_line(name)[:100]}”"
        if is_hidden:
            hidden.append(quoted)
        elif text := sheet_text(rows, file):
            sections.append(Section(text, f"sheet {quoted}"))
    warnings = (f"Hidden sheets were left out: {', '.join(hidden)}.",) if hidden else ()
    return Document(book.title or file.label, tuple(sections), authors=book.authors, warnings=warnings + book.warnings)


def _xlsx_sheet(sheet: Any, spans: dict[str, list[Span]], file: File, show: Show) -> Iterator[Row]:
    """In its read-only mode, openpyxl says nothing of merged cells."""
    return filled_down(_xlsx_rows(sheet, file, show), spans.get(sheet._worksheet_path, ()))


def _xlsx_rows(sheet: Any, file: File, show: Show) -> Iterator[Row]:
    sheet.reset_dimensions()  # the declared size can be far too large, or too small
    for number, row in enumerate(sheet.iter_rows(), 1):
        file.check(ROWS, number)
        file.spend(GRID, len(row) + 5)  # even an empty row takes time
        yield ["" if cell.value is None else _xlsx_cell(cell, show) for cell in row]


def _xlsx_cell(cell: Any, show: Show) -> str:
    if isinstance(cell.value, str):
        return _ESCAPED_BREAK.sub(" ", cell.value)
    return show(cell.value, cell.number_format or "General")


def _xls_rows(sheet: Any, file: File, show: Show) -> Iterator[Row]:
    with importing:
        import xlrd
        from openpyxl.styles.numbers import is_timedelta_format
        from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

    book = sheet.book
    epoch = MAC_EPOCH if book.datemode else WINDOWS_EPOCH

    def text(cell: Any) -> str:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return str(xlrd.error_text_from_code.get(cell.value, "#N/A"))
        if cell.ctype not in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
            return shown(bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value)
        style = book.format_map.get(book.xf_list[cell.xf_index].format_key)
        codes = (style and style.format_str) or "General"
        if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < 2_900_000:  # Excel's calendar ends there
            return show(from_excel(cell.value, epoch, is_timedelta_format(codes)), codes)
        return show(cell.value, codes)

    rows = (list(map(text, row)) for row in sheet.get_rows())
    for row in filled_down(rows, (span[:3] for span in sheet.merged_cells)):
        file.spend(GRID, len(row) + 5)
        yield row
    book.unload_sheet(sheet.number)
