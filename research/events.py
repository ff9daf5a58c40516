"""The typed events of a run. The page, the event stream and the terminal all follow these."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from research.results import Evidence, Exhibit, Result, Usage


class InBranch(BaseModel):
    branch: int | None = None  # in deep mode, the place of its sub-question in the plan


class Progress(InBranch):
    """A wait worth explaining, such as a model's download. The next event replaces it."""

    type: Literal["progress"] = "progress"
    text: str
    fraction: float | None = None
    tokens: int | None = None  # spent so far


class TextDelta(InBranch):
    """More of the text that the model is writing. The draft is void once a stored event follows."""

    type: Literal["text_delta"] = "text_delta"
    part: Literal["thought", "answer"]
    text: str


class Thought(InBranch):
    type: Literal["thought"] = "thought"
    text: str


class ToolCall(InBranch):
    type: Literal["tool_call"] = "tool_call"
    tool: str
    arguments: dict[str, Any]
    reason: str
    call_id: str | None = None  # pairs concurrent calls with their results; None where a result follows its call


class PageRead(BaseModel):
    title: str
    url: str
    outcome: str


class Outcome(BaseModel):
    """What a tool returns."""

    message: str = ""  # for the model, and shown in the trace
    evidence: list[Evidence] = []
    required_count: int = 0  # so many leading passages are exempt from RESEARCH_EVIDENCE_TOKENS
    exhibits: list[Exhibit] = []
    reply: str = ""  # Markdown that answers the request as it stands, so that a small model need not restate it
    pages: list[PageRead] = []
    links: list[str] = []  # worth reading next
    changed_source: str | None = None  # the id of a source that the call wrote or deleted
    derived_from: list[str] = []  # ids of attached sources whose content the outcome may hold
    skimmed: bool = False  # the passages are a sample of a text, not matches to a query
    empty: bool = False  # a query ran, and matched no rows
    failed: bool = False
    declined: bool = False  # it needed approval, and got none


class ToolResult(Outcome, InBranch):
    """The whole outcome of a call. The model may have seen only the first passages."""

    type: Literal["tool_result"] = "tool_result"
    tool: str
    seconds: float
    call_id: str | None = None


class Notice(InBranch):
    """Something that the run did by itself, such as a retry."""

    type: Literal["notice"] = "notice"
    text: str


class Recalled(BaseModel):
    """Past exchanges that the model was given as context. Ids only, so that forgetting one leaves no copy."""

    type: Literal["recalled"] = "recalled"
    runs: list[str]


class ApprovalRequest(BaseModel):
    """A call waits for the user, who sees exactly what it would do."""

    type: Literal["approval_request"] = "approval_request"
    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    tool: str
    arguments: dict[str, Any]
    effect: str
    call_id: str | None = None


class ApprovalDecision(BaseModel):
    type: Literal["approval_decision"] = "approval_decision"
    approved: bool
    questions: list[str] | None = None  # a plan, as the user edited it


class Planned(BaseModel):
    """More sub-questions for a deep run. They are numbered on from those before."""

    type: Literal["planned"] = "planned"
    questions: list[str]
    layout: dict[str, Any] = {}  # the list or comparison that the model planned, for resuming


class BranchEnded(BaseModel):
    type: Literal["branch_ended"] = "branch_ended"
    branch: int
    error: str | None = None


class ToolReply(Outcome):
    """The outcome of a call from outside a run."""

    approval: ApprovalRequest | None = None  # nothing was done, as this needs approval
    pictures: dict[str, str] = {}  # in base64, by path


class Finished(BaseModel):
    type: Literal["finished"] = "finished"
    result: Result


Step = Thought | ToolCall | ToolResult | Notice | Recalled | ApprovalRequest | ApprovalDecision | Planned | BranchEnded
Event = Annotated[Progress | TextDelta | Step | Finished, Field(discriminator="type")]
Emit = Callable[[Event], None]
Report = Callable[[Progress], None]
Approve = Callable[[ApprovalRequest], Awaitable[ApprovalDecision]]

EVENT: TypeAdapter[Event] = TypeAdapter(Event)
TRANSIENT = (Progress, TextDelta)  # followed live, never stored


def unreported(_: object) -> None:
    """For when nobody follows the work."""


@dataclass
class Channel:
    """What a run's work has of the run: a way to show steps, to ask the user, and to count."""

    emit: Emit
    approve: Approve
    usage: Usage = field(default_factory=Usage)
    hurry: asyncio.Event = field(default_factory=asyncio.Event)  # set when the user wants the answer now
    token_limit: int | None = None
    beside: dict[str, Usage] = field(default_factory=dict)  # by id, the user's runs that overlap this one

    @property
    def spent_tokens(self) -> int:
        """The limit comes from a user's daily caps, so what their other runs spend meanwhile counts too."""
        return sum(usage.tokens for usage in (self.usage, *self.beside.values()))

    def has_spent(self, tokens: int | None) -> bool:
        return tokens is not None and self.spent_tokens >= tokens
