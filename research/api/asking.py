"""The routes that ask and wait. Nobody can be asked back here, so a call that needs approval is refused."""

import asyncio
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from research.accounts.credentials import COOKIE
from research.api.dependencies import Asker, Writer
from research.assistant import Assistant
from research.errors import ForbiddenError, ResearchError, ServiceError
from research.questions import ClaimAndPassage, Id, Question, QuestionText, Web
from research.results import CitedSource, Mode, Result, Status, Verdict
from research.runs.log import POLL_SECONDS

router = APIRouter(tags=["asking"])


class Said(BaseModel):
    response: str
    status: Status
    notices: list[str]
    sources: list[CitedSource]


class Message(BaseModel):
    message: QuestionText
    conversation: Id | None = Field(None, description="An earlier result's, or a new name of your own")
    mode: Mode = "auto"
    web: Web = None
    model: str | None = Field(None, max_length=200)


class Clearing(BaseModel):
    conversation: Id


class Cleared(BaseModel):
    status: str = "cleared"


class Checked(BaseModel):
    verdict: Verdict
    quote: str


async def _answered(assistant: Assistant, question: Question) -> Result:
    run = await run_in_threadpool(assistant.start, question, attended=False)
    while (result := run.log.result) is None:  # noqa: ASYNC110 - the log is written on another loop
        await asyncio.sleep(POLL_SECONDS)
    return result


async def _not_from_another_site(request: Request) -> None:
    """An image or a link on any page can make a browser send a GET, with no Origin for the gate to refuse."""
    headers = request.headers
    if "origin" in headers:
        return
    referred = urlsplit(headers.get("referer", "")).netloc not in ("", headers.get("host"))
    # Over plain HTTP to another machine, browsers don't say where a request comes from.
    site = headers.get("sec-fetch-site", "unknown" if COOKIE in request.cookies else "none")
    if referred or site not in ("none", "same-origin"):
        raise ForbiddenError("Another site may have triggered this request, so it was refused.")


@router.post("/research")
async def research(question: Question, assistant: Asker) -> Result:
    """Ask, and wait for the answer. A run that fails is a result too, with the status `failed`."""
    return await _answered(assistant, question)


@router.get("/ask", dependencies=[Depends(_not_from_another_site)])
async def ask(q: Annotated[str, Field(min_length=1)], assistant: Asker) -> Said:
    result = await _answered(assistant, Question.of(q))
    if not result.answer:
        raise ServiceError(result.error or "The run was stopped.")
    return Said(response=result.answer, status=result.status, notices=result.notices, sources=result.sources)


@router.post("/chat")
async def chat(said: Message, assistant: Asker) -> Result:
    """Ask within a conversation. Without one, it starts one."""
    conversation = said.conversation and assistant.conversations.id_for(said.conversation)
    question = Question.of(said.message, **said.model_dump(exclude={"message"}) | {"conversation": conversation})
    is_new = (
        await run_in_threadpool(assistant.conversations.open, conversation, said.message) if conversation else False
    )
    try:
        return await _answered(assistant, question)
    except ResearchError:
        if conversation and is_new:
            await run_in_threadpool(assistant.conversations.drop_if_empty, conversation)
        raise


@router.post("/clear")
def clear(clearing: Clearing, assistant: Writer) -> Cleared:
    """Forget a conversation. What it read stays in the knowledge base."""
    assistant.delete_conversation(assistant.conversations.id_for(clearing.conversation))
    return Cleared()


@router.post("/check")
def check(body: ClaimAndPassage, assistant: Asker) -> Checked:
    """The check that each sentence of an answer gets."""
    verdict, quote = assistant.check(body.claim, body.passage)
    return Checked(verdict=verdict, quote=quote)
