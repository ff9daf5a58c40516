"""The agent's tools, one call at a time."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from research.api.dependencies import Asker
from research.events import ToolReply
from research.models.replies import ToolSpec

router = APIRouter(prefix="/tools", tags=["tools"])


class Use(BaseModel):
    arguments: dict[str, Any] = {}
    approved: str | None = Field(None, description="The id of the `approval` that the same call returned")


@router.get("")
def list_tools(assistant: Asker) -> list[ToolSpec]:
    return assistant.tools()


@router.post("/{name}")
def use_tool(name: str, use: Use, assistant: Asker) -> ToolReply:
    """A call that needs approval does nothing, and returns what it would do as `approval`."""
    return assistant.use_tool(name, use.arguments, use.approved)
