"""Turns a reply that is still arriving into thought and answer text for the reader."""

import re

from research.agent.steps import read_step
from research.events import Emit, TextDelta

KEYWORDS = ("thought:", "action:", "answer:", "final answer:", "observation:", "<think>")
LAST_WORDS = re.compile(r"(?:Final )?\S{0,14}\Z")


def _settled(reply: str) -> str:
    """The reply without an ending that may yet turn into a keyword."""
    tail = LAST_WORDS.search(reply, max(0, len(reply) - 20))
    if tail is None:
        return reply
    word = tail.group().strip("*_#`").lower()
    may_be_keyword = tail.group().startswith("```") or any(keyword.startswith(word) for keyword in KEYWORDS)
    return reply[: tail.start()] if may_be_keyword else reply


class LiveText:
    def __init__(self, emit: Emit, show_answer: bool) -> None:
        self._emit = emit
        self._show_answer = show_answer
        self._shown = {"thought": "", "answer": ""}

    @property
    def answer(self) -> str:
        return self._shown["answer"]

    def watch(self, reply: str) -> bool:
        """Return True once the rest of the reply is not wanted."""
        if not reply:
            self._shown = {"thought": "", "answer": ""}
        step = read_step(_settled(reply))
        answer = (step.answer or "") if self._show_answer else ""
        for delta in (TextDelta(part="thought", text=step.thought), TextDelta(part="answer", text=answer)):
            shown = self._shown[delta.part]
            if delta.text.startswith(shown) and delta.text != shown:
                self._shown[delta.part] = delta.text
                self._emit(TextDelta(part=delta.part, text=delta.text[len(shown) :]))
        return step.overran
