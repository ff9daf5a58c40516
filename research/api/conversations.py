"""Conversations, and what is remembered of them."""

from pathlib import PurePosixPath

from fastapi import APIRouter, Response
from pydantic import BaseModel

from research.api.dependencies import Limit, Offset, Reader, Writer
from research.api.downloads import download
from research.errors import NotFoundError
from research.export.formats import Exported, Format
from research.questions import Tags
from research.results import PICTURES, Result
from research.runs.conversations import Conversation, Exchange

router = APIRouter(tags=["conversations"])


class ConversationChange(BaseModel):
    title: str | None = None
    pinned: bool | None = None
    tags: Tags | None = None


class WithTurns(Conversation):
    turns: list[Result]


@router.get("/conversations")
def find(assistant: Reader, q: str = "", limit: Limit = 100, offset: Offset = 0) -> list[Conversation]:
    """Pinned ones first, then the newest. `q` searches titles, tags, questions and answers."""
    return assistant.conversations.find(q, limit, offset)


@router.get("/conversations/{conversation}")
def read(conversation: str, assistant: Reader) -> WithTurns:
    turns = [result for run in assistant.runs.in_conversation(conversation) if (result := run.log.result)]
    return WithTurns(**dict(assistant.conversations.get(conversation)), turns=turns)


@router.patch("/conversations/{conversation}")
def change(conversation: str, change: ConversationChange, assistant: Writer) -> Conversation:
    return assistant.conversations.change(conversation, change.title, change.pinned, change.tags)


@router.delete("/conversations/{conversation}", status_code=204)
def delete(conversation: str, assistant: Writer) -> None:
    assistant.delete_conversation(conversation)


@router.get("/conversations/{conversation}/export", response_class=Response)
def export(conversation: str, assistant: Reader, format: Format = "md") -> Response:
    return download(assistant.export(conversation, format))


@router.get("/conversations/{conversation}/files")
def list_files(conversation: str, assistant: Reader) -> list[str]:
    """The files that tools wrote or downloaded."""
    return assistant.workspace(conversation).paths()


@router.get("/conversations/{conversation}/files/{path:path}", response_class=Response)
def read_file(conversation: str, path: str, assistant: Reader) -> Response:
    """A picture is shown. Anything else downloads, so that no script in it can run."""
    workspace = assistant.workspace(conversation)
    if path not in workspace.paths():
        raise NotFoundError("There is no such file.")
    picture = PICTURES.get(PurePosixPath(path).suffix.lower())
    file = Exported(workspace.read(path), picture or "application/octet-stream", PurePosixPath(path).name)
    return download(file, inline=bool(picture))


@router.get("/memory")
def remembered(assistant: Reader, limit: Limit = 100, offset: Offset = 0) -> list[Exchange]:
    """The exchanges that may be recalled in other conversations."""
    return assistant.memory.newest(limit, offset)


@router.delete("/memory", status_code=204)
def forget_all(assistant: Writer) -> None:
    assistant.memory.forget()


@router.delete("/memory/{run_id}", status_code=204)
def forget(run_id: str, assistant: Writer) -> None:
    assistant.memory.forget(run_id)
