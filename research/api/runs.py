"""Starting a run in the background, following it and steering it."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Literal

from fastapi import APIRouter, Header, Response
from fastapi.responses import StreamingResponse
from pydantic import AliasChoices, BaseModel, Field

from research.api.dependencies import Asker, Limit, Offset, Reader, Writer
from research.api.downloads import download
from research.errors import NotFoundError
from research.events import TRANSIENT, ApprovalRequest
from research.export.formats import Format
from research.export.tables import export_table, tables_in
from research.questions import Question
from research.results import Result
from research.runs.conversations import Exchange
from research.runs.log import POLL_SECONDS, RunLog

router = APIRouter(tags=["runs"])
UNBUFFERED = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
KEEP_ALIVE_POLLS = int(15 / POLL_SECONDS)  # proxies cut a silent stream


class Running(BaseModel):
    id: str
    conversation: str
    status: Literal["running"] = "running"
    approval: ApprovalRequest | None = Field(None, description="A call that waits for your approval")


class Decision(BaseModel):
    approved: bool = Field(validation_alias=AliasChoices("approved", "approve"))
    id: str | None = Field(None, description="The request's id, so that a later request can't be approved by mistake")
    questions: list[str] | None = Field(None, description="A deep run's plan, as you edited it")


@router.post("/runs")
def start(question: Question, assistant: Asker) -> Running:
    """Ask in the background."""
    run = assistant.start(question)
    return Running(id=run.id, conversation=run.conversation)


@router.get("/runs")
def list_runs(assistant: Reader, q: str = "", limit: Limit = 100, offset: Offset = 0) -> list[Exchange]:
    """Newest first."""
    return assistant.conversations.runs(q, limit, offset)


@router.get("/runs/{run_id}")
def read(run_id: str, assistant: Reader) -> Result | Running:
    run = assistant.runs.get(run_id)
    approval = run.log.pending
    return run.log.result or Running(id=run.id, conversation=run.conversation, approval=approval)


@router.get("/runs/{run_id}/events", response_class=StreamingResponse)
def follow(run_id: str, assistant: Reader, last_event_id: Annotated[int, Header(ge=0)] = 0) -> StreamingResponse:
    """The run's events from its start, as server-sent events. The last one is `finished`."""
    frames = _frames(assistant.runs.get(run_id).log, last_event_id)
    return StreamingResponse(frames, headers=UNBUFFERED, media_type="text/event-stream")


@router.post("/runs/{run_id}/stop", status_code=202)
def stop(run_id: str, assistant: Asker) -> None:
    assistant.runs.stop(run_id)


@router.post("/runs/{run_id}/hurry", status_code=202)
def hurry(run_id: str, assistant: Asker) -> None:
    """End the research, and answer from what has been found."""
    assistant.runs.hurry(run_id)


@router.post("/runs/{run_id}/approval", status_code=204)
def decide(run_id: str, decision: Decision, assistant: Writer) -> None:
    assistant.runs.decide(run_id, decision.approved, decision.id, decision.questions)


@router.post("/runs/{run_id}/again")
def ask_again(run_id: str, assistant: Asker, resume: bool = False) -> Running:
    """Ask the same question with fresh sources. With `resume`, a deep run keeps its finished branches instead."""
    run = assistant.ask_again(run_id, resume)
    return Running(id=run.id, conversation=run.conversation)


@router.get("/runs/{run_id}/export", response_class=Response)
def export(run_id: str, assistant: Reader, format: Format = "md") -> Response:
    return download(assistant.export(run_id, format))


@router.get("/runs/{run_id}/tables/{number}", response_class=Response)
def table(run_id: str, number: int, assistant: Reader, format: Literal["csv", "xlsx"] = "csv") -> Response:
    """A table of the answer, counted from 1."""
    result = assistant.runs.get(run_id).log.result
    if not 1 <= number <= len(tables := tables_in(result.answer if result else "")):
        raise NotFoundError("The answer has no such table.")
    return download(export_table(tables[number - 1], format))


async def _frames(log: RunLog, seen: int) -> AsyncIterator[str]:
    """Only stored events have ids, so an id means the same while the run is live and afterwards."""
    position = stored = polls = 0
    while log.result is None or position < len(log.events):
        if position == len(log.events):
            await asyncio.sleep(POLL_SECONDS)
            if (polls := polls + 1) % KEEP_ALIVE_POLLS == 0:
                yield ": waiting\n\n"
            continue
        event = log.events[position]
        position += 1
        is_stored = not isinstance(event, TRANSIENT)
        if stored >= seen:
            label = f"id: {stored + 1}\n" if is_stored else ""
            yield f"{label}event: {event.type}\ndata: {event.model_dump_json()}\n\n"
        stored += is_stored
