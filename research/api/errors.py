"""Every failure leaves the API as `{"detail": "a sentence"}`."""

import math
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from research.errors import BadInputError, ForbiddenError, LimitError, NotFoundError, ResearchError, ServiceError
from research.questions import explain

# A failed service is 424, since proxies and clients take a 5xx for this server's own fault, and retry it.
STATUSES = {BadInputError: 422, NotFoundError: 404, ForbiddenError: 403, LimitError: 429, ServiceError: 424}


class Failure(BaseModel):
    detail: str


FAILURES: dict[int | str, dict[str, Any]] = {
    status: {"model": Failure, "description": meaning}
    for status, meaning in {
        400: "The body can't be read",
        401: "No valid session or key",
        403: "Not allowed for this user, key or site",
        404: "No such thing, or not yours",
        422: "Bad input",
        424: "A model, a search provider or a site failed",
        429: "The server is full, or a limit is reached. See Retry-After",
    }.items()
}


def status_and_headers(error: ResearchError) -> tuple[int, dict[str, str]]:
    status = next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 422)
    return status, {"Retry-After": str(math.ceil(error.retry_after))} if isinstance(error, LimitError) else {}


def explain_errors(api: FastAPI) -> None:
    @api.exception_handler(ResearchError)
    async def failed(_: Request, error: ResearchError) -> JSONResponse:
        return _detail(str(error), *status_and_headers(error))

    @api.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return _detail(explain(error.errors()), 422, {})


def _detail(text: str, status: int, headers: dict[str, str]) -> JSONResponse:
    return JSONResponse({"detail": text.encode(errors="replace").decode()}, status, headers)
