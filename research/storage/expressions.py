"""The few expressions that SQLite and PostgreSQL spell differently."""

from datetime import date
from typing import Any

from sqlalchemy import Boolean, ColumnElement, Date, func
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement


class HasTag(FunctionElement[bool]):
    """Takes a JSON list and a tag."""

    type = Boolean()
    inherit_cache = True


@compiles(HasTag)
def _has_tag(element: HasTag, compiler: SQLCompiler, **options: Any) -> str:
    tags, tag = (compiler.process(part, **options) for part in element.clauses)
    each = "json_each" if compiler.dialect.name == "sqlite" else "json_array_elements_text"
    return f"EXISTS (SELECT 1 FROM {each}({tags}) WHERE value = {tag})"


def day_of(moment: ColumnElement[Any]) -> ColumnElement[date]:
    return func.date(moment, type_=Date)
