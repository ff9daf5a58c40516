"""CSV and TSV, with whichever separator they were saved. Values stay as written, so none is misread."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO
from itertools import islice

from research.documents import Document, Section
from research.knowledge.readers.file import CHARACTERS, File, Limit
from research.knowledge.readers.tables import Row, sheet_text
from research.web.characters import clean

SEPARATORS = "\t;,|"  # a tie goes to the first, since commas also turn up in numbers and prose
LINES = Limit(5_000_000, "lines")
_DECLARED = re.compile(r'"?sep=(.)"?[\t;,]*+\n', re.I)
_COLUMN_OF_DECIMALS = re.compile(r"[^\n\t;,|]++\n(?>(?:-?\d++(?:,\d++)?\n)+)\d*+,?\d*+\s*+")

csv.field_size_limit(CHARACTERS.amount)


def read_delimited(file: File) -> Document:
    rows, _, warnings = delimited_rows(file)
    return Document(file.label, (Section(sheet_text(rows, file)),), warnings=warnings)


def delimited_rows(file: File) -> tuple[Iterator[Row], str, tuple[str, ...]]:
    """The rows, their separator, and any warnings."""
    text = clean(file.text())
    file.check(LINES, text.count("\n"))
    if declared := _DECLARED.match(text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = _separator(text[:200_000])
    warnings: tuple[str, ...] = ()
    rows = _rows(text, separator)
    if line := _stray_quote(text, separator):
        # Read as quoting, it would swallow every row up to the next one.
        rows = (row.split(separator) for row in text.split("\n"))
        warnings = (f"Line {line + bool(declared)} has a stray quotation mark, so all of them were read as text.",)
    return rows, separator, warnings


def _rows(text: str, separator: str) -> Iterator[Row]:
    return csv.reader(StringIO(text), delimiter=separator, skipinitialspace=separator != " ")


def _separator(sample: str) -> str:
    """The one that gives the most rows of one width. csv.Sniffer is misled by title rows and decimal commas."""

    def agreement(separator: str) -> int:
        widths = Counter(len(row) for row in islice(filter(None, _rows(sample, separator)), 200))
        most = max((count for width, count in widths.items() if width > 1), default=0)
        return most if 4 * most >= widths[1] else 0

    return ";" if _COLUMN_OF_DECIMALS.fullmatch(sample) else max(SEPARATORS, key=agreement)


def _stray_quote(text: str, separator: str) -> int | None:
    """The line on which a quoted value starts that never ends properly."""
    if '"' not in text:
        return None
    reader, line = csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True, strict=True), 1
    while True:
        try:
            if next(reader, None) is None:
                return None
        except csv.Error as error:
            if reader.line_num > line or "end of data" in str(error):  # within one line, nothing is swallowed
                return line
        line = reader.line_num + 1
