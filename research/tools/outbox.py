"""Remembers a day's attempts to send, across runs and restarts. It holds digests, and no address or text."""

import hashlib
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from research.storage.tables import now
from research.tools.letters import Letter
from research.web.gmail_grant import write_privately

FILE = "gmail-outbox.json"
REMEMBERED_FOR = timedelta(days=1)


class Attempt(BaseModel, frozen=True):
    at: datetime
    recipients: frozenset[str]
    content: str
    confirmed: bool = False

    @classmethod
    def of(cls, letter: Letter) -> "Attempt":
        recipients = frozenset(_digest(address.lower()) for address in letter.to)
        return cls(at=now(), recipients=recipients, content=_digest(f"{letter.subject}\n{letter.body}"))


ATTEMPTS = TypeAdapter(list[Attempt])


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class Outbox:
    """Its methods never yield to the event loop, so no other run comes between a look and a record."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / FILE

    def like(self, attempt: Attempt) -> list[Attempt]:
        """The earlier ones that share a recipient, since a model seldom repeats itself word for word."""
        return [earlier for earlier in self._all() if earlier.recipients & attempt.recipients]

    def begin(self, attempt: Attempt) -> None:
        self._save([*self._all(), attempt])

    def end(self, attempt: Attempt, sent: bool) -> None:
        others = [other for other in self._all() if other != attempt]
        self._save([*others, attempt.model_copy(update={"confirmed": True})] if sent else others)

    def _all(self) -> list[Attempt]:
        try:
            attempts = ATTEMPTS.validate_json(self._file.read_bytes())
        except (FileNotFoundError, ValidationError):
            return []
        return [attempt for attempt in attempts if attempt.at > now() - REMEMBERED_FOR]

    def _save(self, attempts: list[Attempt]) -> None:
        write_privately(self._file, ATTEMPTS.dump_json(attempts))
