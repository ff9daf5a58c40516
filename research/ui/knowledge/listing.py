"""The list of sources, a page at a time, with actions on the chosen ones."""

from collections.abc import Sequence

import streamlit as st

from research.captions import counted
from research.knowledge.scope import Scope
from research.results import Kind, Source
from research.ui.knowledge.actions import GENERATION, confirm_delete, edit_tags, refresh
from research.ui.navigation import paged
from research.ui.safe_text import label, when
from research.ui.session import mine
from research.web.addresses import site_of

PAGE = 20
KINDS: dict[Kind, str] = {"web": "Web page", "file": "File", "text": "Your note", "note": "Model's note"}


def about(source: Source) -> str:
    site = site_of(source.url) if source.url else KINDS[source.kind]
    facts = [site, counted(source.passages, "passage"), when(source.fetched_at), *(f"#{tag}" for tag in source.tags)]
    return " · ".join(facts)


def show_listing(scope: Scope) -> None:
    sources = mine().sources
    if not (total := sources.count(scope)):
        st.info("No source matches these filters.")
        return
    toolbar, rows = (
        st.container(horizontal=True, vertical_alignment="center", wrap=False),
        st.container(key="listing", gap=None),
    )
    shown = sources.newest(PAGE, paged(total, PAGE, f"sources-{hash(scope)}"), scope)
    generation = st.session_state.get(GENERATION, 0)  # new keys clear the boxes after an action
    with toolbar:
        everything = st.checkbox(f"All {total:,}", key=f"all-{generation}-{hash(scope)}", width="stretch")
    with rows:
        chosen = [source.id for source in shown if _show_row(source, everything, generation)]
    with toolbar:
        _show_actions(sources.ids(scope) if everything else chosen)


def _show_row(source: Source, everything: bool, generation: int) -> bool:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
        key = f"choose-{source.id}-{generation}-{everything}"
        name = f"Choose {label(source.title)}"
        chosen = st.checkbox(name, everything, key, disabled=everything, label_visibility="collapsed")
        text = f"**{label(source.title)}**  \n:gray[:small[{label(about(source))}]]"
        opened = {"source": source.id}
        st.button(
            text, f"open-{source.id}", type="tertiary", width="stretch", on_click=st.query_params.update, args=(opened,)
        )
    return chosen


def _show_actions(chosen: Sequence[str]) -> None:
    actions = {("Tag", "sell"): edit_tags, ("Refresh", "refresh"): refresh, ("Delete", "delete"): confirm_delete}
    for (name, icon), act in actions.items():
        if st.button(name, icon=f":material/{icon}:", disabled=not chosen, size="small", type="tertiary"):
            act(chosen)
