"""What each user's runs have spent, by day and model."""

from collections.abc import Sequence
from datetime import date
from typing import Self

from pydantic import BaseModel
from sqlalchemy import Connection, delete, func, insert, select

from research.models.prices import Prices
from research.results import Result, Tokens, Usage
from research.storage.database import Database
from research.storage.tables import now, spending


class Counts(BaseModel):
    questions: int
    cited: int  # of those, the answers that cite a source
    from_memory: int  # of those, the ones that cite stored passages and needed no web
    searches: int
    seconds: float
    model_calls: int
    prompt_tokens: int
    output_tokens: int


COUNTS = tuple(Counts.model_fields)


class Spent(Counts):
    day: date  # in UTC
    model: str
    dollars: float | None  # an estimate; None where the price is unknown


class Total(Counts):
    dollars: float  # for the models whose price is known
    unpriced: list[str]  # the others

    @classmethod
    def of(cls, rows: Sequence[Spent]) -> Self:
        counts = {name: sum(getattr(row, name) for row in rows) for name in COUNTS}
        unpriced = sorted({row.model for row in rows if row.dollars is None})
        return cls(**counts, dollars=sum(row.dollars or 0 for row in rows), unpriced=unpriced)


def record_run(connection: Connection, owner: str, result: Result) -> None:
    origins = {source.origin for source in result.sources}
    from_memory = "memory" in origins and "web" not in origins and not result.usage.searches
    counts = {"questions": 1, "cited": int(bool(origins - {"computed"})), "from_memory": int(from_memory)}
    record(connection, owner, result.id, result.model, result.usage, **counts)


def record(connection: Connection, owner: str, run_id: str, last_model: str, usage: Usage, **counts: int) -> None:
    """A row for each model's tokens. All else goes in the last model's row."""
    whole = counts | {"searches": usage.searches, "seconds": usage.seconds}
    rows = [
        dict.fromkeys(COUNTS, 0) | dict(tokens) | (whole if model == last_model else {}) | {"model": model}
        for model, tokens in ({last_model: Tokens()} | usage.by_model).items()
    ]
    connection.execute(delete(spending).where(spending.c.run_id == run_id))
    connection.execute(insert(spending).values(run_id=run_id, owner=owner, day=now().date()), rows)


def spent_since(database: Database, prices: Prices, first_day: date, owner: str | None) -> list[Spent]:
    """Newest first. Without an owner, everyone's."""
    sums = (func.sum(spending.c[name]).label(name) for name in COUNTS)
    query = select(spending.c.day, spending.c.model, *sums).where(spending.c.day >= first_day)
    query = query.where(spending.c.owner == owner) if owner else query
    by_day = query.group_by(spending.c.day, spending.c.model).order_by(spending.c.day.desc(), spending.c.model)
    return [
        Spent(**row._asdict(), dollars=prices.cost(row.model, row.prompt_tokens, row.output_tokens))
        for row in database.rows(by_day)
    ]
