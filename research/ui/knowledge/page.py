"""Search, filters, and the views beneath them."""

from datetime import date

import streamlit as st

from research.captions import counted
from research.knowledge.scope import Scope
from research.questions import Filters
from research.tools.context import PASSAGES
from research.ui.filter_inputs import KEPT, day_input, tags_input
from research.ui.knowledge.actions import add_sources, show_outcomes
from research.ui.knowledge.charts import show_growth, show_topic_map
from research.ui.knowledge.listing import KINDS, show_listing
from research.ui.knowledge.source import show_source
from research.ui.navigation import show_tabs
from research.ui.panels import scored_html
from research.ui.safe_text import block, listed
from research.ui.session import mine


def show_knowledge() -> None:
    with st.container(key="wide"):
        if source_id := st.query_params.get("source"):
            show_source(source_id)
        else:
            _show_overview()


def _show_overview() -> None:
    sources = mine().sources
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.title("Knowledge", anchor=False)
        if st.button("Add", icon=":material/add:", type="primary"):
            add_sources()
    show_outcomes()
    if not (total := sources.count()):
        st.info("Nothing is stored yet. Every page that the assistant reads is kept here, with the files that you add.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        hint = f"Search {counted(total, 'source')}"
        query = st.text_input(
            "Search", placeholder=hint, icon=":material/search:", label_visibility="collapsed", key="query", **KEPT
        )
        scope = _filters()
    if query.strip():
        _show_passages(query, scope)
        return
    views = {"Sources": show_listing, "Topic map": show_topic_map, "Growth": lambda _: show_growth()}
    show_tabs(views, "knowledge-view", scope, kept=True)


def _filters() -> Scope:
    in_use = sum(bool(st.session_state.get(f"filter-{name}")) for name in ("kinds", "sites", "tags", "from", "to"))
    with st.popover(f"Filters ({in_use})" if in_use else "Filters", icon=":material/filter_list:", key="filters"):
        kinds = st.pills(
            "Kind", KINDS, format_func=KINDS.__getitem__, selection_mode="multi", key="filter-kinds", **KEPT
        )
        sites = st.text_input("Sites", placeholder="nature.com, arxiv.org", key="filter-sites", **KEPT)
        tags = tags_input("Tags", "filter-tags")
        by = st.radio("Dates", ["Stored", "Published"], horizontal=True, key="filter-by", **KEPT)
        since = day_input("From", "filter-from")
        until = day_input("Until", "filter-to")
    filters = Filters.parse(kinds=kinds, sites=listed(sites), tags=tags, since=since, until=until)
    if by == "Published" or not (since or until):
        return Scope(filters)
    undated = filters.model_copy(update={"since": None, "until": None})
    return Scope(undated, read_between=(since or date.min, until or date.max))


def _show_passages(query: str, scope: Scope) -> None:
    with st.spinner("Searching"):
        passages = mine().knowledge.search(query, PASSAGES, scope)
    if not passages:
        st.info("Nothing relevant is stored, so the agent would get no passages for this.")
        return
    st.caption("The passages that the agent would get, best first.")
    with st.container(gap=None):
        for place, passage in enumerate(passages):
            st.html(block("ra-found", f'<div class="ra-item">{scored_html(passage)}</div>'))
            # A link would start a new session, which has no search to come back to.
            if st.button("Open the source", f"found-{place}", type="tertiary", size="small", icon=":material/article:"):
                st.query_params["source"] = passage.source_id or ""
                st.rerun()
