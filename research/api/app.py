"""The API, and the parts with which `st.App` serves it beside the pages."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from anyio.to_thread import current_default_thread_limiter
from fastapi import FastAPI, Request, Response, Security
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from starlette.middleware import Middleware
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.sessions import SessionMiddleware
from starlette.routing import BaseRoute, Mount, Route

from research.api import account, asking, conversations, knowledge, login, runs, tools
from research.api.errors import FAILURES, explain_errors
from research.api.gate import LOOPBACK, ROOT_API, Gate
from research.api.mcp import McpEndpoint
from research.errors import ForbiddenError, ResearchError
from research.installation import Installation
from research.knowledge.readers import MAX_FILE_BYTES

FORM_OVERHEAD_BYTES = 2**20
MAX_LOGIN_BYTES = 2**14
SIGN_ON_SECONDS = 600
FIRST_PAGE_SECONDS = 1.5
REQUEST_THREADS = 512  # more than the queues hold, since a waiting MCP or tool call keeps one
EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}
LOGIN_PATHS = ("/login", "/login/oidc", "/login/callback", "/logout", "/setup", "/share/{token}")
# The gate does the checking. This tells the OpenAPI page to offer a key.
KEY = HTTPBearer(auto_error=False, description="Needed once the server has accounts")


class Health(BaseModel):
    status: str = "ok"
    ready: bool


def create_api(installation: Installation) -> FastAPI:
    api = FastAPI(title="Research Assistant", redoc_url=None)
    api.state.installation = installation
    api.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_FILE_BYTES + FORM_OVERHEAD_BYTES)
    for part in (asking, runs, knowledge, conversations, tools, account):
        api.include_router(part.router, dependencies=[Security(KEY)], responses=FAILURES)
    explain_errors(api)

    @api.get("/health")
    async def health() -> Health:
        """`ready` is false while models load. A question asked before then waits for them."""
        return Health(ready=installation.ready)

    return api


def create_login(installation: Installation) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.installation = installation
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_LOGIN_BYTES)
    app.include_router(login.router)
    if installation.settings.research_oidc_issuer:
        from research.api import single_sign_on

        app.include_router(single_sign_on.routes(installation))
        secret = installation.users.secret("sign_on_secret")
        app.add_middleware(SessionMiddleware, secret, "research_sign_on", SIGN_ON_SECONDS, "/login")

    @app.exception_handler(ResearchError)
    async def failed(_: Request, error: ResearchError) -> Response:
        return login.page("That didn't work", error)

    return app


class Server:
    def __init__(self, installation: Installation, address: str | None, port: int) -> None:
        self._installation = installation
        settings = installation.settings
        address = address or "0.0.0.0"  # Streamlit's meaning of no address
        host = EVERY_ADDRESS.get(address, address)
        self._url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        self._exposed = address not in LOOPBACK or bool(settings.research_public_url)
        if settings.research_admin_password and not installation.users.exist():
            with suppress(ForbiddenError):  # another replica was first
                installation.users.add("admin", settings.research_admin_password.get_secret_value(), only_first=True)

        api, logins = create_api(installation), create_login(installation)
        self._mcp = McpEndpoint(installation)
        self.routes: list[BaseRoute] = [
            Route("/mcp", self._mcp),
            Mount("/api", api),
            *(Route(path, api) for path in ROOT_API),
            *(Route(path, logins) for path in LOGIN_PATHS),
        ]
        self.middleware = [Middleware(Gate, installation, self._exposed)]
        if origins := [origin.rstrip("/") for origin in settings.research_cors_origins]:
            shown = ["Retry-After", "Content-Disposition"]
            self.middleware.insert(0, Middleware(CORSMiddleware, origins, ["*"], ["*"], expose_headers=shown))

    @asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[None]:
        installation = self._installation
        link = (installation.settings.research_public_url or self._url).rstrip("/")
        print(f"\n  Research Assistant is at {link}\n", flush=True)
        if self._exposed:
            installation.logs.echo()
        if self._exposed and not installation.users.exist():
            token = installation.users.secret(login.SETUP_SECRET)
            print(f"  Create the first account at {link}/setup?token={token}\n", flush=True)
        current_default_thread_limiter().total_tokens = REQUEST_THREADS
        installation.warm_up(FIRST_PAGE_SECONDS)
        try:
            with installation.folder.served_at(self._url):
                yield
        finally:
            self._mcp.close()
            await asyncio.to_thread(installation.close)
