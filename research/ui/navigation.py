from collections.abc import Callable, Mapping
from typing import NoReturn

import streamlit as st


def open_conversation(conversation: str | None) -> NoReturn:
    st.switch_page("pages/chat.py", query_params={"conversation": conversation} if conversation else None)


def paged(total: int, size: int, key: str) -> int:
    """Show page numbers where they are needed, and return the offset of the chosen page."""
    pages = -(-total // size)
    return (st.pagination(pages, key=f"{key}-{pages}", persist_state="page") - 1) * size if pages > 1 else 0


def show_more(shown: int, key: str, step: int) -> None:
    """For lists whose length is costly to count. The session holds how many to show under `key`."""
    if shown >= st.session_state.get(key, step):
        st.button("Show more", key=f"{key}-button", on_click=st.session_state.update, args=({key: shown + step},))


def show_tabs(views: Mapping[str, Callable[..., None]], key: str, *arguments: object, kept: bool = False) -> None:
    """Only the open tab's view is drawn, with `arguments`. With `kept`, it stays open after a visit elsewhere."""
    last, first = f"{key}-last", f"{key}-first"
    if kept and key not in st.session_state:
        st.session_state[first] = st.session_state.get(last)
    default = name if (name := st.session_state.get(first)) in views else None
    tabs = st.tabs(list(views), default=default, key=key, on_change="rerun")
    for tab, (name, show) in zip(tabs, views.items(), strict=True):
        if tab.open:
            st.session_state[last] = name
            with tab:
                show(*arguments)
