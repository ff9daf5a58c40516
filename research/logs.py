"""Structured logs: a line of JSON for each record, with its run's id. They hold no questions, answers or keys."""

import json
import logging
import traceback
from collections.abc import Sequence
from contextvars import ContextVar
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path

MAX_BYTES = 5_000_000
KEPT_FILES = 3
SHORTEST_SECRET = 6

current_run: ContextVar[str | None] = ContextVar("current_run", default=None)
_root = logging.getLogger("research")


def log_file(data_dir: Path) -> Path:
    return data_dir / "logs" / "research.log"


def without_secrets(text: str, secrets: Sequence[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, "[secret]").replace(json.dumps(secret)[1:-1], "[secret]")
    return text


def _where_and_what(error: BaseException | None) -> str:
    """A traceback without the errors' messages, which may quote a question, a page or a query's values."""
    chain: list[BaseException] = []
    while error and error not in chain:
        chain.insert(0, error)
        error = error.__cause__ or error.__context__
    parts = []
    for link in chain:
        code = getattr(link, "strerror", None) or getattr(link, "sqlite_errorname", getattr(link, "sqlstate", None))
        parts += [*traceback.format_tb(link.__traceback__), type(link).__name__, f": {code}\n" if code else "\n"]
    return "".join(parts).rstrip()


class JsonLines(logging.Formatter):
    """A record's `facts`, passed in `extra`, become fields."""

    def __init__(self) -> None:
        super().__init__()
        self.secrets: Sequence[str] = ()

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "run": current_run.get(),
            "message": record.getMessage(),
            "exception": record.exc_info and _where_and_what(record.exc_info[1]),
        }
        facts = entry | getattr(record, "facts", {})
        line = json.dumps({name: value for name, value in facts.items() if value is not None}, default=str)
        return without_secrets(line, self.secrets)


class Logs:
    """Everything goes to the data folder, and errors to stderr too."""

    def __init__(self, data_dir: Path) -> None:
        file = log_file(data_dir)
        file.parent.mkdir(mode=0o700, exist_ok=True)
        self.formatter = JsonLines()
        self._console = logging.StreamHandler()
        self._console.setLevel(logging.ERROR)
        self._handlers = (RotatingFileHandler(file, "a", MAX_BYTES, KEPT_FILES, "utf-8"), self._console)
        _root.setLevel(logging.INFO)
        _root.propagate = False
        for handler in self._handlers:
            handler.setFormatter(self.formatter)
            _root.addHandler(handler)

    def echo(self) -> None:
        """Everything to stderr, where a container's host collects it."""
        self._console.setLevel(logging.INFO)

    def close(self) -> None:
        for handler in self._handlers:
            _root.removeHandler(handler)
            handler.close()
