"""Names that need no quotes in SQL. Without them, SUM(2021) would add up the number and not the column."""

import re
import sqlite3
import unicodedata
from collections.abc import Container
from contextlib import closing
from functools import lru_cache
from itertools import count

MAX_CHARS = 60


@lru_cache(maxsize=4096)
def sql_name(text: str) -> str:
    text = unicodedata.normalize("NFKC", text[: 4 * MAX_CHARS]).lower().replace("%", " percent ")
    name = "_".join(re.findall(r"[^\W_]+", text))[:MAX_CHARS].rstrip("_")
    if re.fullmatch(r"(?:19|20)\d\d", name):
        return f"year_{name}"
    if name[:1].isdigit() or name.startswith("sqlite_"):
        return f"_{name}"
    return f"{name}_" if name and _is_reserved(name) else name


def unused(name: str, taken: Container[str]) -> str:
    return name if name not in taken else next(new for n in count(2) if (new := f"{name}_{n}") not in taken)


def _is_reserved(name: str) -> bool:
    with closing(sqlite3.connect(":memory:")) as database:
        try:
            query = f'WITH "{name}" AS (SELECT 7 AS "{name}") SELECT {name} FROM {name}'
            return bool(database.execute(query).fetchone() != (7,))
        except sqlite3.Error:
            return True
