"""A conversation's title, with what can be done to it."""

from collections.abc import Callable
from html import escape

import streamlit as st

from research.runs.conversations import Conversation
from research.ui.exports import export_menu
from research.ui.safe_text import block, label
from research.ui.session import mine


def show_conversation_bar(conversation: Conversation, on_deleted: Callable[[], None]) -> None:
    about = " · ".join(["Pinned"] * conversation.pinned + conversation.tags)
    with st.container(horizontal=True, vertical_alignment="center", key=f"bar-{conversation.id}"):
        title = f'<a href="/?conversation={conversation.id}">{escape(conversation.title)}</a>'
        st.html(block("ra-bar", f'{title} <span class="ra-about">{escape(about)}</span>'))
        export_menu(conversation.id)
        if st.button("Edit", icon=":material/edit:", type="tertiary", size="small", key=f"edit-{conversation.id}"):
            _edit(conversation, on_deleted)


@st.dialog("Conversation")
def _edit(conversation: Conversation, on_deleted: Callable[[], None]) -> None:
    title = st.text_input("Title", conversation.title, max_chars=200)
    tags = st.multiselect(
        "Tags", conversation.tags, conversation.tags, accept_new_options=True, placeholder="Type a tag"
    )
    pinned = st.toggle("Pinned", conversation.pinned)
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        if st.button("Save", type="primary"):
            mine().conversations.change(conversation.id, title, pinned, tags)
            st.rerun()
        with st.popover("Delete", icon=":material/delete:"):
            st.write(f"Delete “{label(conversation.title)}” and its answers? What it read stays in the knowledge base.")
            if st.button("Delete for good", type="primary"):
                mine().delete_conversation(conversation.id)
                on_deleted()
                st.rerun()
