"""Stands before the pages, the websocket, uploads, media, the API and MCP.

On loopback with no accounts, anyone at this computer may come in, but not another site's page in their browser.
Otherwise every request needs a session or an API key.
"""

import re
import secrets
import time
from urllib.parse import urlencode, urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from research.accounts.credentials import COOKIE
from research.accounts.users import OPERATOR, USER_HEADER, User
from research.api.errors import STATUSES
from research.errors import ServiceError
from research.installation import Installation

LOOPBACK = ("127.0.0.1", "localhost", "::1")
ROOT_API = ("/health", "/ask", "/research", "/chat", "/clear")
HEALTH = ("/api/health", "/health")
PUBLIC = re.compile(r"/(login(/oidc|/callback)?|logout|setup|share/[\w-]+)")
RECHECK_SECONDS = 5
POLICY_VIOLATION = 1008
# Another site must not frame the page, and lure a click on Approve.
SAFE_HEADERS = {"x-frame-options": "SAMEORIGIN", "x-content-type-options": "nosniff", "referrer-policy": "same-origin"}


def _is_for_programs(path: str) -> bool:
    return path.startswith("/api/") or path in (*ROOT_API, "/mcp")


class Gate:
    def __init__(self, app: ASGIApp, installation: Installation, exposed: bool) -> None:
        self._app = app
        self._installation = installation
        self._exposed = exposed
        self._folder_token = installation.folder.token().encode()
        public_url = installation.settings.research_public_url
        self._public_host = urlsplit(public_url).netloc.lower() if public_url else None
        self._cors_origins = {origin.rstrip("/") for origin in installation.settings.research_cors_origins}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] in HEALTH:
            return await self._app(scope, receive, send)
        scope["headers"] = [header for header in scope["headers"] if header[0] != USER_HEADER.encode()]
        request = HTTPConnection(scope)
        verdict = await run_in_threadpool(self._admit, request)
        if isinstance(verdict, Response):
            refusal = WebSocketClose(POLICY_VIOLATION) if scope["type"] == "websocket" else verdict
            return await refusal(scope, receive, send)
        scope["state"] = {**scope.get("state", {}), "user": verdict}
        if verdict and verdict is not OPERATOR:
            scope["headers"].append((USER_HEADER.encode(), verdict.id.encode()))
        if scope["type"] == "websocket":
            return await self._watch(request, verdict, receive, send)

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SAFE_HEADERS)
            await send(message)

        return await self._app(scope, receive, send_safely)

    def _admit(self, request: HTTPConnection) -> User | Response | None:
        """The user, or the refusal. None is a stranger on a public path."""
        try:
            return self._identify(request)
        except ServiceError as error:  # the database is down
            return _refusal(STATUSES[ServiceError], str(error))

    def _identify(self, request: HTTPConnection) -> User | Response | None:
        path, needs_login = request.scope["path"], self._exposed or self._installation.users.exist()
        if fault := self._from_elsewhere(request, needs_login):
            return _refusal(403, fault)
        if PUBLIC.fullmatch(path):
            return None
        if not needs_login:
            return OPERATOR
        if not (user := self._with_key(request) or self._with_session(request)):
            if "text/html" in request.headers.get("accept", "") and not _is_for_programs(path):
                return RedirectResponse(f"/login?{urlencode({'next': f'{path}?{request.url.query}'.rstrip('?')})}", 303)
            return _refusal(401, "Log in, or send an API key as a bearer token.", {"WWW-Authenticate": "Bearer"})
        # Streamlit's media has no owner, so files are served by the API instead.
        return _refusal(404, "There is no such file.") if path.startswith("/media/") else user

    def _from_elsewhere(self, request: HTTPConnection, needs_login: bool) -> str | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        name = host.rpartition("]")[0].lstrip("[") or host.partition(":")[0]
        any_host = needs_login and not self._public_host
        if not (any_host or name in LOOPBACK or host == self._public_host or self._is_folder_token(request)):
            return f"Use {self._public_host or 'localhost, or set RESEARCH_PUBLIC_URL'}."
        is_own = origin is None or origin.lower().partition("://")[2] in (host, self._public_host)
        return None if is_own or self._is_invited(request) else "Requests from another site are not allowed."

    def _is_invited(self, request: HTTPConnection) -> bool:
        return request.headers.get("origin") in self._cors_origins and _is_for_programs(request.scope["path"])

    def _is_folder_token(self, request: HTTPConnection) -> bool:
        return secrets.compare_digest(_bearer(request).encode(), self._folder_token)

    def _with_key(self, request: HTTPConnection) -> User | None:
        """A key doesn't open the pages, where it could do more than its scope allows."""
        path, key = request.scope["path"], _bearer(request)
        if not key or request.scope["type"] == "websocket" or ("upload_file" in path and not _is_for_programs(path)):
            return None
        return OPERATOR if self._is_folder_token(request) else self._installation.credentials.holder(key, "key")

    def _with_session(self, request: HTTPConnection) -> User | None:
        if self._is_invited(request):
            return None  # an invited site brings its own key
        cookie = request.cookies.get(COOKIE)
        return self._installation.credentials.holder(cookie, "session") if cookie else None

    async def _watch(self, request: HTTPConnection, user: User | None, receive: Receive, send: Send) -> None:
        """A page's socket outlives its login, so each click is checked again, and every few seconds what is sent."""
        checked, is_open = time.monotonic(), True

        async def still_admitted() -> bool:
            nonlocal checked, is_open
            checked = time.monotonic()
            now = await run_in_threadpool(self._admit, request)
            if is_open and not (isinstance(now, User) and user and (now.id, now.name) == (user.id, user.name)):
                is_open = False
                await send({"type": "websocket.close", "code": POLICY_VIOLATION})
            return is_open

        async def checked_receive() -> Message:
            message = await receive()
            if message["type"] == "websocket.receive" and not await still_admitted():
                return {"type": "websocket.disconnect", "code": POLICY_VIOLATION}
            return message

        async def checked_send(message: Message) -> None:
            if is_open and (time.monotonic() < checked + RECHECK_SECONDS or await still_admitted()):
                await send(message)

        await self._app(request.scope, checked_receive, checked_send)


def _bearer(request: HTTPConnection) -> str:
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else ""


def _refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail}, status, headers)
