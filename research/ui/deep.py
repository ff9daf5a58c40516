"""What the page adds for a deep run: its plan, a card for each sub-question, and the ways to end or resume it."""

from contextlib import suppress
from html import escape
from importlib.resources import files

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from research.errors import BadInputError
from research.events import ApprovalRequest, BranchEnded, Planned, TextDelta
from research.runs.store import Run
from research.ui.safe_text import block, label
from research.ui.session import mine

STYLES = files("research.ui").joinpath("deep.css").read_text(encoding="utf-8")
LATEST_CHARS = 110


def can_resume(run: Run) -> bool:
    """Whether it had a plan, and a crash, a quota, a limit or the user ended it early."""
    result, events = run.log.result, run.log.events
    if not result or not any(isinstance(event, Planned) for event in events):
        return False
    unfinished = any(isinstance(event, BranchEnded) and event.error for event in events)
    return unfinished or result.status in ("failed", "stopped") or (result.status == "partial" and bool(result.notices))


def show_plan(slot: DeltaGenerator, run_id: str, request: ApprovalRequest) -> None:
    box, fault = f"plan-{request.id}", f"plan-fault-{request.id}"

    def start() -> None:
        try:
            mine().runs.decide(run_id, True, request.id, plan=st.session_state[box].splitlines())
        except BadInputError as error:
            st.session_state[fault] = str(error)

    def cancel() -> None:
        with suppress(BadInputError):  # decided in another tab, or timed out
            mine().runs.decide(run_id, False, request.id)

    with slot.form(f"form-{request.id}"):
        plan = "\n".join(request.arguments["questions"])
        st.text_area("The plan, one sub-question a line. Change it as you like.", plan, key=box, height="content")
        if message := st.session_state.get(fault):
            st.error(label(message))
        with st.container(horizontal=True):
            st.form_submit_button("Start research", type="primary", on_click=start)
            st.form_submit_button("Cancel", on_click=cancel)


def show_hurry(slot: DeltaGenerator, run_id: str) -> None:
    key = f"hurried-{run_id}"

    def hurry() -> None:
        mine().runs.hurry(run_id)
        st.session_state[key] = True

    about = "End the research, and write the report from what has been found"
    slot.button("Write it now", icon=":material/edit:", help=about, on_click=hurry, disabled=key in st.session_state)


class BranchCard:
    """A sub-question, its state, its steps, and the words that its agent is writing."""

    def __init__(self, number: int, question: str) -> None:
        self._title = f"{number + 1}. {question}"
        with st.container(border=True, gap="xsmall"):
            self._head, self.steps, self._foot = st.empty(), st.container(gap="xsmall"), st.empty()
        self._draft = self._shown = ""
        self._show_state("", "")

    def write(self, delta: TextDelta) -> None:
        self._draft += delta.text

    def settle(self) -> None:
        """A stored step takes the place of the draft."""
        self._draft = ""

    def refresh(self) -> None:
        if (latest := self._draft[-LATEST_CHARS:]) != self._shown:
            self._shown = latest
            self._foot.html(block("ra-thought ra-latest", escape(latest))) if latest else self._foot.empty()

    def end(self, event: BranchEnded) -> None:
        self._show_state(*(("ra-unfinished", "Not finished") if event.error else ("ra-done", "Done")))
        if event.error:
            self.steps.html(block("ra-notice", escape(event.error)))

    def _show_state(self, kind: str, state: str) -> None:
        self._head.html(block("ra-branch", f'{escape(self._title)}<span class="ra-about {kind}">{state}</span>'))
