"""The agent's steps, one expandable panel for each tool call."""

from collections.abc import Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from research import captions
from research.events import (
    ApprovalDecision,
    BranchEnded,
    Event,
    InBranch,
    Notice,
    Planned,
    Recalled,
    TextDelta,
    Thought,
    ToolCall,
    ToolResult,
)
from research.ui.deep import STYLES, BranchCard
from research.ui.panels import ICONS, panel_html
from research.ui.safe_text import block, exchange_html, label, show
from research.ui.session import mine


class Steps:
    """Adds to its container and never redraws it, so a panel that the user opened stays open."""

    def __init__(self, container: DeltaGenerator) -> None:
        self._container = container
        self._open_calls: dict[str | None, tuple[ToolCall, DeltaGenerator]] = {}
        self._branches: list[tuple[BranchCard, Steps]] = []

    def add(self, event: Event) -> None:
        if not isinstance(event, InBranch | BranchEnded) or event.branch is None:
            return self._draw(event)
        card, steps = self._branches[event.branch]
        if isinstance(event, TextDelta):
            return card.write(event)
        card.settle()
        return card.end(event) if isinstance(event, BranchEnded) else steps._draw(event)

    def refresh(self) -> None:
        """Show what the branches have written since the last time."""
        for card, _ in self._branches:
            card.refresh()

    def _draw(self, event: Event) -> None:
        with self._container:
            if isinstance(event, Planned):
                st.html(f"<style>{STYLES}</style>")
                show("ra-thought", "A second round, for gaps and new names:" if self._branches else "The plan:")
                cards = [BranchCard(*numbered) for numbered in enumerate(event.questions, len(self._branches))]
                self._branches += [(card, Steps(card.steps)) for card in cards]
            elif isinstance(event, Thought | Notice):
                show("ra-thought" if isinstance(event, Thought) else "ra-notice", event.text)
            elif isinstance(event, Recalled):
                _show_recalled(event)
            elif isinstance(event, ApprovalDecision):
                show("ra-thought", "You approved this." if event.approved else "This was not approved.")
            elif isinstance(event, ToolCall):
                icon = f":material/{ICONS.get(event.tool, 'build')}:"
                body = st.expander(label(captions.call_summary(event)), icon=icon).empty()
                body.html(panel_html(event, None))
                self._open_calls[event.call_id] = event, body
            elif isinstance(event, ToolResult) and event.call_id in self._open_calls:
                call, body = self._open_calls.pop(event.call_id)
                body.html(panel_html(call, event))
                if event.failed:
                    show("ra-notice", event.message)


def _show_recalled(event: Recalled) -> None:
    if past := mine().memory.among(event.runs):
        items = "".join(f'<div class="ra-item">{exchange_html(exchange)}</div>' for exchange in past)
        title = f"Recalling {captions.counted(len(past), 'earlier exchange')}"
        st.expander(title, icon=":material/history:").html(block("ra-step", f"Context only, never evidence.{items}"))


def show_folded(events: Sequence[Event], seconds: float, key: str, lazy: bool) -> None:
    """With `lazy`, the steps are drawn only once the user opens them, which keeps a long conversation quick."""
    if not (count := sum(isinstance(event, ToolCall | Thought | Recalled | Planned) for event in events)):
        return
    title = f"{captions.counted(count, 'step')} · {seconds:.1f} s"
    fold = st.expander(title, type="compact", key=f"steps-{key}", on_change="rerun" if lazy else "ignore")
    if not lazy or fold.open:
        steps = Steps(fold)
        for event in events:
            steps.add(event)
