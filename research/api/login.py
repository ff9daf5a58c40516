"""The pages that need no login: logging in and out, claiming the first account, and shared answers."""

import re
import secrets
from importlib.resources import files
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Template

from research.accounts.credentials import COOKIE
from research.accounts.shares import open_share
from research.accounts.users import User
from research.api.errors import status_and_headers
from research.errors import BadInputError, ForbiddenError, ResearchError
from research.export.formats import export
from research.installation import Installation

SETUP_SECRET = "setup_secret"
FORM = Template(files("research.api").joinpath("form.html").read_text(encoding="utf-8"), autoescape=True)
PRIVATE_PAGE = {"Cache-Control": "no-store", "X-Robots-Tag": "noindex"}
OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")
NO_ACCOUNT = (
    "There is no account yet. Open the set-up link that the server printed as it started, "
    "or run `research users add NAME`."
)

router = APIRouter()
Field = Annotated[str, Form()]


async def _installation(request: Request) -> Installation:
    return request.app.state.installation


Here = Annotated[Installation, Depends(_installation)]


def page(title: str, error: ResearchError | None = None, **fields: Any) -> HTMLResponse:
    status, headers = status_and_headers(error) if error else (200, {})
    html = FORM.render(title=title, problem=error and str(error), **fields)
    return HTMLResponse(html.encode(errors="replace"), status, headers | PRIVATE_PAGE)


def login_page(here: Installation, after: str, error: ResearchError | None = None, name: str = "") -> HTMLResponse:
    if not here.users.exist():
        return page("Log in", error, note=NO_ACCOUNT)
    single_sign_on = here.settings.research_oidc_issuer and f"/login/oidc?{urlencode({'next': after})}"
    return page("Log in", error, button="Log in", name=name, single_sign_on=single_sign_on)


def welcome(here: Installation, request: Request, user: User, after: str) -> Response:
    days, public_url = here.settings.research_session_days, here.settings.research_public_url or ""
    secret = here.credentials.issue(user, "session", request.headers.get("user-agent", ""), days=days)
    response = RedirectResponse(after if OWN_PATH.fullmatch(after) else "/", 303)
    is_local = request.url.hostname in ("localhost", "127.0.0.1")
    secure = request.headers.get("x-forwarded-proto", request.url.scheme) == "https" or (
        public_url.startswith("https") and not is_local
    )
    response.set_cookie(COOKIE, secret, int(days * 86_400), httponly=True, samesite="lax", secure=secure)
    return response


def _address(here: Installation, request: Request) -> str:
    """Behind a proxy, the last forwarded address is the one that the proxy itself saw."""
    forwarded = request.headers.get("x-forwarded-for", "") if here.settings.research_public_url else ""
    return forwarded.rpartition(",")[2].strip()[:60] or (request.client.host if request.client else "")


@router.get("/login")
def show_login(here: Here, next: str = "/") -> Response:
    return login_page(here, next)


@router.post("/login")
def log_in(here: Here, request: Request, name: Field = "", password: Field = "", next: str = "/") -> Response:
    try:
        return welcome(here, request, here.users.with_password(name, password, _address(here, request)), next)
    except ResearchError as error:
        return login_page(here, next, error, name)


@router.post("/logout")
def log_out(here: Here, request: Request) -> Response:
    here.credentials.end(request.cookies.get(COOKIE, ""))
    response = RedirectResponse("/login", 303)
    response.delete_cookie(COOKIE)
    return response


def _require_setup_link(here: Installation, token: str) -> None:
    if here.users.exist():
        raise ForbiddenError("The first account exists already. Log in.")
    if not secrets.compare_digest(token.encode(errors="replace"), here.users.secret(SETUP_SECRET).encode()):
        raise ForbiddenError("That is not the link that the server printed as it started.")


def _setup_page(error: ResearchError | None = None, name: str = "") -> Response:
    note = "It is an administrator, and owns whatever is stored already."
    return page("Create the first account", error, note=note, button="Create the account", name=name, is_new=True)


@router.get("/setup")
def show_setup(here: Here, token: str = "") -> Response:
    _require_setup_link(here, token)
    return _setup_page()


@router.post("/setup")
def set_up(
    here: Here, request: Request, token: str = "", name: Field = "", password: Field = "", again: Field = ""
) -> Response:
    _require_setup_link(here, token)
    try:
        if password != again:
            raise BadInputError("The two passwords differ.")
        return welcome(here, request, here.users.add(name, password, only_first=True), "/")
    except BadInputError as error:
        return _setup_page(error, name)


@router.get("/share/{token}")
def shared_answer(here: Here, token: str) -> Response:
    result = open_share(here.database, here.runner.store, token)
    return HTMLResponse(export([result], "html").data, headers=PRIVATE_PAGE)
