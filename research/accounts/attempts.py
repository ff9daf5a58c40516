"""Sliding-window rate limits. They are kept in SQL, so they hold across restarts and replicas."""

import math
from collections.abc import Mapping
from datetime import timedelta

from sqlalchemy import delete, func, insert, select

from research.errors import LimitError
from research.storage.database import Database
from research.storage.tables import attempts, now


def count_attempt(database: Database, limits: Mapping[str, int], window: timedelta, refusal: str) -> None:
    """Count one under each key, unless one of them has reached its limit. `refusal` may hold {seconds}."""
    with database.writing() as connection:
        connection.execute(delete(attempts).where(attempts.c.expires_at <= now()))
        for key, limit in limits.items():
            recent = select(func.count(), func.min(attempts.c.expires_at)).where(attempts.c.key == key)
            count, first_expiry = connection.execute(recent).one()
            if count >= limit:
                seconds = max(1, math.ceil((first_expiry - now()).total_seconds()))
                raise LimitError(refusal.format(seconds=seconds), seconds)
        connection.execute(insert(attempts), [{"key": key, "expires_at": now() + window} for key in limits])


def forgive(database: Database, key: str) -> None:
    database.write(delete(attempts).where(attempts.c.key == key))
