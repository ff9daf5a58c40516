"""Whose data a part works on, and how much they may store."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Select, func, select

from research.errors import BadInputError
from research.storage.tables import LOCAL_USER, conversations, sources, workspace_files


@dataclass(frozen=True)
class Owner:
    id: str = LOCAL_USER
    max_bytes: int | None = None

    def stored_bytes(self) -> Select[Any]:
        """Private sources and workspace files. Public pages serve everyone, so they count against nobody."""
        own_sources = select(func.coalesce(func.sum(sources.c.size), 0)).where(sources.c.owner == self.id)
        in_chats = select(func.coalesce(func.sum(workspace_files.c.size), 0)).join(conversations)
        own_files = in_chats.where(conversations.c.owner == self.id)
        return select(own_sources.scalar_subquery() + own_files.scalar_subquery())

    def require_room(self, connection: Connection) -> None:
        """Call it after a write, whose transaction the error then undoes."""
        if self.max_bytes and connection.execute(self.stored_bytes()).scalar_one() > self.max_bytes:
            raise BadInputError(
                f"That would pass your storage limit of {self.max_bytes / 10**6:g} MB. "
                "Delete sources or conversations that you no longer need."
            )
