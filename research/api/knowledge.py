"""The knowledge base."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from typing import Annotated, Self

from fastapi import APIRouter, Form, Query, Response, UploadFile
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, model_validator

from research.api.dependencies import Reader, Writer
from research.api.downloads import download
from research.errors import NotFoundError, ResearchError
from research.events import PageRead, Progress, Report
from research.export.formats import Exported
from research.knowledge.scope import Scope
from research.questions import MAX_PASSAGES, PASSAGES, Filters, Tags
from research.results import AddedFile, Passage, Source, SourceWithText

router = APIRouter(prefix="/knowledge", tags=["knowledge"])


class NewSource(BaseModel):
    title: str = ""
    text: str | None = None
    url: str | None = None
    tags: Tags = ()

    @model_validator(mode="after")
    def _text_or_url(self) -> Self:
        if (self.text is None) == (self.url is None):
            raise ValueError("Give either text or url")
        return self


class Change(BaseModel):
    title: str | None = Field(None, pattern=r"\S")
    tags: Tags | None = None
    text: str | None = Field(None, description="Only a note's text can be changed")


class Collect(Filters, frozen=True):
    query: str


class Search(Filters, frozen=True):
    q: str
    k: int = Field(PASSAGES, ge=1, le=MAX_PASSAGES)


class Page(Filters, frozen=True):
    limit: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=10**9)


class Listing(BaseModel):
    sources: list[Source]
    total: int


class Found(BaseModel):
    passages: list[Passage]


@router.get("")
def list_sources(page: Annotated[Page, Query()], assistant: Reader) -> Listing:
    """Newest first."""
    sources, scope = assistant.sources, Scope(page.filters)
    return Listing(sources=sources.newest(page.limit, page.offset, scope), total=sources.count(scope))


@router.post("")
def add(new: NewSource, assistant: Writer) -> Source:
    """Store a text, or read and store a page. It can be searched once this returns."""
    if new.url is None:
        return assistant.add_text(new.title, new.text or "", new.tags)
    source_id, writer = assistant.add_url(new.url).id, assistant.knowledge.writer
    if new.title.strip():
        writer.rename(source_id, new.title)
    writer.retag([source_id], add=new.tags)
    return assistant.sources.get(source_id)


@router.post("/files")
def add_file(
    file: UploadFile,
    assistant: Writer,
    path: Annotated[
        str | None, Form(description="Its path on your side. A later file at that path replaces it")
    ] = None,
    wait: Annotated[bool, Form(description="False returns once it is stored, and indexes it behind")] = True,
) -> AddedFile:
    return assistant.add_file(file.filename or "upload", file.file.read(), path, wait)


@router.post("/index", response_class=StreamingResponse)
def index(assistant: Writer, afresh: bool = False) -> StreamingResponse:
    """Finish indexing, or with `afresh` rebuild the whole index. Streams JSON lines: progress, or an error."""
    if afresh:
        assistant.require_admin()
    return StreamingResponse(
        _progress(assistant.reindex if afresh else assistant.finish_indexing), media_type="application/x-ndjson"
    )


@router.post("/collect")
def collect(body: Collect, assistant: Writer) -> list[PageRead]:
    """Search the web, and store the pages that it finds."""
    return assistant.collect(body.query, body.filters)


@router.get("/search")
def search(search: Annotated[Search, Query()], assistant: Reader) -> Found:
    """The passages that the agent would get, best first. An unrelated query gets none."""
    return Found(passages=assistant.search(search.q, search.k, search.filters))


@router.get("/{source_id}")
def read(source_id: str, assistant: Reader) -> SourceWithText:
    return assistant.sources.with_text(source_id)


@router.get("/{source_id}/file", response_class=Response)
def original(source_id: str, assistant: Reader) -> Response:
    """The file as it was added. A PDF opens in the browser; anything else downloads, so no script in it can run."""
    if (data := assistant.sources.original(source_id)) is None:
        raise NotFoundError("This source is not a file.")
    is_pdf = data[:1024].lstrip().startswith(b"%PDF-")
    kind = "application/pdf" if is_pdf else "application/octet-stream"
    return download(Exported(data, kind, assistant.sources.filename(source_id)), inline=is_pdf)


@router.patch("/{source_id}")
def change(source_id: str, change: Change, assistant: Writer) -> Source:
    source = assistant.sources.get(source_id)
    if change.text is not None:
        assistant.add_text(change.title or source.title, change.text, replaces=source_id)
    elif change.title is not None:
        assistant.knowledge.writer.rename(source_id, change.title)
    if change.tags is not None:
        assistant.knowledge.writer.set_tags(source_id, change.tags)
    return assistant.sources.get(source_id)


@router.post("/{source_id}/refresh")
def refresh(source_id: str, assistant: Writer) -> Source:
    """Read a web page again. Its passages are replaced; answers keep the text that they cited."""
    return assistant.refresh(source_id)


@router.delete("/{source_id}", status_code=204)
def delete(source_id: str, assistant: Writer) -> None:
    assistant.knowledge.delete([source_id])


async def _progress(work: Callable[[Report], None]) -> AsyncIterator[str]:
    reports: list[Progress] = []
    job = asyncio.ensure_future(asyncio.to_thread(work, reports.append))
    while not job.done():
        await asyncio.wait([job], timeout=0.5)
        if reports:
            yield f"{reports[-1].model_dump_json()}\n"
    try:
        job.result()
    except ResearchError as error:  # the status has been sent already
        yield f"{json.dumps({'detail': str(error)})}\n"
