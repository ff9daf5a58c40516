"""The chain from an answer to its claims, their passages and their sources."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

Mode = Literal["auto", "quick", "deep"]
Status = Literal["answered", "partial", "no_evidence", "failed", "stopped"]
Verdict = Literal["supported", "computed", "unconfirmed", "contradicted", "uncited", "unchecked"]
# "text" is what a user typed in. "note" is what the model wrote, which never supports a claim.
# "mail", and what a "tool" server returned, can be cited and are never stored as sources.
Kind = Literal["web", "file", "text", "note", "computed", "mail", "tool"]
Origin = Literal["memory", "web", "attachment", "computed", "tool"]
PICTURES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif"}


class Source(BaseModel):
    id: str
    kind: Kind
    title: str
    url: str | None
    authors: list[str]
    published_at: date | None
    fetched_at: datetime
    tags: list[str]
    warnings: list[str]
    passages: int
    public: bool

    @property
    def is_editable(self) -> bool:
        return self.kind in ("text", "note")


class SourceWithText(Source):
    text: str


class AddedFile(Source):
    unchanged: bool  # it was stored already, so it was not read again


class Passage(BaseModel, frozen=True):
    text: str
    title: str
    kind: Kind
    fetched_at: datetime
    source_id: str | None = None  # None where nothing is stored: a calculation, or a search engine's excerpt
    url: str | None = None
    location: str | None = None
    published_at: date | None = None
    derived_from: tuple[str, ...] = ()  # ids of the attached sources that it may have been computed from
    score: float = 0.0  # relevance to the query that found it, from 0 to 1


class Evidence(BaseModel, frozen=True):
    """A passage under the number that the model knows it by for one run."""

    number: int
    passage: Passage
    origin: Origin


class CitedSource(BaseModel):
    """A passage that an answer cites. It holds the text, so a later refresh can't change the evidence."""

    number: int
    title: str
    url: str | None
    location: str | None
    passage: str
    published_at: date | None
    fetched_at: datetime
    source_id: str | None
    kind: Kind
    origin: Origin
    derived_from: tuple[str, ...] = ()

    def as_passage(self) -> Passage:
        return Passage(text=self.passage, **self.model_dump(exclude={"number", "passage", "origin"}))


class Claim(BaseModel):
    text: str  # the sentence, without its citation marks
    sources: list[int]
    verdict: Verdict
    quote: str = ""  # word for word from the passage numbered `quote_source`
    quote_source: int | None = None
    closest: Passage | None = None  # offered to the reader for a claim that cites nothing
    start: int  # answer[start:end] is the sentence with its marks
    end: int


class TraceStep(BaseModel):
    type: Literal["thought", "tool_call", "tool_result", "final_answer"]
    tool: str | None = None
    arguments: dict[str, Any] = {}
    content: str = ""


class TableExhibit(BaseModel):
    type: Literal["table"] = "table"
    title: str = ""
    columns: list[str]
    rows: list[list[str]]
    total_rows: int  # `rows` may be only the first


class FileExhibit(BaseModel):
    """A file in the conversation's workspace. A picture is shown, and anything else can be downloaded."""

    type: Literal["file"] = "file"
    path: str
    size: int
    conversation: str


class TextExhibit(BaseModel):
    type: Literal["text"] = "text"
    title: str = ""
    text: str
    monospace: bool = False


# What a tool shows to the user, beside what it tells the model.
Exhibit = Annotated[TableExhibit | FileExhibit | TextExhibit, Field(discriminator="type")]


class Tokens(BaseModel):
    model_calls: int = 0
    prompt_tokens: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.output_tokens


class Usage(Tokens):
    searches: int = 0
    pages_fetched: int = 0
    seconds: float = 0.0
    by_model: dict[str, Tokens] = {}

    def count(self, model: str, calls: int = 0, prompt_tokens: int = 0, output_tokens: int = 0) -> None:
        for tally in (self, self.by_model.setdefault(model, Tokens())):
            tally.model_calls += calls
            tally.prompt_tokens += prompt_tokens
            tally.output_tokens += output_tokens


class Result(BaseModel):
    id: str
    conversation: str
    question: str
    mode: Mode = "auto"
    status: Status
    answer: str = ""
    error: str | None = None
    model: str = ""
    notices: list[str] = []  # what a reader must know about the answer, such as a limit that cut it short
    sources: list[CitedSource] = []
    claims: list[Claim] = []
    exhibits: list[Exhibit] = []  # the charts, tables and files that its tools made
    trace: list[TraceStep] = []
    steps_used: int = 0
    usage: Usage = Usage()
