"""The user's usage and share links, and for an administrator the server's settings."""

from typing import Annotated

from fastapi import APIRouter, Body, Query
from pydantic import BaseModel, Field

from research.accounts.quotas import Allowance
from research.accounts.shares import Share
from research.api.dependencies import Reader, Writer
from research.runs.ledger import Spent
from research.settings import SearchName

router = APIRouter(tags=["account"])


class Used(BaseModel):
    days: list[Spent]
    limits: list[Allowance]


class Models(BaseModel):
    default: str
    offered: list[str]


class InUse(BaseModel):
    models: list[str] = Field(description="The model in use, and then its fallbacks")
    searches: list[SearchName]


@router.get("/usage")
def usage(assistant: Reader, days: Annotated[int, Query(ge=1, le=3660)] = 30, everyone: bool = False) -> Used:
    """By day and model. Only an administrator may ask for everyone's."""
    return Used(days=assistant.spent(days, everyone), limits=assistant.quotas.allowances())


@router.get("/models")
def models(assistant: Reader) -> Models:
    """What a question's `model` may be."""
    return Models(default=assistant.models.default.name, offered=list(assistant.models.offered))


@router.put("/settings")
def change_settings(changes: Annotated[dict[str, str | None], Body()], assistant: Writer) -> InUse:
    """Save models, keys and addresses, by their settings' names. Null removes one. A key can never be read back."""
    assistant.require_admin()
    assistant.installation.change_settings(changes)
    settings = assistant.installation.settings
    return InUse(models=settings.chat_models, searches=settings.searches)


@router.get("/shares")
def shares(assistant: Reader) -> list[Share]:
    return assistant.shares.all()


@router.post("/runs/{run_id}/share")
def share(run_id: str, assistant: Writer) -> Share:
    """Anyone with the link can then read this answer and the passages that it cites."""
    return assistant.shares.create(run_id)


@router.delete("/runs/{run_id}/share", status_code=204)
def withdraw(run_id: str, assistant: Writer) -> None:
    assistant.shares.revoke(run_id)
