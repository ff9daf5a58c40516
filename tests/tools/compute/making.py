import sqlite3
from types import SimpleNamespace

import openpyxl

from research.citations.evidence import EvidenceBook
from research.results import FileExhibit
from research.tools.context import ToolContext
from research.tools.tables.finding import find_tables
from tests.reading.making import saved


def only(text, name="a.csv"):
    (found,) = find_tables(name, text.encode() if isinstance(text, str) else text)
    return found.table


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
            for cell in sheet[sheet.max_row]:
                cell.number_format = "#,##0" if isinstance(cell.value, float) else cell.number_format
    return saved(book)


def database(script):
    connection = sqlite3.connect(":memory:")
    connection.executescript(script)
    return connection.serialize()


class MemoryWorkspace:
    """The part of `Workspace` that the table tools use."""

    attached = ("source-1",)

    def __init__(self, files):
        self.files = {path: data.encode() if isinstance(data, str) else data for path, data in files.items()}

    def paths(self):
        return list(self.files)

    def read(self, path):
        return self.files[path]

    def add(self, contents):
        self.files.update(contents)
        return [FileExhibit(path=path, size=len(data), conversation="test") for path, data in contents]


def make_context(files):
    """A `ToolContext` with only the fields that the table tools use."""
    context = ToolContext.__new__(ToolContext)
    context.services = SimpleNamespace(settings=SimpleNamespace(research_tool_timeout=60))
    context.workspace, context.evidence, context.result_tables = MemoryWorkspace(files), EvidenceBook(), {}
    return context
