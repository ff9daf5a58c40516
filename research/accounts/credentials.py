"""Sessions and API keys. Only their digests are stored; they are too random for a slow hash to add anything."""

import hashlib
import secrets
import uuid
from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import delete, insert, or_, select

from research.accounts.users import Scope, User, user_from
from research.errors import NotFoundError
from research.storage.database import Database
from research.storage.tables import credentials, now, users
from research.web.characters import one_line

Kind = Literal["session", "key"]
PREFIXES = {"session": "ras_", "key": "rak_"}
MAX_LABEL_CHARS = 120
COOKIE = "research_session"


class Credential(BaseModel):
    id: str
    kind: Kind
    scope: Scope
    label: str
    created_at: datetime
    expires_at: datetime | None


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Credentials:
    def __init__(self, database: Database) -> None:
        self._database = database

    def issue(self, user: User, kind: Kind, label: str, scope: Scope = "write", days: float | None = None) -> str:
        """Return the secret, which can't be shown again."""
        secret = PREFIXES[kind] + secrets.token_urlsafe(32)
        row = {"id": uuid.uuid4().hex, "user_id": user.id, "digest": _digest(secret), "kind": kind, "scope": scope}
        life = {"created_at": now(), "expires_at": now() + timedelta(days) if days else None}
        with self._database.writing() as connection:
            connection.execute(delete(credentials).where(credentials.c.expires_at < now()))
            connection.execute(insert(credentials).values(**row, **life, label=one_line(label)[:MAX_LABEL_CHARS]))
        return secret

    def holder(self, secret: str, kind: Kind) -> User | None:
        valid = or_(credentials.c.expires_at.is_(None), credentials.c.expires_at > now()) & ~users.c.is_disabled
        query = select(users, credentials.c.scope).join(credentials).filter_by(digest=_digest(secret), kind=kind)
        return next((user_from(row, row.scope) for row in self._database.rows(query.where(valid))), None)

    def id_of(self, secret: str) -> str | None:
        return self._database.value(select(credentials.c.id).filter_by(digest=_digest(secret)))

    def of(self, user: User, kind: Kind) -> list[Credential]:
        own = select(credentials).filter_by(user_id=user.id, kind=kind).order_by(credentials.c.created_at.desc())
        found = (Credential(**row._asdict()) for row in self._database.rows(own))
        return [credential for credential in found if not credential.expires_at or credential.expires_at > now()]

    def revoke(self, user: User, credential_id: str) -> None:
        if not self._database.write(delete(credentials).filter_by(user_id=user.id, id=credential_id)):
            raise NotFoundError("There is no such key or session.")

    def end(self, secret: str) -> None:
        self._database.write(delete(credentials).filter_by(digest=_digest(secret)))
