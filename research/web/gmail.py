"""Gmail's REST API."""

import asyncio
import base64
from collections.abc import Iterator
from contextlib import contextmanager
from email.message import EmailMessage
from typing import Self
from urllib.parse import quote

import httpx
from pydantic import BaseModel

from research.errors import ServiceError
from research.settings import Settings
from research.web.gmail_grant import CONNECT, Grant
from research.web.gmail_message import Mail
from research.web.service import Service, StatusError, UnreachedError

ADVICE = {
    400: "It refused the request as written.",
    401: f"Try again. If that fails too: {CONNECT}",
    403: "Check that the Gmail API is enabled for the OAuth client's project, and that its quota is not spent.",
}


class UnknownOutcomeError(ServiceError):
    """The message may have been sent."""


class _Listed(BaseModel):
    id: str


class _Listing(BaseModel):
    messages: list[_Listed] = []


class Gmail:
    def __init__(self, url: str, service: Service, grant: Grant) -> None:
        self._url = url
        self._service = service
        self._grant = grant

    @classmethod
    async def signed_in(cls, settings: Settings, http: httpx.AsyncClient, scope: str) -> Self:
        grant = await asyncio.to_thread(Grant.stored, settings.research_data_dir)
        if not grant or scope not in grant.scopes:
            raise ServiceError(f"Gmail is not connected for that. {CONNECT}")
        headers = {"Authorization": f"Bearer {await asyncio.to_thread(grant.access_token)}"}
        url = f"{settings.gmail_base_url.rstrip('/')}/gmail/v1/users/me/messages"
        return cls(url, Service("Gmail", http, headers, ADVICE), grant)

    async def newest(self, query: str, count: int) -> list[Mail]:
        with self._minding_the_token():
            listing = await self._service.parsed(_Listing, "GET", self._url, params={"q": query, "maxResults": count})
            mails = await asyncio.gather(*(self._read(listed.id) for listed in listing.messages[:count]))
        return [mail for mail in mails if mail]

    async def send(self, message: EmailMessage) -> None:
        """One request, never repeated: Gmail has no way to tell a retry from a second message."""
        raw = base64.urlsafe_b64encode(message.as_bytes()).decode()
        try:
            with self._minding_the_token():
                await self._service.once("POST", f"{self._url}/send", json={"raw": raw})
        except ServiceError as error:
            if isinstance(error, UnreachedError) or (isinstance(error, StatusError) and error.status < 500):
                raise ServiceError(f"Nothing was sent. {error}") from None
            cause = f"Gmail answered with HTTP {error.status}." if isinstance(error, StatusError) else str(error)
            raise UnknownOutcomeError(cause) from None

    async def _read(self, message_id: str) -> Mail | None:
        try:
            url = f"{self._url}/{quote(message_id, safe='')}"
            return await self._service.parsed(Mail, "GET", url, params={"format": "full"})
        except StatusError as error:
            if error.status != 404:  # deleted since it was listed
                raise
            return None

    @contextmanager
    def _minding_the_token(self) -> Iterator[None]:
        try:
            yield
        except StatusError as error:
            if error.status == 401:
                self._grant.forget_access_token()
            raise
