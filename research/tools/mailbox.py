"""Who may use the connected mailbox: it is the operator's own."""

from research.errors import ForbiddenError
from research.tools.context import ToolContext
from research.web.gmail import Gmail
from research.web.gmail_grant import READ, SEND, Grant


def may_read_mail(run: ToolContext) -> bool:
    return _is_granted(run, READ)


def may_send_mail(run: ToolContext) -> bool:
    return _is_granted(run, SEND)


async def mailbox(run: ToolContext, scope: str) -> Gmail:
    if not run.services.is_operator:
        raise ForbiddenError("Only an administrator may use the connected mailbox.")
    return await Gmail.signed_in(run.settings, run.services.http, scope)


def _is_granted(run: ToolContext, scope: str) -> bool:
    grant = Grant.stored(run.settings.research_data_dir) if run.services.is_operator else None
    return grant is not None and scope in grant.scopes
