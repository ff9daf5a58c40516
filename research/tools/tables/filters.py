"""Finds the clauses of a query that restrict its rows, and builds queries that count them.

Only the child process imports this module, because sqlglot is slow to import.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import sqlglot
from sqlglot import exp

from research.tools.tables.dialect import EXACT_DIVISION

MAX_CONDITION_CHARS = 160
PREDICATES = (exp.Predicate, exp.Connector, exp.Not)


@dataclass(frozen=True)
class Filter:
    description: str
    kept_sql: str = ""  # counts the rows that pass. Empty if they cannot be counted
    total_sql: str = ""  # counts the input rows
    verb: str = "kept"
    unit: str = "rows"
    condition: exp.Expr | None = field(default=None, repr=False)
    restricts_input: bool = True  # false for LIMIT and HAVING, which apply after the rows are read
    is_required: bool = True  # false where matching no rows is normal, as in a CASE that labels rows


def parse_query(sql: str) -> exp.Query:
    query = sqlglot.parse_one(sql, read="sqlite")
    if not isinstance(query, exp.Query):
        raise sqlglot.ParseError(f"Expected a query, got {type(query).__name__}.")
    return query


def generate_sql(node: exp.Expr, quote: str = "`") -> str:
    """SQLite text. Names get backticks, because SQLite reads an unknown name in double quotes as a string."""
    root = exp.Paren(this=node.copy())
    for child in reversed(list(root.walk())):
        if isinstance(child, exp.Identifier) and child.quoted:
            child.replace(exp.Identifier(this=f"{quote}{child.name.replace('`', '``')}{quote}", quoted=False))
        elif isinstance(child, exp.Median):  # sqlglot would write PERCENTILE_CONT
            child.replace(exp.Anonymous(this="MEDIAN", expressions=[child.this]))
        elif isinstance(child, exp.Cast) and child.is_type("date"):  # sqlglot would write DATE(), which differs
            child.replace(exp.Anonymous(this="CAST", expressions=[exp.Alias(this=child.this, alias=exp.var("DATE"))]))
    return str(root.this.sql(dialect="sqlite", comments=False, unsupported_level=sqlglot.ErrorLevel.IGNORE))


def find_filters(query: exp.Query) -> list[Filter]:
    """In order of evaluation: CTEs and subqueries come before the query that reads them."""
    filters: list[Filter] = []
    nodes = [*query.find_all(exp.Select, exp.SetOperation, exp.Subquery, exp.Table, bfs=False)]
    has_several_tables = len({node.name.lower() for node in nodes if isinstance(node, exp.Table)}) > 1
    for node in sorted(nodes, key=lambda node: -sum(1 for _ in _get_enclosing_selects(node))):
        filters += _find_joins(node)
        if isinstance(node, exp.Select):
            filters += _find_row_filters(node, has_several_tables)
            filters += _find_having(node)
        elif isinstance(node, exp.Except | exp.Intersect):
            filters.append(Filter(node.key.upper(), _count_result(node, "limit", "offset"), verb="gave"))
        filters += _find_limit(node)
    return filters


def _get_enclosing_selects(node: exp.Expr) -> Iterator[exp.Expr]:
    while parent := node.find_ancestor(exp.Select, exp.CTE):
        yield (node := parent)


def _find_joins(node: exp.Expr) -> Iterator[Filter]:
    for index, join in enumerate(joins := node.args.get("joins") or []):
        condition, keys = join.args.get("on"), ", ".join(key.name for key in join.args.get("using") or [])
        if condition == exp.true():
            condition = None
        if not (condition or keys or join.method) and node.args.get("where"):
            continue  # a cross join, whose rows the WHERE clause reports
        words = [join.method.lower(), join.side.lower(), "join", join.this.name or join.this.alias]
        words += [f"on {_format_condition(condition)}" if condition else keys and f"using {keys}"]
        count_sql = _count_rows(node, [], joins[: index + 1]) if isinstance(node, exp.Select) else ""
        yield Filter(" ".join(filter(None, words)), count_sql, verb="gave", condition=condition)


def _find_row_filters(select: exp.Select, has_several_tables: bool) -> Iterator[Filter]:
    joins, source = select.args.get("joins") or [], select.args.get("from_")
    unit = "joined rows" if joins else "rows"
    if has_several_tables and not joins and source and source.this.name:
        unit = f"rows of {source.this.name}"
    where = [clause.this] if (clause := select.args.get("where")) else []
    total_sql, kept_sql = _count_rows(select, [], joins), _count_rows(select, where, joins)
    if where:
        yield Filter(f"filter {_format_condition(where[0])}", kept_sql, total_sql, unit=unit, condition=where[0])
    for condition, is_aggregated in _find_conditions(select):
        yield Filter(
            f"condition {_format_condition(condition)}",
            _count_rows(select, [*where, condition], joins),
            kept_sql,
            verb="matched",
            unit="rows" if where else unit,
            condition=condition,
            is_required=is_aggregated,
        )


def _find_conditions(select: exp.Select) -> Iterator[tuple[exp.Expr, bool]]:
    """Conditions in CASE, IIF, FILTER, NULLIF or an aggregate's argument, and whether an aggregate encloses each."""
    pending = [(node, False) for node in (*select.expressions, *map(select.args.get, ("having", "order"))) if node]
    while pending:
        node, is_aggregated = pending.pop(0)
        if isinstance(node, exp.Query):
            continue
        is_test = isinstance(node.parent, exp.If | exp.Where) and node.arg_key == "this"
        case = node.parent.parent if is_test and node.parent else None
        if isinstance(case, exp.Case) and case.this and node.parent and node.parent.arg_key == "ifs":
            yield exp.EQ(this=_parenthesize(case.this), expression=_parenthesize(node)), is_aggregated
        elif is_test or (isinstance(node, PREDICATES) and (is_aggregated or not node.find(exp.AggFunc))):
            yield node, is_aggregated
        else:
            if isinstance(node, exp.Nullif) and is_aggregated:
                yield exp.NEQ(this=_parenthesize(node.this), expression=_parenthesize(node.expression)), True
            is_total = isinstance(node, exp.Anonymous) and node.name.lower() == "total"
            is_aggregated = is_aggregated or is_total or isinstance(node, exp.AggFunc | exp.Filter)
            pending[:0] = [(child, is_aggregated) for child in node.iter_expressions()]


def _parenthesize(node: exp.Expr) -> exp.Expr:
    return exp.paren(node) if isinstance(node, exp.Binary | exp.Predicate | exp.Not) else node.copy()


def _find_having(select: exp.Select) -> Iterator[Filter]:
    if having := select.args.get("having"):
        later_clauses = ("distinct", "order", "limit", "offset")
        yield Filter(
            f"HAVING {_format_condition(having.this)}",
            _count_result(select, *later_clauses),
            _count_result(select, "having", *later_clauses),
            unit="groups",
            condition=having.this,
            restricts_input=False,
        )


def _find_limit(node: exp.Expr) -> Iterator[Filter]:
    if clauses := [_format_condition(clause) for key in ("limit", "offset") if (clause := node.args.get(key))]:
        kept_sql, total_sql = _count_result(node), _count_result(node, "order", "limit", "offset")
        is_nested = node.parent is not None
        unit = "rows" if is_nested else "result rows"
        yield Filter(" ".join(clauses), kept_sql, total_sql, unit=unit, restricts_input=is_nested)


def _count_rows(select: exp.Select, conditions: Sequence[exp.Expr], joins: Sequence[exp.Expr]) -> str:
    """A query whose first column counts the source rows of `select` that meet all `conditions`."""
    # SQLite lets WHERE and ON refer to the aliases of the result columns.
    names = {column.name.lower() for node in (*conditions, *joins) for column in node.find_all(exp.Column)}
    aliased = [node for node in select.expressions if node.alias.lower() in names and not node.find(exp.Window)]
    parts = ["SELECT", ", ".join(["COUNT(*)", *map(generate_sql, aliased)])]
    parts += map(generate_sql, filter(None, [select.args.get("from_"), *joins]))
    if conditions:
        parts += ["WHERE", " AND ".join(f"({generate_sql(condition)})" for condition in conditions)]
    return _add_ctes(" ".join(parts), select)


def _count_result(query: exp.Expr, *omitted_clauses: str) -> str:
    reduced = query.copy()
    for key in omitted_clauses:
        reduced.set(key, None)
    return _add_ctes(f"SELECT COUNT(*) FROM ({generate_sql(reduced)})", query.parent)


def _add_ctes(sql: str, node: exp.Expr | None) -> str:
    """Wrap `sql` in every WITH clause that is in scope at `node`."""
    while node:
        if ctes := node.args.get("with_"):
            sql = f"{generate_sql(ctes)} SELECT * FROM ({sql})"
        node = node.parent
    return sql


def _restore_infix_not(node: exp.Expr) -> exp.Expr:
    """For display: sqlglot writes `a IS NOT NULL` as `NOT a IS NULL`, and likewise NOT IN and NOT BETWEEN."""
    if not isinstance(node, exp.Not) or not isinstance(inner := node.this, exp.Is | exp.In | exp.Between):
        return node
    if isinstance(inner, exp.Is):
        inner.set("expression", exp.Not(this=inner.expression))
    else:
        inner.set("this", exp.var(f"{generate_sql(inner.this, quote='')} NOT"))
    return inner


def _format_condition(condition: exp.Expr) -> str:
    text = generate_sql(condition.transform(_restore_infix_not), quote="").replace(
        f" * {EXACT_DIVISION[1:-1]} / ", " / "
    )
    text = " ".join(text.split())
    return text if len(text) <= MAX_CONDITION_CHARS else f"{text[:MAX_CONDITION_CHARS].rstrip('0123456789.')}…"
