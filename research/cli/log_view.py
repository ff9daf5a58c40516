"""`research logs`: reads the log's files, across their rotation."""

import json
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from research.cli.terminal import note, say
from research.logs import KEPT_FILES

POLL_SECONDS = 0.2
STYLES = {"warning": "yellow", "error": "red", "critical": "red"}
Entry = dict[str, Any]


class Reader:
    """It holds no file open between reads, since that would stop rotation on Windows."""

    def __init__(self, file: Path) -> None:
        self._files = [*(file.with_name(f"{file.name}.{age}") for age in range(KEPT_FILES, 0, -1)), file]
        self._positions: dict[bytes, int] = {}  # by a file's first line, which stays with it when it is renamed

    def new_lines(self) -> Iterator[bytes]:
        for path in self._files:
            with suppress(FileNotFoundError), path.open("rb") as file:
                first = file.readline()
                file.seek(self._positions.get(first, 0))
                for line in file:
                    if line.endswith(b"\n"):
                        self._positions[first] = self._positions.get(first, 0) + len(line)
                        yield line


def _entries(lines: Iterable[bytes], run: str) -> Iterator[Entry]:
    for line in lines:
        with suppress(ValueError):  # cut short by a kill
            if isinstance(entry := json.loads(line), dict) and entry.get("run", "").startswith(run):
                yield entry


def _show(entry: Entry, as_json: bool) -> None:
    if as_json:
        print(json.dumps(entry), flush=True)
        return
    moment = datetime.fromisoformat(entry.pop("time")).astimezone()
    level, run, message, exception = (entry.pop(name, "") for name in ("level", "run", "message", "exception"))
    facts = " ".join(f"{name}={value}" for name, value in entry.items())
    say(f"{moment:%Y-%m-%d %H:%M:%S} {level:<7} {run[:8]:<8} {message}  {facts}".rstrip(), STYLES.get(level, ""))
    if exception:
        say(exception, "dim")


def show_logs(file: Path, count: int, run: str, as_json: bool, follow: bool) -> None:
    reader = Reader(file)
    recent = deque(_entries(reader.new_lines(), run), count)
    if count and not recent:
        note(f"Nothing is logged{' for that run' if run else ''} in {file}.")
    for entry in recent:
        _show(entry, as_json)
    while follow:
        time.sleep(POLL_SECONDS)
        for entry in _entries(reader.new_lines(), run):
            _show(entry, as_json)
