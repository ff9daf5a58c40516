"""A message as Gmail's API gives it, read as text."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from html import unescape
from urllib.parse import quote

from pydantic import BaseModel, Field

from research.errors import BadInputError
from research.web.characters import clean, decode, one_line
from research.web.extract import extract_page

CHARSET = re.compile(r'charset="?([\w-]+)', re.IGNORECASE)
LONG_ADDRESS = re.compile(r"https?://\S{150,}")  # tracking links, which would fill a passage


class _Header(BaseModel):
    name: str
    value: str = ""


class _Body(BaseModel):
    data: str = ""


class Part(BaseModel):
    media_type: str = Field("", alias="mimeType")
    filename: str = ""
    headers: list[_Header] = []
    body: _Body = _Body()
    parts: list["Part"] = []

    def header(self, name: str) -> str:
        return next((one_line(header.value) for header in self.headers if header.name.lower() == name), "")

    def walk(self) -> Iterator["Part"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def text(self) -> str:
        """Of alternatives, the first that has any, which by convention is the plain one."""
        if self.filename:
            return ""
        if self.parts:
            texts = filter(None, (part.text() for part in self.parts))
            return next(texts, "") if self.media_type == "multipart/alternative" else "\n\n".join(texts)
        if self.media_type in ("text/plain", "text/html"):
            with suppress(ValueError, BadInputError):  # damaged, or only pictures
                charset = CHARSET.search(self.header("content-type"))
                text = decode(base64.urlsafe_b64decode(self.body.data + "=="), charset[1] if charset else None)
                return (clean(text) if self.media_type == "text/plain" else extract_page(text, None).text).strip()
        return ""


class Mail(BaseModel):
    id: str
    snippet: str = ""
    milliseconds: int = Field(0, alias="internalDate")
    payload: Part

    @property
    def url(self) -> str:
        return f"https://mail.google.com/mail/#all/{quote(self.id, safe='')}"

    @property
    def subject(self) -> str:
        return self.payload.header("subject")[:300] or "(no subject)"

    @property
    def sender(self) -> str:
        return self.payload.header("from")[:200] or "an unknown sender"

    @property
    def received_at(self) -> datetime:
        return datetime.fromtimestamp(self.milliseconds / 1000, UTC).astimezone()

    @property
    def attachments(self) -> list[str]:
        return [one_line(part.filename)[:100] for part in self.payload.walk() if part.filename]

    def text(self) -> str:
        return LONG_ADDRESS.sub("(link)", self.payload.text() or clean(unescape(self.snippet)))
