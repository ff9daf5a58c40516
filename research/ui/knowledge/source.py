"""One source: its dates, text and passages, and the answers that cited it."""

from html import escape

import streamlit as st

from research.export.markup import link, text_html
from research.results import Source
from research.ui.knowledge import actions
from research.ui.knowledge.listing import KINDS
from research.ui.navigation import paged, show_tabs
from research.ui.safe_text import block, exchange_html, label, when
from research.ui.session import mine

TEXT_PAGE_CHARS = 30_000
PASSAGE_PAGE = 30
CITING_ANSWERS = 50


def show_source(source_id: str) -> None:
    st.button("All sources", icon=":material/arrow_back:", type="tertiary", on_click=st.query_params.clear)
    source = mine().sources.get(source_id)
    st.subheader(label(source.title), anchor=False)
    actions.show_outcomes()
    _show_facts(source)
    with st.container(horizontal=True):
        if st.button("Tag", icon=":material/sell:"):
            actions.edit_tags([source.id])
        if source.is_editable and st.button("Edit", icon=":material/edit:"):
            actions.edit_note(mine().sources.with_text(source.id))
        if source.url and st.button("Refresh", icon=":material/refresh:"):
            actions.refresh([source.id])
        if st.button("Delete", icon=":material/delete:"):
            actions.confirm_delete([source.id])
    views = {"Text": _show_text, f"Passages ({source.passages:,})": _show_passages, "Cited in": _show_citing}
    show_tabs(views, f"view-{source.id}", source)


def _show_facts(source: Source) -> None:
    facts = {
        "Kind": KINDS[source.kind],
        "Address": link(source.url or "", source.url),
        "Original": link("Open the file", f"/api/knowledge/{source.id}/file") if source.kind == "file" else "",
        "Authors": escape(", ".join(source.authors)),
        "Published": str(source.published_at or ""),
        "Last read" if source.url else "Stored": when(source.fetched_at),
        "Tags": escape(", ".join(source.tags)),
        "Left out": escape(" ".join(source.warnings)),
    }
    rows = "".join(f"<dt>{name}</dt><dd>{value}</dd>" for name, value in facts.items() if value)
    st.html(block("ra-step", f"<dl>{rows}</dl>"))


def _show_text(source: Source) -> None:
    text = mine().sources.with_text(source.id).text

    def line_start(position: int) -> int:
        return position if position in (0, len(text)) else text.rfind("\n", position - 2000, position) + 1 or position

    start = paged(len(text), TEXT_PAGE_CHARS, f"text-{source.id}")
    end = min(start + TEXT_PAGE_CHARS, len(text))
    st.html(block("ra-text", text_html(text[line_start(start) : line_start(end)])))


def _show_passages(source: Source) -> None:
    offset = paged(source.passages, PASSAGE_PAGE, f"passages-{source.id}")
    items = (
        f'<div class="ra-item"><span class="ra-number">{number}</span><span class="ra-about">{escape(location or "")}'
        f'</span><span class="ra-passage">{escape(text)}</span></div>'
        for number, (location, text) in enumerate(mine().sources.passages(source.id, PASSAGE_PAGE, offset), offset + 1)
    )
    st.html(block("ra-found", "".join(items)))


def _show_citing(source: Source) -> None:
    answers = mine().conversations.citing(source.id, CITING_ANSWERS)
    items = "".join(f'<div class="ra-item">{exchange_html(answer)}</div>' for answer in answers)
    st.html(block("ra-found", items or "No answer has cited this source yet."))
