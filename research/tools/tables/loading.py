"""Loads whole files into one SQLite database. That takes seconds for a large file, so a child process does it, once."""

import gc
import sqlite3
import threading
from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cachetools import LRUCache

from research.tools.sandbox.folders import scratch_folder
from research.tools.sandbox.jobs import Job, run_job
from research.tools.tables.catalogue import Catalogue, described, fingerprint, table_names
from research.tools.tables.finding import find_tables
from research.tools.tables.model import SQL_TYPES, Table

CACHE_BYTES = 300_000_000


@dataclass(frozen=True)
class Loaded:
    database: bytes = b""
    tables: list[Table] = field(default_factory=list)


_cache: LRUCache[object, Loaded] = LRUCache(CACHE_BYTES, lambda loaded: len(loaded.database) + 100_000)
_lock = threading.Lock()


def load(
    files: Mapping[str, bytes], catalogue: Catalogue, wanted: Collection[str], seconds: float, stop: threading.Event
) -> Loaded:
    """All the tables of the `wanted` files, under the catalogue's names."""
    if not (paths := [path for path in files if path in wanted]):
        return Loaded()
    names = {path: [table.name for table in catalogue.tables if table.file == path] for path in paths}
    key = tuple((fingerprint(path, files[path]), *names[path]) for path in paths)
    with _lock:
        if loaded := _cache.get(key):
            return loaded
    with scratch_folder() as folder:
        for number, path in enumerate(paths):
            (folder / str(number)).write_bytes(files[path])
        arguments = {"names": names, "taken": [table.name for table in catalogue.tables]}
        tables = run_job(Job("Loading the tables", f"{__name__}:build_database", arguments, seconds), folder, stop)
        loaded = Loaded((folder / "tables.db").read_bytes(), list(map(Table.model_validate, tables)))
    with _lock:
        if _cache.getsizeof(loaded) <= CACHE_BYTES:
            _cache[key] = loaded
    return loaded


def build_database(names: dict[str, list[str]], taken: list[str]) -> list[dict[str, Any]]:
    """The child's side. The files are numbered, in the order of `names`."""
    gc.set_threshold(100_000)  # or the collector would scan millions of cells again and again
    tables = []
    with closing(sqlite3.connect("tables.db")) as database, database:
        database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        for number, (path, own) in enumerate(names.items()):
            found = find_tables(path, Path(str(number)).read_bytes())
            if len(found) != len(own):  # more tables lie beyond the rows that the catalogue read
                own = table_names(path, found, set(taken) - set(own))
                taken += own
            for name, one in zip(own, found, strict=True):
                columns = [f"{column.name} {SQL_TYPES[column.type]}" for column in one.table.columns]
                database.execute(f"CREATE TABLE {name} ({', '.join(columns)})")
                database.executemany(f"INSERT INTO {name} VALUES ({', '.join('?' * len(columns))})", one.table.rows)
                tables.append(described(name, path, one).model_dump())
    return tables
