"""Calls a service at an address from the settings. Its failures are named, and never hold an address or a key."""

import asyncio
import itertools
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError

from research.errors import ServiceError
from research.web.fetcher import MAX_BYTES
from research.web.retries import PASSING_STATUSES, pause_after

Shape = TypeVar("Shape", bound=BaseModel)


class UnreachedError(ServiceError):
    """The request never left."""


class BrokenOffError(ServiceError):
    """The service may have acted on the request."""


class StatusError(ServiceError):
    def __init__(self, message: str, response: httpx.Response, body: bytes) -> None:
        super().__init__(message)
        self.status = response.status_code
        self.retry_after = response.headers.get("Retry-After")
        self.body = body


@dataclass(frozen=True)
class Service:
    name: str
    http: httpx.AsyncClient
    headers: Mapping[str, str] = field(default_factory=dict)
    advice: Mapping[int, str] = field(default_factory=dict)  # by HTTP status
    follows_redirects: bool = False  # never with a key, which would go along
    turn: Callable[[], AbstractAsyncContextManager[None]] = nullcontext  # held for each request

    async def parsed(self, shape: type[Shape], method: str, url: str, **request: Any) -> Shape:
        try:
            return shape.model_validate_json(await self.retried(method, url, **request))
        except ValidationError:
            raise self.unreadable() from None

    async def retried(self, method: str, url: str, **request: Any) -> bytes:
        """Only for a request that does no harm if it arrives twice."""
        attempts = itertools.count()
        while True:
            try:
                return await self.once(method, url, **request)
            except StatusError as error:
                pause = pause_after(next(attempts), error.retry_after)
                if pause is None or error.status not in PASSING_STATUSES:
                    raise
            except BrokenOffError:
                if (pause := pause_after(next(attempts))) is None:
                    raise
            await asyncio.sleep(pause)

    async def once(self, method: str, url: str, **request: Any) -> bytes:
        options: dict[str, Any] = {"headers": self.headers, "follow_redirects": self.follows_redirects}
        body = bytearray()
        try:
            async with self.turn(), self.http.stream(method, url, **options, **request) as response:
                async for piece in response.aiter_bytes():
                    body += piece
                    if len(body) > MAX_BYTES:
                        raise ServiceError(f"{self.name} sent more than the limit of {MAX_BYTES // 10**6} MB.")
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError):
            raise UnreachedError(f"{self.name} could not be reached. Check the network connection.") from None
        except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeEncodeError):
            raise UnreachedError(f"No request to {self.name} could be made. Check its settings.") from None
        except httpx.TimeoutException:
            raise ServiceError(f"{self.name} did not reply in time.") from None
        except httpx.HTTPError as error:
            raise BrokenOffError(f"The connection to {self.name} broke ({type(error).__name__}).") from None
        if not response.is_success:
            status = response.status_code
            advice = self.advice.get(status, "Try again later." if status in PASSING_STATUSES else "")
            raise StatusError(f"{self.name} answered with HTTP {status}. {advice}".strip(), response, bytes(body))
        return bytes(body)

    def unreadable(self) -> ServiceError:
        return ServiceError(f"{self.name} sent a reply that could not be read.")
