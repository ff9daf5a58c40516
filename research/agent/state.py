"""The state of one question while the agent works on it."""

from dataclasses import dataclass, field

from research.agent.background import Background
from research.agent.history import HistoryTurn
from research.knowledge.ranking import RELEVANT
from research.results import Evidence
from research.tools.clocks import Clocks
from research.tools.context import ToolContext
from research.tools.executor import CompletedCall, ToolExecutor

MAX_PARSE_ERRORS = 3
ANSWER_TIME_SHARE = 0.25


@dataclass(frozen=True)
class Limits:
    steps: int
    seconds: float
    clocks: Clocks  # its outermost timeout ends the run after `seconds`
    tokens: int | None = None

    @property
    def remaining_seconds(self) -> float:
        return self.clocks.remaining_seconds


@dataclass
class Draft:
    """The model's answer before the citation check. It is updated while the answer streams."""

    text: str = ""
    cut_short_by: str | None = None
    is_streaming: bool = False  # the text may end in mid-sentence
    is_small_talk: bool = False  # the model declared that it needs no source


@dataclass
class RunState:
    executor: ToolExecutor
    limits: Limits
    background: Background
    history: list[HistoryTurn] = field(default_factory=list)
    workspace_description: str = ""
    has_tables: bool = False  # set only for the embedded model
    draft: Draft = field(default_factory=Draft)
    model: str | None = None  # the one that the evidence was fitted to
    step_count: int = 0
    parse_error_count: int = 0
    correction: str = ""  # feedback on the last reply, for the next prompt
    required_tools: tuple[str, ...] = ()  # the embedded model's next reply must call one of these
    planned_tool: str | None = None  # what the embedded model said it would call after its current calls
    checks_memory_first: bool = False  # the model's first search queries are tried on stored passages
    hidden_calls: set[str | None] = field(default_factory=set)  # ids of calls that the prompt omits
    reported_calls: set[str | None] = field(default_factory=set)  # ids of calls whose truncation was reported
    excerpts: dict[str | None, list[Evidence]] = field(
        default_factory=dict
    )  # by call id, shown instead of its passages
    excerpted_sentences: set[str] = field(default_factory=set)
    prompt_passages: set[int] = field(default_factory=set)  # numbers of the passages in the latest prompt
    notices: list[str] = field(default_factory=list)

    @property
    def context(self) -> ToolContext:
        return self.executor.context

    @property
    def question(self) -> str:
        return self.context.question.question

    @property
    def is_embedded(self) -> bool:
        return self.context.models.current.is_embedded

    @property
    def is_quick(self) -> bool:
        return self.context.question.mode == "quick"

    @property
    def visible_calls(self) -> list[CompletedCall]:
        return [completed for completed in self.executor.completed if completed.call.call_id not in self.hidden_calls]

    @property
    def has_evidence(self) -> bool:
        return any(completed.result.evidence for completed in self.visible_calls)

    @property
    def has_used_tools(self) -> bool:
        """Whether the run went further than the automatic retrieval."""
        return not all(completed.is_retrieval for completed in self.executor.completed)

    @property
    def has_only_weak_matches(self) -> bool:
        """Whether all evidence came from searches, and the reranker scored none of it as relevant."""
        calls = [completed for completed in self.visible_calls if completed.result.evidence]
        return bool(calls) and all(
            completed.tool.name.startswith("search_") and item.origin != "attachment" and item.passage.score < RELEVANT
            for completed in calls
            for item in completed.result.evidence
        )

    @property
    def tool_replies(self) -> list[str]:
        """The replies of the model's calls, if those answer the request with no further text. Otherwise empty."""
        results = [completed.result for completed in self.executor.completed if completed.step is not None]
        is_complete = results and results[-1].reply and all(result.reply or not result.evidence for result in results)
        return list(dict.fromkeys(result.reply for result in results if result.reply)) if is_complete else []

    @property
    def limit_reached(self) -> str | None:
        """Why the next reply must be the answer."""
        if self.step_count >= self.limits.steps - 1:
            return f"The limit of {self.limits.steps} steps was reached"
        if self.context.channel.has_spent(self.limits.tokens):
            return "The limit of tokens was reached"
        if self.context.channel.hurry.is_set():
            return "You asked for the answer now"
        if self.limits.remaining_seconds < self.limits.seconds * ANSWER_TIME_SHARE:
            return f"The time limit of {self.limits.seconds:g} s was near"
        if self.parse_error_count >= MAX_PARSE_ERRORS:
            return "The model kept repeating itself or breaking its format"
        return None
