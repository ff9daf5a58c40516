"""The tables, pictures, files and output that tools show."""

from collections.abc import Sequence
from html import escape
from pathlib import PurePosixPath
from urllib.parse import quote

from research.results import PICTURES, Exhibit, FileExhibit, TableExhibit

SHOWN_ROWS = 50


def exhibits_html(exhibits: Sequence[Exhibit]) -> str:
    return "".join(f'<div class="ra-exhibit">{_html(exhibit)}</div>' for exhibit in exhibits)


def _html(exhibit: Exhibit) -> str:
    if isinstance(exhibit, FileExhibit):
        return _file(exhibit)
    title = f'<span class="ra-hint">{escape(exhibit.title)}</span>' if exhibit.title else ""
    if isinstance(exhibit, TableExhibit):
        return title + _table(exhibit)
    text = escape(exhibit.text)
    return title + (f"<pre>{text}</pre>" if exhibit.monospace else f'<span class="ra-passage" dir="auto">{text}</span>')


def _table(table: TableExhibit) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in table.columns)
    rows = table.rows[:SHOWN_ROWS]
    body = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in rows)
    rest = f'<span class="ra-hint">The first {len(rows)} of {table.total_rows:,} rows</span>'
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{rest * (len(rows) < table.total_rows)}"


def _file(file: FileExhibit) -> str:
    address, name = f"/api/conversations/{quote(file.conversation)}/files/{quote(file.path)}", escape(file.path)
    size = f"{file.size / 10**6:.1f} MB" if file.size >= 10**6 else f"{max(1, file.size // 1000)} kB"
    picture = f'<img src="{address}" alt="{name}">' if PurePosixPath(file.path).suffix.lower() in PICTURES else ""
    return f'{picture}<a href="{address}" download>Download {name}</a> <span class="ra-about">{size}</span>'
