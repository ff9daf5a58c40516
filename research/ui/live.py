"""Follows a run as it goes. It replays the log from the start, so a reload or a second tab joins in."""

import time
from contextlib import suppress
from html import escape

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from research import captions
from research.errors import BadInputError
from research.events import ApprovalDecision, ApprovalRequest, Planned, Progress, TextDelta, ToolCall
from research.export.markup import text_html
from research.runs.store import Run
from research.ui.deep import show_hurry, show_plan
from research.ui.safe_text import block
from research.ui.session import mine
from research.ui.steps import Steps

POLL_SECONDS = 0.05


def follow(run: Run) -> None:
    """Return when the run has ended."""
    steps = Steps(st.container())
    draft_slot, approval_slot = st.empty(), st.empty()
    hurry_slot, status_slot = st.empty(), st.empty()

    draft = {"thought": "", "answer": ""}
    status = Progress(text="Thinking")
    position, shown = 0, ("", "")
    has_a_plan = False  # from then on, the status is the progress of the whole
    while run.log.result is None:
        for event in (arrived := run.log.events[position:]):
            if isinstance(event, Planned) and not has_a_plan:
                has_a_plan = True
                show_hurry(hurry_slot, run.id)
            if has_a_plan and (not isinstance(event, Progress) or event.branch is not None):
                steps.add(event)
            elif isinstance(event, TextDelta):
                draft[event.part] += event.text
                status = Progress(text="Writing" if draft["answer"] else "Thinking")
            elif isinstance(event, Progress):
                status = event
            elif isinstance(event, ApprovalRequest):
                (show_plan if event.tool == "plan" else _show_request)(approval_slot, run.id, event)
            else:
                if isinstance(event, ApprovalDecision):
                    approval_slot.empty()
                steps.add(event)
                draft = {"thought": "", "answer": ""}
                status = Progress(text=captions.doing(event.tool) if isinstance(event, ToolCall) else "Thinking")
        position += len(arrived)
        if arrived and run.log.pending:  # a concurrent call may have ended since the request
            status = Progress(text="Waiting for you")
        steps.refresh()
        html = (_draft_html(**draft), _status_html(status, run.age_seconds))
        for slot, new, old in zip((draft_slot, status_slot), html, shown, strict=True):
            if new != old:
                slot.html(new)
        shown = html
        time.sleep(POLL_SECONDS)


def _show_request(slot: DeltaGenerator, run_id: str, request: ApprovalRequest) -> None:
    def decide(approved: bool) -> None:
        with suppress(BadInputError):  # decided in another tab, or timed out
            mine().runs.decide(run_id, approved, request.id)

    rows = "".join(f"<dt>{escape(name)}</dt><dd>{escape(str(value))}</dd>" for name, value in request.arguments.items())
    with slot.container(border=True):
        st.html(block("ra-step ra-approval", f'<p class="ra-title">{escape(request.effect)}</p><dl>{rows}</dl>'))
        with st.container(horizontal=True):
            st.button("Approve", type="primary", key=f"approve-{request.id}", on_click=decide, args=(True,))
            st.button("Decline", key=f"decline-{request.id}", on_click=decide, args=(False,))


def _draft_html(thought: str, answer: str) -> str:
    return block("ra-thought", escape(thought)) + block("ra-answer ra-draft", text_html(answer))


def _status_html(status: Progress, seconds: float) -> str:
    """The seconds also give Streamlit a regular chance to notice a click."""
    bar = "" if status.fraction is None else f'<progress value="{status.fraction:.3f}"></progress>'
    tokens = f" · {captions.counted(status.tokens, 'token')}" if status.tokens else ""
    return block("ra-status", f"{escape(status.text)} · {seconds:.0f} s{tokens}{bar}")
