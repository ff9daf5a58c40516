"""A conversation's files: those that the user attached, and those that tools wrote or downloaded."""

import itertools
import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from sqlalchemy import ColumnElement, delete, func, insert, select

from research.errors import BadInputError
from research.knowledge.catalogue import Catalogue
from research.results import FileExhibit
from research.storage.database import Database
from research.storage.owners import Owner
from research.storage.tables import workspace_files as files

MAX_BYTES = 200_000_000
MAX_FILES = 500
MAX_PATH_CHARS = 200
UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"|?*\ud800-\udfff]')

_naming = threading.Lock()  # so that two branches of a run don't choose the same free name


def tidy_path(path: str) -> str:
    """A relative path with forward slashes, which can't lead out of the workspace."""
    parts = PurePosixPath(path.strip().replace("\\", "/")).parts
    if not parts or parts[0].startswith("/") or ".." in parts or UNSAFE.search(path) or len(path) > MAX_PATH_CHARS:
        raise BadInputError("That is not a path within the workspace. Use a plain name, such as notes.md.")
    return "/".join(parts)


def safe_name(name: str) -> str:
    return re.sub(r"[/\\]", "_", UNSAFE.sub("_", name)).strip(" .")[-MAX_PATH_CHARS // 2 :] or "file"


def _variants(path: str) -> Iterator[str]:
    yield path
    file = PurePosixPath(path)
    yield from (str(file.with_name(f"{file.stem}-{number}{file.suffix}")) for number in itertools.count(2))


class Workspace:
    """Its methods wait for the database, so async code calls them in a thread."""

    def __init__(
        self, database: Database, owner: Owner, conversation: str, sources: Catalogue, attached: Sequence[str] = ()
    ) -> None:
        self._database = database
        self._owner = owner
        self.conversation = conversation
        self._sources = sources
        self.attached = attached

    @cached_property
    def attachments(self) -> dict[str, str]:
        """The attached files' source ids, by path. They can be read, and never changed."""
        paths: dict[str, str] = {}
        for source in filter(None, map(self._sources.find, dict.fromkeys(self.attached))):
            if source.kind == "file":
                names = _variants(safe_name(self._sources.filename(source.id)))
                paths[next(name for name in names if name not in paths)] = source.id
        return paths

    def paths(self) -> list[str]:
        return list(dict.fromkeys([*self.attachments, *(file.path for file in self.written())]))

    def written(self) -> list[FileExhibit]:
        rows = self._database.rows(select(files.c.path, files.c.size).where(self._here).order_by(files.c.path))
        return [FileExhibit(path=path, size=size, conversation=self.conversation) for path, size in rows]

    def read(self, path: str) -> bytes:
        if source_id := self.attachments.get(path := tidy_path(path)):
            return self._sources.original(source_id) or b""
        if (data := self._database.value(select(files.c.data).where(self._here, files.c.path == path))) is None:
            there = ", ".join(self.paths()[:30]) or "no files"
            raise BadInputError(f"There is no file {path}. The workspace holds {there}.")
        return data

    def write(self, contents: Mapping[str, bytes]) -> list[FileExhibit]:
        """All of these files, or none. It overwrites, so ask the user first where a path exists."""
        if not (contents := {tidy_path(path): data for path, data in contents.items()}):
            return []
        if taken := contents.keys() & self.attachments.keys():
            raise BadInputError(f"{min(taken)} is an attached file, which can't be changed. Choose another name.")
        rows = [{"path": path, "size": len(data), "data": data} for path, data in contents.items()]
        with self._database.writing() as connection:
            connection.execute(delete(files).where(self._here, files.c.path.in_(contents)))
            connection.execute(insert(files).values(conversation_id=self.conversation), rows)
            count, size = connection.execute(select(func.count(), func.sum(files.c.size)).where(self._here)).one()
            if count > MAX_FILES or size > MAX_BYTES:
                raise BadInputError(f"A workspace holds up to {MAX_FILES} files and {MAX_BYTES // 10**6} MB.")
            self._owner.require_room(connection)
        return [
            FileExhibit(path=path, size=len(data), conversation=self.conversation) for path, data in contents.items()
        ]

    def add(self, contents: Iterable[tuple[str, bytes]]) -> list[FileExhibit]:
        """Like `write`, but a name that another file has gets a number, so nothing is lost. In the order given."""
        with _naming:
            there, new, added = set(self.paths()), dict[str, bytes](), []
            for wanted, data in contents:
                for path in _variants(tidy_path(wanted)):
                    if (self.read(path) if path in there else new.setdefault(path, data)) == data:
                        break
                added.append(FileExhibit(path=path, size=len(data), conversation=self.conversation))
            self.write(new)
        return added

    @property
    def _here(self) -> ColumnElement[bool]:
        return files.c.conversation_id == self.conversation
