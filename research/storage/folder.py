"""The data folder. One process holds it, since two would corrupt Chroma; others go through that one's server."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from filelock import FileLock, Timeout

from research.errors import BadInputError, ServiceError
from research.settings import Settings


class FolderBusyError(ServiceError):
    pass


class DataFolder:
    def __init__(self, settings: Settings) -> None:
        self.path = path = settings.research_data_dir
        self.database_url = url.get_secret_value() if (url := settings.research_database_url) else None
        self.is_replica = bool(self.database_url and settings.research_chroma_url)  # the data is elsewhere
        self.database = path / "research.sqlite3"
        self.database_place = self.database_url or self.database  # whichever is in use
        self.index = path / "chroma"
        self._address = path / "server-address"
        self._lock = FileLock(path / "lock", thread_local=False)
        try:
            path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.database.touch(mode=0o600)
        except OSError as error:
            raise ServiceError(f"Can't write to {path}: {error.strerror}. Set RESEARCH_DATA_DIR to another.") from error

    def hold(self) -> Self:
        if self._lock.is_locked:
            return self
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise FolderBusyError(
                f"Another Research Assistant is using {self.path}. Stop it, or set RESEARCH_DATA_DIR to another folder."
            ) from None
        self._address.unlink(missing_ok=True)  # left by a server that was killed
        return self

    def release(self) -> None:
        self._lock.release()

    def require_own_settings(self) -> None:
        if self.is_replica:
            raise BadInputError("Replicas take their settings from the environment, so that all of them agree.")

    def token(self) -> str:
        """The secret that shows a client can read this folder."""
        file = self.path / "access-token"
        with FileLock(self.path / "token-lock"):
            file.touch(mode=0o600)
            if not file.stat().st_size:
                file.write_text(secrets.token_urlsafe(32))
            return file.read_text().strip()

    @contextmanager
    def served_at(self, url: str) -> Iterator[None]:
        self.token()
        if not self._lock.is_locked:  # a second replica in one folder
            yield
            return
        self._address.write_text(url)
        try:
            yield
        finally:
            self._address.unlink(missing_ok=True)

    def server_url(self) -> str | None:
        return (self._address.read_text() or None) if self._address.exists() else None
