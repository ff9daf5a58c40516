"""What routes ask for: the assistant of the user whom the gate let in, if their key's scope is wide enough."""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import Depends, Query, Request

from research.accounts.users import Scope
from research.assistant import Assistant
from research.errors import ForbiddenError


def _with_scope(scope: Scope) -> Callable[[Request], Coroutine[Any, Any, Assistant]]:
    async def assistant(request: Request) -> Assistant:
        if not request.state.user.may(scope):
            raise ForbiddenError(f"That needs a key with the scope {scope}.")
        return Assistant(request.app.state.installation, request.state.user)

    return assistant


Reader = Annotated[Assistant, Depends(_with_scope("read"))]
Asker = Annotated[Assistant, Depends(_with_scope("ask"))]
Writer = Annotated[Assistant, Depends(_with_scope("write"))]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
