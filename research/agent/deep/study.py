"""The state that the branches and sections of one deep run share."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TypeVar

from research.agent.background import Background
from research.agent.deep.layout import Layout
from research.agent.state import Limits
from research.events import Progress
from research.models.replies import Caller, OverflowedError
from research.results import Evidence
from research.tools.context import ToolContext
from research.tools.tool import Tool

T = TypeVar("T")
RESEARCH_SHARE = 0.6  # of the time and the tokens; the rest is kept for writing
SMALLEST_WINDOW = 1500
PROMPT_TOKENS = 600  # a request without its passages
EMBEDDED_MATERIAL_TOKENS = 1100
HURRIED = "You asked for it early"


@dataclass
class Branch:
    number: int
    question: str
    found: list[Evidence] = field(default_factory=list)  # the best first
    finding: str = ""  # the agent's own answer, unchecked
    error: str | None = None
    ended: bool = False


@dataclass
class Study:
    run: ToolContext
    background: Background
    tools: list[Tool]
    limits: Limits
    layout: Layout = field(default_factory=Layout)
    branches: list[Branch] = field(default_factory=list)
    shortfalls: list[str] = field(default_factory=list)  # why the report is partial
    fraction: float = 0.0
    window: int = 32_000  # no request needs more tokens

    @property
    def question(self) -> str:
        return self.run.question.question

    @property
    def is_embedded(self) -> bool:
        return self.run.models.current.is_embedded

    @property
    def is_hurried(self) -> bool:
        return self.run.channel.hurry.is_set()

    @property
    def research_seconds_left(self) -> float:
        return self.limits.remaining_seconds - (1 - RESEARCH_SHARE) * self.limits.seconds

    @property
    def research_tokens(self) -> int | None:
        return None if self.limits.tokens is None else int(RESEARCH_SHARE * self.limits.tokens)

    @property
    def why_research_ends(self) -> str | None:
        if self.is_hurried:
            return HURRIED
        if self.research_seconds_left <= 0:
            return f"The time limit of {self.limits.seconds:g} s was near"
        if self.run.channel.has_spent(self.research_tokens):
            return "The limit of tokens was near"
        return None

    @property
    def is_out_of_tokens(self) -> bool:
        return self.run.channel.has_spent(self.limits.tokens)

    def progress(self, text: str, fraction: float) -> None:
        self.fraction = max(self.fraction, fraction)
        self.run.channel.emit(Progress(text=text, fraction=self.fraction, tokens=self.run.usage.tokens))

    def room(self, caller: Caller, most: int) -> int:
        """How many tokens of material a request can hold, with room left for the reply."""
        most = min(most, EMBEDDED_MATERIAL_TOKENS) if caller.is_embedded else most
        return min(most, min(caller.context_tokens, self.window) * 2 // 3 - PROMPT_TOKENS)

    async def with_model(self, job: Callable[[Caller], Awaitable[T]]) -> T:
        """A model that proves to have a smaller window than it was taken to have is asked again with less."""

        async def within_its_window(caller: Caller) -> T:
            while True:
                tried = min(caller.context_tokens, self.window)
                try:
                    return await job(caller)
                except OverflowedError:
                    if tried // 2 < SMALLEST_WINDOW:
                        raise
                    self.window = min(self.window, tried // 2)

        return await self.run.models.attempt(self.run.channel, within_its_window)


def in_turns(rankings: list[list[Evidence]]) -> list[Evidence]:
    """The best of each ranking, then the second best, and so on, each passage once."""
    places = sorted(((place, item) for ranking in rankings for place, item in enumerate(ranking)), key=lambda p: p[0])
    merged: dict[int, Evidence] = {}
    for _, item in places:
        merged.setdefault(item.number, item)
    return list(merged.values())
