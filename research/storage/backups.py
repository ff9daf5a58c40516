"""A backup is one SQLite file, whichever database it came from. It holds all data, the vectors included."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection, delete, func, insert, select

from research.errors import BadInputError, ResearchError, ServiceError
from research.storage.database import Database, set_fact
from research.storage.folder import DataFolder
from research.storage.postgres import Lock
from research.storage.tables import (
    INDEX_IS_STALE,
    contents,
    conversations,
    metadata,
    now,
    passage_words,
    passages,
    sources,
    users,
    workspace_files,
)

COPY_BATCH = 500
FILES_BATCH = 4  # each row may hold a large file


@contextmanager
def _whole_or_not_at_all(target: Path) -> Iterator[Path]:
    draft = target.with_name(f"{target.name}.partial")
    draft.unlink(missing_ok=True)
    draft.touch(mode=0o600)
    try:
        yield draft
        with closing(sqlite3.connect(draft)) as copy:
            copy.execute("PRAGMA journal_mode=DELETE")
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _snapshot(place: Path | str, target: Path) -> None:
    """A consistent copy, even while another process writes."""
    with _whole_or_not_at_all(target) as draft:
        if isinstance(place, Path):
            with closing(sqlite3.connect(place)) as source, closing(sqlite3.connect(draft)) as copy:
                source.backup(copy)
            return
        with (
            closing(Database(place)) as server,
            closing(Database(draft)) as file,
            server.engine.connect().execution_options(isolation_level="REPEATABLE READ") as reading,
            file.writing() as writing,
        ):
            _copy_rows(reading, writing)


def _copy_rows(source: Connection, target: Connection) -> None:
    for table in reversed(metadata.sorted_tables):
        target.execute(delete(table))
    for table in (*metadata.sorted_tables, passage_words):
        size = FILES_BATCH if table in (contents, workspace_files) else COPY_BATCH
        rows = source.execute(select(table).execution_options(yield_per=size)).mappings()
        for batch in rows.partitions():
            target.execute(insert(table), [dict(row) for row in batch])


def back_up(folder: DataFolder, target: Path | None) -> Path:
    if not folder.database_url and not folder.database.stat().st_size:
        raise BadInputError(f"There is nothing in {folder.path} to back up.")
    if target is None or target.is_dir():
        target = (target or Path()) / f"research-{now():%Y%m%d-%H%M%S}.sqlite3"
    if target.exists():
        raise BadInputError(f"{target} exists already. Choose another name.")
    try:
        _snapshot(folder.database_place, target)
    except sqlite3.Error as error:
        raise ServiceError(f"The backup failed: {error}. Check the free disk space.") from error
    return target


def restore(folder: DataFolder, backup: Path) -> Path | None:
    """Replace the data of a folder that this process holds. Return where the old data was put, if there was any."""
    incoming = folder.path / "restoring.sqlite3"
    kept = folder.path / f"before-restore-{now():%Y%m%d-%H%M%S-%f}.sqlite3"
    try:
        incoming.touch(mode=0o600)
        shutil.copyfile(backup, incoming)
        _prepare(incoming, backup)
        if folder.database_url:
            _load_into_postgres(incoming, folder.database_url, kept)
        else:
            _set_aside(folder, kept)
            incoming.replace(folder.database)
    finally:
        incoming.unlink(missing_ok=True)
    return kept if kept.exists() else None


def _prepare(copy: Path, backup: Path) -> None:
    try:
        with closing(sqlite3.connect(copy)) as connection:
            connection.execute("SELECT 1 FROM alembic_version, passages, runs LIMIT 1")
            whole = connection.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    except sqlite3.Error:
        whole = False
    if not whole:
        raise BadInputError(f"{backup} is damaged, or is not a Research Assistant backup. Nothing was changed.")
    try:
        with closing(Database(copy)) as database, database.writing() as writing:  # brings an older format up to date
            set_fact(writing, INDEX_IS_STALE, "yes")
    except ResearchError as error:
        raise BadInputError(f"{backup} can't be opened by this version. Upgrade first. Nothing was changed.") from error


def _set_aside(folder: DataFolder, kept: Path) -> None:
    if not folder.database.stat().st_size:
        return
    try:
        _snapshot(folder.database, kept)
    except sqlite3.DatabaseError:  # damage is a common reason to restore
        shutil.copy(folder.database, kept)
    for suffix in ("-wal", "-shm"):
        Path(f"{folder.database}{suffix}").unlink(missing_ok=True)


def _load_into_postgres(backup: Path, url: str, kept: Path) -> None:
    with closing(Database(url)) as server, closing(Database(backup)) as file:
        if any(server.rows(select(table.c.id).limit(1)) for table in (sources, conversations, users)):
            _snapshot(url, kept)
        with file.engine.connect() as reading, server.writing() as writing:
            if not writing.scalar(select(func.pg_try_advisory_xact_lock(Lock.IN_USE.value, 0))):
                kept.unlink(missing_ok=True)
                raise ServiceError("A server is using that database. Stop every replica first. Nothing was changed.")
            _copy_rows(reading, writing)
            following = select(func.coalesce(func.max(passages.c.id), 0) + 1).scalar_subquery()
            writing.execute(select(func.setval("passages_id_seq", following, False)))
            writing.exec_driver_sql("ANALYZE")
