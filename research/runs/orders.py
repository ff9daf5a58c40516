"""What a user can tell a run that is under way, from whichever replica they reach."""

from typing import Literal

from pydantic import BaseModel

from research.events import ApprovalDecision


class Order(BaseModel):
    run: str
    action: Literal["stop", "hurry", "decide"]
    request: str | None = None  # the id of what is decided, so that a late click can't approve a later request
    decision: ApprovalDecision | None = None
