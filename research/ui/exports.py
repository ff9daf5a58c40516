"""Download links. They lead to the API, which makes each file on request and gives it only to its owner."""

from collections.abc import Sequence
from html import escape

import streamlit as st

from research.export.formats import LABELS
from research.export.tables import Table
from research.ui.safe_text import block


def export_menu(run_or_conversation: str, tables: Sequence[Table] = ()) -> None:
    key = f"export-{run_or_conversation}"
    menu = st.popover("Export", icon=":material/download:", type="tertiary", size="small", key=key)
    choices = {name: f"export?format={format}" for format, name in LABELS.items()}
    for number in range(1, len(tables) + 1):
        which = f"Table {number}" if len(tables) > 1 else "The table"
        choices |= {f"{which} as {kind.upper()}": f"tables/{number}?format={kind}" for kind in ("csv", "xlsx")}
    run = escape(run_or_conversation)
    links = (f'<a href="/api/runs/{run}/{path}" download>{name}</a>' for name, path in choices.items())
    menu.html(block("ra-menu", "".join(links)))
