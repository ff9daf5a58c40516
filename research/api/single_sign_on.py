"""OpenID Connect's code flow, with PKCE and a nonce, through Authlib."""

import logging

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from fastapi import APIRouter, Request, Response
from joserfc.errors import JoseError
from starlette.concurrency import run_in_threadpool

from research.api.login import login_page, welcome
from research.errors import BadInputError, ForbiddenError, ResearchError
from research.installation import Installation

FAILED = "Single sign-on failed. Try again, or ask an administrator to look at the log."
FAULTS = (AuthlibBaseError, JoseError, httpx2.HTTPError, KeyError, ValueError)
log = logging.getLogger(__name__)


def may_join(email: str, allowed: list[str]) -> bool:
    """With an issuer such as Google anyone can sign in, so only listed addresses and domains get an account."""
    domain = email.lower().rpartition("@")[2]
    return bool({"*", email.lower(), domain, f"@{domain}"} & set(allowed))


def routes(here: Installation) -> APIRouter:
    settings, router = here.settings, APIRouter()
    if not settings.research_oidc_client_id:
        raise BadInputError("RESEARCH_OIDC_ISSUER is set, so RESEARCH_OIDC_CLIENT_ID is needed too.")
    provider = OAuth().register(
        "provider",
        client_id=settings.research_oidc_client_id,
        client_secret=settings.research_oidc_client_secret and settings.research_oidc_client_secret.get_secret_value(),
        server_metadata_url=f"{str(settings.research_oidc_issuer).rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid email", "code_challenge_method": "S256"},
    )

    async def refused(error: Exception) -> Response:
        log.warning("Single sign-on failed: %r", error)
        shown = error if isinstance(error, ResearchError) else ForbiddenError(FAILED)
        return await run_in_threadpool(login_page, here, "/", shown)

    @router.get("/login/oidc")
    async def leave(request: Request, next: str = "/") -> Response:
        request.session.clear()
        request.session["next"] = next[:500]
        back = f"{(settings.research_public_url or str(request.base_url)).rstrip('/')}/login/callback"
        try:
            return await provider.authorize_redirect(request, back)
        except FAULTS as error:
            return await refused(error)

    @router.get("/login/callback")
    async def come_back(request: Request) -> Response:
        try:
            token = await provider.authorize_access_token(request)
            claims = token["userinfo"]  # from the ID token, which Authlib has verified
            about = claims if "email" in claims else await provider.userinfo(token=token)
            is_verified = about["sub"] == claims["sub"] and about.get("email_verified") in (True, "true")
            email = about.get("email") if is_verified else None
            joins = may_join(email or "", settings.research_oidc_allow)
            user = await run_in_threadpool(here.users.with_oidc, f"{claims['iss']} {claims['sub']}", email, joins)
        except (ResearchError, *FAULTS) as error:
            return await refused(error)
        return await run_in_threadpool(welcome, here, request, user, request.session.pop("next", "/"))

    return router
