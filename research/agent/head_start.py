"""Checks an answer's first sentences while the rest is still arriving."""

import asyncio

from research.citations.answer import cite
from research.citations.sentences import sentences
from research.tools.context import ToolContext


class HeadStart:
    """Its verdicts are thrown away. The checking model remembers its work, so the real check finds most of it done."""

    def __init__(self, run: ToolContext) -> None:
        self._run = run
        self._checked = 0  # characters
        self._checking: asyncio.Task[object] | None = None

    def see(self, answer: str) -> None:
        run = self._run
        if run.models.current.is_slow or (self._checking and not self._checking.done()):
            return  # a model on this computer needs the cores itself
        if complete := sentences(answer, min(self._checked, len(answer)))[:-1]:
            start, self._checked = complete[0][0], complete[-1][1]
            text, evidence = answer[start : self._checked], dict(run.evidence.by_number)
            check = asyncio.to_thread(cite, text, evidence, question=run.question.question, known_urls=())
            self._checking = asyncio.create_task(check)

    async def finish(self) -> None:
        """Or the real check would repeat the work that is under way."""
        if self._checking:
            await asyncio.wait([self._checking])
