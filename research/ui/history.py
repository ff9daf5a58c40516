"""The history page: every run, the conversations, and what is remembered of them."""

import time
from html import escape

import streamlit as st

from research.events import ToolResult
from research.runs.conversations import Exchange
from research.runs.store import Run
from research.ui.conversation import show_conversation_bar
from research.ui.navigation import open_conversation, show_more, show_tabs
from research.ui.safe_text import block, exchange_html, label, when
from research.ui.session import mine
from research.ui.steps import Steps
from research.ui.turn import show_answer

PAGE = 25
REPLAY_SECONDS = (0.4, 1.5)  # the shortest and longest pause for a step
STATUSES = {
    None: ("running", "pending"),
    "answered": ("", "check_circle"),
    "partial": ("partial", "incomplete_circle"),
    "no_evidence": ("no evidence", "search_off"),
    "failed": ("failed", "error"),
    "stopped": ("stopped", "stop_circle"),
}


def show_history() -> None:
    st.title("History", anchor=False)
    views = {"Runs": _show_runs, "Conversations": _show_conversations, "Memory": _show_memory}
    show_tabs(views, "history-view")


def _search_box(what: str) -> str:
    return st.text_input(
        f"Search {what}", placeholder=f"Search {what}", icon=":material/search:", label_visibility="collapsed"
    )


def _show_runs() -> None:
    runs = mine().conversations.runs(_search_box("questions and answers"), st.session_state.get("runs", PAGE))
    for exchange in runs:
        _show_run(exchange)
    show_more(len(runs), "runs", PAGE)
    if not runs:
        st.caption("No runs to show.")


def _show_run(exchange: Exchange) -> None:
    status, icon = STATUSES[exchange.status]
    about = " · ".join(filter(None, [when(exchange.started_at), status]))
    title = f"{label(exchange.question[:120])} :gray[:small[{label(about)}]]"
    panel = st.expander(title, icon=f":material/{icon}:", key=f"run-{exchange.id}", on_change="rerun")
    if not panel.open:
        return
    run = mine().runs.get(exchange.id)
    with panel:
        with st.container(horizontal=True):
            replay = st.button("Replay", icon=":material/play_arrow:", key=f"replay-{run.id}")
            if st.button("Open conversation", icon=":material/forum:", key=f"open-{run.id}"):
                open_conversation(run.conversation)
        stage, ending = st.container(), st.empty()
        if replay:
            _replay(run, Steps(stage))
        if result := run.log.result:
            with ending.container():
                show_answer(run, result, lazy=False)


def _replay(run: Run, steps: Steps) -> None:
    shortest, longest = REPLAY_SECONDS
    for event in run.log.events:
        time.sleep(min(max(event.seconds, shortest), longest) if isinstance(event, ToolResult) else shortest)
        steps.add(event)


def _show_conversations() -> None:
    query = _search_box("titles, tags, questions and answers")
    found = mine().conversations.find(query, st.session_state.get("conversations", PAGE))
    for conversation in found:
        show_conversation_bar(conversation, on_deleted=lambda: None)
    show_more(len(found), "conversations", PAGE)
    if not found:
        st.caption("No conversations to show.")


def _show_memory() -> None:
    assistant = mine()
    use = "The three most relevant of these are recalled in other conversations, as context and never as evidence."
    unused = (
        " The embedded model is not given them, as it can't tell the two apart." * assistant.models.default.is_embedded
    )
    st.html(block("ra-about", escape(f"{use}{unused} Forgetting one leaves it in the history.")))
    remembered = assistant.memory.newest(st.session_state.get("memories", PAGE))
    if not remembered:
        st.caption("Nothing is remembered.")
        return
    with st.popover("Forget everything", icon=":material/delete_sweep:"):
        st.button("Yes, forget every exchange", type="primary", on_click=assistant.memory.forget)
    for exchange in remembered:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.html(block("ra-item", exchange_html(exchange)))
            st.button("Forget", key=f"forget-{exchange.id}", on_click=assistant.memory.forget, args=(exchange.id,))
    show_more(len(remembered), "memories", PAGE)
