"""A batch's files: the tasks that it reads, and the results that it writes."""

import hashlib
import os
import re
import shutil
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from research.errors import BadInputError
from research.web.characters import clean, decode, is_binary

MAX_BYTES = 10 * 2**20
RULE = "=" * 80


class Task(NamedTuple):
    text: str
    key: str  # the same after other tasks are added, removed or moved


def read_tasks(path: Path) -> list[Task]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise BadInputError(f"Could not read {path}: {error.strerror}. Check the path.") from error
    if len(data) > MAX_BYTES:
        raise BadInputError(f"{path} is over the limit of {MAX_BYTES // 2**20} MB. Split it.")
    text = decode(data)
    if text.lstrip().startswith("{\\rtf"):
        raise BadInputError(f"{path} is rich text (RTF). Save it as plain text; in TextEdit, Format > Make Plain Text.")
    if "\0" in text or is_binary(text) or text.startswith("%PDF-"):
        raise BadInputError(f"{path} is not plain text. Save it as UTF-8 text.")
    if not (tasks := split_tasks(text)):
        raise BadInputError(f"{path} holds no tasks. Write one or more, with a blank line between them.")
    return tasks


def split_tasks(text: str) -> list[Task]:
    lines = "\n".join(line.rstrip() for line in clean(text).split("\n"))
    seen = Counter[str]()
    tasks = []
    for block in filter(None, map(str.strip, re.split(r"\n{2,}", lines))):
        seen[block] += 1
        tasks.append(Task(block, f"{_digest(block.encode())}-{seen[block]}"))
    return tasks


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Entry(BaseModel):
    task: str
    text: str
    is_done: bool


class State(BaseModel):
    entries: dict[str, Entry] = {}
    digests: list[str] = []  # of the results as last written, and as about to be: a kill may leave either


class Results:
    """The results file is rewritten whole from a hidden state file beside it, so a kill can't leave half of either."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._state_file = path.with_name(f".{path.name}.state")
        self._state = State()
        self._written = path.read_bytes() if path.exists() else b""
        if self._written:  # without it, as when the user has deleted it, every task is asked again
            try:
                self._state = State.model_validate_json(self._state_file.read_bytes())
            except (FileNotFoundError, ValidationError):
                raise self._not_ours() from None
            if _digest(self._written) not in self._state.digests:
                raise self._not_ours()
        self._write()

    def has_done(self, task: Task) -> bool:
        return task.key in self._state.entries and self._state.entries[task.key].is_done

    def add(self, task: Task, text: str, is_done: bool) -> None:
        """A task that is tried again keeps its place."""
        self._state.entries[task.key] = Entry(task=task.text, text=text, is_done=is_done)
        self._write()

    def _write(self) -> None:
        entries = enumerate(self._state.entries.values(), 1)
        blocks = (f"{RULE}\nTask {number}: {entry.task}\n{RULE}\n{entry.text}\n\n" for number, entry in entries)
        data = "".join(blocks).replace("\n", os.linesep).encode()
        self._state.digests = [_digest(self._written), _digest(data)]
        self._replace(self._state_file, self._state.model_dump_json().encode())
        if self._path.exists() and self._path.read_bytes() != self._written:
            raise self._not_ours()
        self._replace(self._path, data)
        self._written = data

    def _replace(self, path: Path, data: bytes) -> None:
        draft = self._path.with_name(f".{self._path.name}.partial")
        with draft.open("wb") as file:
            if self._path.exists():
                shutil.copymode(self._path, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)

    def _not_ours(self) -> BadInputError:
        return BadInputError(
            f"{self._path} holds text that no batch wrote, so it was left alone. Move it, or name another file with -o."
        )
