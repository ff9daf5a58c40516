"""Links by which anyone may read one answer, with the passages that it cites."""

import secrets
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import Select, delete, insert, select

from research.errors import BadInputError, NotFoundError
from research.results import Result, Usage
from research.runs.conversations import QUESTION
from research.runs.own import Runs
from research.runs.store import RunStore
from research.storage.database import Database
from research.storage.tables import now, runs, shares, users


class Share(BaseModel):
    run: str
    path: str
    question: str
    created_at: datetime


def _without_uncited_sources(notice: str) -> str:
    """What a notice quotes may be a source that the answer doesn't cite."""
    if notice.startswith("Query") and "]: " not in notice:  # the filter of an uncited query
        return ""
    if notice.startswith("Sources disagree"):
        return notice.partition("”: ")[0] + "”."
    return (
        notice if "“" not in notice or notice.startswith(("This may be out of date", "Read from a stored copy")) else ""
    )


def as_shared(result: Result) -> Result:
    """Without the trace, the files, and every passage that the answer doesn't cite."""
    claims = [
        claim.model_copy(update={"closest": None, "quote": ""}) if claim.closest else claim for claim in result.claims
    ]
    notices = list(filter(None, map(_without_uncited_sources, result.notices)))
    private = {"id": "", "conversation": "", "trace": [], "exhibits": [], "usage": Usage()}
    return result.model_copy(update=private | {"claims": claims, "notices": notices})


def open_share(database: Database, store: RunStore, token: str) -> Result:
    disabled = select(users.c.id).where(users.c.is_disabled)
    run_id = database.value(select(runs.c.id).join(shares).where(shares.c.id == token, runs.c.owner.not_in(disabled)))
    if run_id and (result := store.get(run_id).log.result):
        return as_shared(result)
    raise NotFoundError("This link doesn't exist, or its owner has withdrawn it.")


class Shares:
    def __init__(self, database: Database, own_runs: Runs, owner: str) -> None:
        self._database = database
        self._runs = own_runs
        self._own: Select[tuple[str, ...]] = (
            select(shares, QUESTION.label("question")).join(runs).filter_by(owner=owner)
        )

    def preview(self, run_id: str) -> Result:
        if not (result := self._runs.get(run_id).log.result) or not result.answer:
            raise BadInputError("This run has no answer to share.")
        return as_shared(result)

    def create(self, run_id: str) -> Share:
        self.preview(run_id)
        with self._database.writing() as connection:
            if not connection.scalar(select(shares.c.id).where(shares.c.run_id == run_id)):
                connection.execute(insert(shares).values(id=secrets.token_urlsafe(24), run_id=run_id, created_at=now()))
        return self.all(run_id)[0]

    def all(self, run_id: str | None = None) -> list[Share]:
        query = self._own.where(shares.c.run_id == run_id) if run_id else self._own
        return [
            Share(run=row.run_id, path=f"/share/{row.id}", question=row.question, created_at=row.created_at)
            for row in self._database.rows(query.order_by(shares.c.created_at.desc()))
        ]

    def revoke(self, run_id: str) -> None:
        self._database.write(delete(shares).where(shares.c.run_id == self._runs.get(run_id).id))
