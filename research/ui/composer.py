"""The chat box, with its files and its options."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from research.knowledge.readers import SUFFIXES
from research.runs.store import Run
from research.ui.filter_inputs import KEPT, day_input, tags_input
from research.ui.safe_text import block, listed
from research.ui.session import mine

BOX = "message"
UNSENT = "unsent"
MODEL_WIDTH = 210
WEB_HELP = "Attached files and tags switch the web off. While it is off, each search waits for your approval."


@dataclass(frozen=True)
class Message:
    text: str
    files: Sequence[UploadedFile] = ()


def keep_unsent(text: str) -> None:
    """Put a message that could not be sent back in the box."""
    st.session_state[UNSENT] = text


def show_composer(running: Run | None, latest: Run | None) -> tuple[Message | None, dict[str, Any]]:
    """Return the message that was just sent, if any, and the options as a question's fields."""
    if unsent := st.session_state.pop(UNSENT, ""):
        st.session_state[BOX] = unsent
    # Stop sits by the box, where it never scrolls out of reach.
    with st.bottom, st.container(horizontal=True, horizontal_alignment="center"):
        if running:
            st.button("Stop", icon=":material/stop_circle:", on_click=mine().runs.stop, args=(running.id,))
    # Only a box that is placed at the top level makes Streamlit follow the end of the page.
    sent = st.chat_input("Ask a question, or attach a file", key=BOX, accept_file="multiple", file_type=SUFFIXES)
    with st.bottom, st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        options = _options(latest) | {"model": _model(latest)}
    if isinstance(sent, str):  # text that was put back, not sent
        return None, options
    if sent and sent.files and options["web"]:  # switching Web on covered the earlier files only
        options["web"] = None
    return (Message(sent.text, sent.files) if sent else None), options


def _model(latest: Run | None) -> str | None:
    """The conversation's own choice. None leaves it to follow the server's default."""
    models, chosen = mine().models, latest.question.model if latest else None
    names = list(models.offered)
    if len(names) == 1:
        st.html(block("ra-model ra-about", escape(models.default.short_name)))
        return chosen and names[0]
    st.space("stretch")
    picked = st.selectbox(
        "Model",
        names,
        index=names.index(chosen) if chosen in names else 0,
        format_func=lambda name: models.offered[name].short_name,
        label_visibility="collapsed",
        width=MODEL_WIDTH,
        key=f"model-{latest and latest.conversation}-{names[0]}",
    )
    return picked if chosen or picked != names[0] else None


def _show_web_toggle(latest: Run | None) -> bool | None:
    """Return the question's `web`. Each new attachment, and a tag filter, switches the toggle off."""
    attachment_count = mine().runs.count_attachments(latest.conversation) if latest else 0
    if not attachment_count and not st.session_state.get("tags"):
        return None if st.toggle("Web", value=True, key="web", **KEPT) else False
    is_strictly_off = st.session_state.get("web") is False
    key = f"web-{latest.conversation}-{attachment_count}" if latest and attachment_count else "web-with-tags"
    if st.toggle("Web", key=key, help=None if is_strictly_off else WEB_HELP, **KEPT):
        return True
    return False if is_strictly_off else None


def _options(latest: Run | None) -> dict[str, Any]:
    mode = st.segmented_control(
        "Mode",
        ["auto", "quick", "deep"],
        default="auto",
        required=True,
        format_func=str.capitalize,
        label_visibility="collapsed",
        size="small",
        key="mode",
        **KEPT,
    )
    web = _show_web_toggle(latest)
    in_use = sum(bool(st.session_state.get(key)) for key in ("tags", "sites", "exclude_sites", "since", "until"))
    with st.popover(f"Scope ({in_use})" if in_use else "Scope", icon=":material/tune:", type="tertiary", key="scope"):
        tags = tags_input("Only stored sources tagged", "tags")
        sites = st.text_input("Only these sites", placeholder="nature.com, arxiv.org", key="sites", **KEPT)
        excluded = st.text_input("Never these sites", key="exclude_sites", **KEPT)
        since = day_input("Published from", "since")
        until = day_input("Published until", "until")
    scope = {"sites": listed(sites), "exclude_sites": listed(excluded), "since": since, "until": until}
    return {"mode": mode, "review_plan": True, "web": web, "tags": tags, **scope}
