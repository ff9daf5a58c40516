"""Rewrites the SQL that SQLite would accept and silently misread."""

import re
from collections.abc import Collection

from research.tools.tables.names import sql_name

_TOKEN = re.compile(
    r"""(?P<text>'[^']*(?:''[^']*)*')|(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))"""
    r"""|(?P<compared>(?:=|<>|\bLIKE)\s*)?(?P<quoted>"[^"]*(?:""[^"]*)*"|`[^`]*`|\[[^\]]*\])"""
    r"|(?P<aggregate>\b(?:sum|avg|total|min|max)\s*\(\s*)(?P<year>\d{4})(?=\s*\))"
    r"|(?P<bucket>/\s*(?P<size>\d+)\s*\)?\s*\*\s*(?P=size)\b)|(?P<division>/)",
    re.S | re.I,
)
EXACT_DIVISION = "*1.0e0/"  # spelt so that it can be found again
_AGGREGATE = re.compile(r"\b(?:sum|total|avg|count|min|max|median|stddev)\s*\(", re.I)
_CALENDAR = re.compile(r"\b(?:month|year)\b|%[mY]", re.I)
_GROUPING = re.compile(r"\bGROUP\s+BY\b(.*?)(?=\b(?:HAVING|ORDER|LIMIT|UNION|SELECT)\b|\Z)", re.I | re.S)


def rewritten(sql: str, names: Collection[str]) -> str:
    """`names` are those of the tables and their columns.

    SQLite divides whole numbers without a remainder, and takes an unknown name in double quotes for a text.
    """

    def rewrite(token: re.Match[str]) -> str:
        if token["comment"]:
            return " "
        if token["division"]:
            return "/" if _drops_remainder(sql[: token.start()], sql[token.end() :]) else EXACT_DIVISION
        if token["year"] and sql_name(token["year"]) in names:
            return token["aggregate"] + sql_name(token["year"])
        if not token["quoted"]:
            return token[0]
        name, before = token["quoted"][1:-1].replace('""', '"'), token["compared"] or ""
        if before and token["quoted"].startswith('"') and not _is_named(name, sql, names, token.end()):
            return "{}'{}'".format(before, name.replace("'", "''"))
        if name.lower() not in names and sql_name(name) in names:  # the header as the file has it
            name = sql_name(name)
        return "{}`{}`".format(before, name.replace("`", "``"))

    return _TOKEN.sub(rewrite, sql)


def _drops_remainder(before: str, after: str) -> bool:
    """Whether it plainly makes bins, as in `(month + 2) / 3` or `GROUP BY age / 10`."""
    if not (divisor := re.match(r"\s*\d+(?![\w.])", after)):
        return False
    flat = before = before.rstrip()
    while (inner := re.sub(r"\([^()]*\)", lambda brackets: "_" * len(brackets[0]), flat)) != flat:
        flat = inner
    dividend = before[len(re.split(r"[^\w.][\w.]*\Z", flat)[0]) + 1 :]
    if _AGGREGATE.search(dividend):
        return False
    if _CALENDAR.search(dividend):
        return True
    grouping = re.sub(r"[\s;]", "", ",".join(_GROUPING.findall(f"{before}/{after}"))).lower()
    if re.sub(r"\s", "", f"{dividend}/{divisor[0]}").lower() in grouping:
        return True
    alias = re.match(r"[^,]*?\bAS\s+(\w+)\s*(?:,|FROM\b)", after, re.I)
    selected = re.split(r"(?i)\bSELECT\b", flat)[-1]
    keys = {str(selected.count(",") + 1), *([alias[1].lower()] if alias else [])}
    return not re.search(r"(?i)\bFROM\b", selected) and not keys.isdisjoint(re.split(r"[,)]", grouping))


def _is_named(name: str, sql: str, names: Collection[str], end: int) -> bool:
    is_alias = re.search(rf'\bAS\s+"?{re.escape(name)}(?!\w)', sql, re.I)
    return bool(is_alias) or sql.startswith(".", end) or name.lower() in names or sql_name(name) in names
