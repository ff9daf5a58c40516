"""Names and describes the tables in a set of files, quickly, from their first rows."""

import hashlib
import threading
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter
from pathlib import PurePosixPath

from cachetools import LRUCache, cached

from research.errors import BadInputError
from research.tools.tables.finding import SUFFIXES, Found, find_tables
from research.tools.tables.model import Table
from research.tools.tables.names import sql_name, unused
from research.tools.tables.profiling import profile_column

SAMPLE_ROWS = 2_000


@dataclass
class Catalogue:
    tables: list[Table] = field(default_factory=list)
    faults: dict[str, str] = field(default_factory=dict)  # by path, why a file gave no tables


def may_hold_tables(path: str) -> bool:
    return path.lower().endswith(SUFFIXES)


def catalogue_of(files: Mapping[str, bytes]) -> Catalogue:
    """An earlier file keeps its names when a later one would share them."""
    catalogue = Catalogue()
    for path, data in files.items():
        if isinstance(sampled := _sampled(path, data), str):
            catalogue.faults[path] = sampled
        else:
            names = table_names(path, [found for found, _ in sampled], {table.name for table in catalogue.tables})
            named = zip(names, sampled, strict=True)
            catalogue.tables += (table.model_copy(update={"name": name}) for name, (_, table) in named)
    return catalogue


def table_names(path: str, found: Sequence[Found], taken: Collection[str]) -> list[str]:
    file, names = PurePosixPath(path), list[str]()
    for one in found:
        choices = [one.part] * one.has_own_name + [f"{file.stem} {one.part}", f"{file.name} {one.part}"]
        free = (name for name in map(sql_name, choices) if name and name not in taken)
        names.append(unused(next(free, sql_name(choices[-1])), {*taken, *names}))
    return names


def described(name: str, path: str, found: Found) -> Table:
    rows = found.table.rows
    columns = [
        column.model_copy(update={"profile": profile_column(column.type, map(itemgetter(index), rows))})
        for index, column in enumerate(found.table.columns)
    ]
    return Table(
        name=name,
        file=path,
        columns=columns,
        row_count=found.estimate or len(rows),
        is_sampled=found.estimate is not None,
        notes=found.table.notes,
    )


def fingerprint(path: str, data: bytes) -> tuple[str, bytes]:
    return path, hashlib.sha256(data).digest()


@cached(LRUCache(256), key=fingerprint, lock=threading.Lock())
def _sampled(path: str, data: bytes) -> list[tuple[Found, Table]] | str:
    try:
        found = find_tables(path, data, SAMPLE_ROWS)
    except BadInputError as error:
        return str(error)
    return [(replace(one, table=replace(one.table, rows=[])), described("", path, one)) for one in found]
