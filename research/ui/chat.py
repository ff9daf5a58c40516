"""The chat page."""

from typing import Any

import streamlit as st

from research.captions import counted
from research.errors import NotFoundError, ResearchError
from research.questions import Question
from research.ui import live
from research.ui.composer import Message, keep_unsent, show_composer
from research.ui.conversation import show_conversation_bar
from research.ui.exhibits import exhibits_html
from research.ui.safe_text import block, label
from research.ui.session import mine
from research.ui.turn import show_answer, show_question
from research.ui.uploads import store_files

EXAMPLES = (
    "How does a heat pump work?",
    "Who discovered the double helix structure of DNA?",
    "What is the latest stable release of Python?",
    "What is 15% of 340?",
)
EAGER_TURNS = 2
SHOWN_TURNS = 15  # every click draws them all again
MORE_TURNS = 30
PROBLEMS = "problems"
WAIT = "wait"


def show_chat() -> None:
    conversation = st.query_params.get("conversation")
    shown = st.session_state.get(turns := f"turns-{conversation}", SHOWN_TURNS)
    runs = mine().runs.in_conversation(conversation, shown + 1) if conversation else []
    has_earlier, runs = len(runs) > shown, runs[-shown:]
    running = next((run for run in runs if run.log.result is None), None)
    message, options = show_composer(running, runs[-1] if runs else None)

    with st.container(key="transcript"):
        if runs:
            show_conversation_bar(mine().conversations.get(runs[0].conversation), on_deleted=st.query_params.clear)
        if has_earlier:
            st.button("Show earlier turns", on_click=st.session_state.update, args=({turns: shown + MORE_TURNS},))
        if not runs and not message and not (conversation and _show_files(conversation)):
            message = _show_welcome(lost=bool(conversation))
        for age, run in zip(reversed(range(len(runs))), runs, strict=True):
            show_question(run)
            if run is running:
                _show_problems()
                live_answer = st.chat_message("assistant")
            elif result := run.log.result:
                with st.chat_message("assistant"):
                    show_answer(run, result, lazy=age >= EAGER_TURNS)
        if not running:
            _show_problems()
    if message and running:
        keep_unsent(message.text)
        st.session_state[WAIT] = True
        st.rerun()
    if st.session_state.pop(WAIT, False):
        st.toast("Wait for this answer, or stop it, then send your message again.")
    if message:
        _send(message, options | {"conversation": conversation if runs else None})
        st.rerun()
    if running:
        with live_answer:
            live.follow(running)
        st.rerun()
    st.session_state.pop(PROBLEMS, None)


def _show_problems() -> None:
    for problem in st.session_state.get(PROBLEMS, []):
        st.error(label(problem), icon=":material/error:")


def _show_files(conversation: str) -> bool:
    """A conversation with no questions may hold what calls through the API or MCP wrote."""
    try:
        files = mine().workspace(conversation).written()
    except NotFoundError:
        return False
    show_conversation_bar(mine().conversations.get(conversation), on_deleted=st.query_params.clear)
    st.html(block("ra-result", exhibits_html(files) or "There are no files here yet."))
    return True


def _show_welcome(lost: bool) -> Message | None:
    assistant = mine()
    if lost:
        st.info("That conversation no longer exists. Ask something to start a new one.")
    st.title("Research Assistant", anchor=False)
    st.write(
        "Ask about the web or your own files. You see every step, and each sentence is checked against its source."
    )
    with st.container(key="examples", gap="xsmall"):
        chosen = [text for text in EXAMPLES if st.button(text, icon=":material/search:", width="stretch")]
    model = assistant.models.default
    facts = [f"Model: **{label(model.short_name)}**{', running on this computer' * model.is_embedded}."]
    if model.pending_download:
        facts.append(f"Your first question downloads {model.pending_download}, once.")
    if model.is_embedded and assistant.user.is_admin:
        facts.append("For harder questions, add a Gemini key under Settings.")
    if stored := assistant.sources.count():
        facts.append(f"It remembers {counted(stored, 'source')}.")
    st.caption(" ".join(facts))
    return Message(chosen[0]) if chosen else None


def _send(message: Message, fields: dict[str, Any]) -> None:
    keep_unsent(message.text)  # until it is sent: any click meanwhile restarts this script
    stored, problems = store_files(message.files)
    attachments = [file.id for file in stored]
    st.session_state[PROBLEMS] = problems
    if message.files and not attachments:
        return
    text = message.text.strip() or ("Summarise this." if attachments else "")
    try:
        run = mine().start(Question.parse(question=text, attachments=attachments, **fields))
    except ResearchError as error:
        problems.append(str(error))
    else:
        keep_unsent("")
        st.query_params["conversation"] = run.conversation
