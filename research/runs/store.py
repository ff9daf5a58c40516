"""Conversations, runs and their events, in SQL."""

import uuid
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from research.errors import NotFoundError
from research.events import EVENT, ApprovalRequest, Event, Finished, ToolResult
from research.questions import Question
from research.results import Result
from research.runs import ledger
from research.runs.conversations import begin_conversation
from research.runs.erasure import erase_source
from research.runs.log import RunLog
from research.runs.trace import trace_of
from research.storage.database import Database
from research.storage.tables import conversations, events, memories, now, run_sources, runs, sources

NO_SUCH_RUN = "There is no such run."
INTERRUPTED = "The run was interrupted, because the program stopped. Ask again."


@dataclass(frozen=True)
class Run:
    id: str
    owner: str
    conversation: str
    question: Question
    log: RunLog
    started_at: datetime

    @property
    def age_seconds(self) -> float:
        return (now() - self.started_at).total_seconds()

    def result(self, **outcome: object) -> Result:
        identity = {"id": self.id, "conversation": self.conversation, "question": self.question.question}
        return Result.model_validate(identity | {"mode": self.question.mode} | outcome)


class RunStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, owner: str, question: Question, replica: int | None, admit: Callable[[Connection], None]) -> Run:
        """`admit` may refuse the run. It is called in the same transaction, so limits hold across replicas."""
        run = Run(uuid.uuid4().hex, owner, question.conversation or uuid.uuid4().hex, question, RunLog(), now())
        with self._database.writing() as connection:
            admit(connection)
            if not question.conversation:
                begin_conversation(connection, run.conversation, owner, question.question)
            touch = update(conversations).filter_by(id=run.conversation, owner=owner).values(updated_at=now())
            if not connection.execute(touch).rowcount:
                raise NotFoundError("There is no such conversation. Leave it out to start a new one.")
            row = {"id": run.id, "owner": owner, "conversation_id": run.conversation, "started_at": now()}
            asked = question.model_dump(mode="json")
            connection.execute(insert(runs).values(**row, answer="", question=asked, replica=replica))
        return run

    def append(self, run: Run, event: Event) -> None:
        run_id = run.id
        with self._database.writing() as connection:
            if isinstance(event, Finished):
                ledger.record_run(connection, run.owner, event.result)
            if not connection.scalar(select(runs.c.id).where(runs.c.id == run_id, runs.c.status.is_(None))):
                return  # deleted meanwhile, or given up for lost by another replica
            if isinstance(event, Finished):  # from the stored steps, in which deleted sources are already blank
                steps = select(events.c.event).where(events.c.run_id == run_id).order_by(events.c.position)
                log = [EVENT.validate_python(step) for step in connection.scalars(steps)]
                event.result.trace = trace_of(log, event.result.answer)
            position = connection.scalar(select(func.count()).where(events.c.run_id == run_id))
            row = {"run_id": run_id, "position": position, "event": event.model_dump(mode="json")}
            connection.execute(insert(events).values(row))
            if isinstance(event, Finished):
                ending = {"status": event.result.status, "answer": event.result.answer}
                connection.execute(update(runs).where(runs.c.id == run_id).values(ending))
                if event.result.status in ("answered", "partial"):
                    connection.execute(insert(memories).values(run_id=run_id))
            _link_sources(connection, run_id, event)

    def get(self, run_id: str) -> Run:
        if found := self._load(runs.c.id == run_id):
            return found[0]
        raise NotFoundError(NO_SUCH_RUN)

    def in_conversation(self, conversation: str, owner: str, last: int | None = None) -> list[Run]:
        own = select(runs.c.id).filter_by(conversation_id=conversation, owner=owner).correlate(None)
        return self._load(runs.c.id.in_(own.order_by(runs.c.started_at.desc()).limit(last)))

    def chosen_model(self, conversation: str, owner: str) -> str | None:
        own = select(runs.c.question).filter_by(conversation_id=conversation, owner=owner)
        return (self._database.value(own.order_by(runs.c.started_at.desc()).limit(1)) or {}).get("model")

    def count_attachments(self, conversation: str, owner: str) -> int:
        own = select(runs.c.question).filter_by(conversation_id=conversation, owner=owner)
        return sum(len(question.get("attachments", ())) for question in self._database.values(own))

    def events_after(self, run_id: str, position: int) -> list[Event] | None:
        """None where the run has been deleted."""
        later = select(events.c.event).where(events.c.run_id == run_id, events.c.position >= position)
        found = [EVENT.validate_python(event) for event in self._database.values(later.order_by(events.c.position))]
        return found if found or self._database.rows(select(runs.c.id).where(runs.c.id == run_id)) else None

    def close_interrupted(self, gone: Callable[[set[int | None]], set[int | None]]) -> None:
        """End the runs whose process has gone. `gone` picks those from the replicas that have a run under way."""
        unfinished = self._database.rows(select(runs.c.id, runs.c.replica).where(runs.c.status.is_(None)))
        dead = gone({row.replica for row in unfinished})
        if lost := [row.id for row in unfinished if row.replica in dead]:
            for run in self._load(runs.c.id.in_(lost) & runs.c.status.is_(None)):
                self.append(run, Finished(result=run.result(status="failed", error=INTERRUPTED)))

    def _load(self, which: ColumnElement[bool]) -> list[Run]:
        logs = defaultdict(list)
        stored = select(events.c.run_id, events.c.event).join(runs).where(which).order_by(events.c.position)
        for run_id, event in self._database.rows(stored):
            logs[run_id].append(EVENT.validate_python(event))
        return [
            Run(row.id, row.owner, row.conversation_id, Question(**row.question), RunLog(logs[row.id]), row.started_at)
            for row in self._database.rows(select(runs).where(which).order_by(runs.c.started_at))
        ]


def _link_sources(connection: Connection, run_id: str, event: Event) -> None:
    """Note which sources the event quotes. One that was deleted while the run went on is blanked now."""
    quoted: set[str | None] = set()
    cited: set[str | None] = set()
    if isinstance(event, ToolResult):
        quoted = {event.changed_source, *event.derived_from, *(item.passage.source_id for item in event.evidence)}
        quoted.update(id_ for item in event.evidence for id_ in item.passage.derived_from)
    elif isinstance(event, ApprovalRequest):
        quoted = {event.arguments.get("source")} if event.tool in ("update_research", "forget_research") else set()
    elif isinstance(event, Finished):
        cited = {id_ for source in event.result.sources for id_ in (source.source_id, *source.derived_from)}
        quoted = cited | {claim.closest.source_id for claim in event.result.claims if claim.closest}
    if not (ids := [source_id for source_id in quoted if source_id]):
        return
    connection.execute(delete(run_sources).where(run_sources.c.run_id == run_id, run_sources.c.source_id.in_(ids)))
    connection.execute(insert(run_sources), [{"run_id": run_id, "source_id": i, "cited": i in cited} for i in ids])
    for deleted in set(ids) - set(connection.scalars(select(sources.c.id).where(sources.c.id.in_(ids)))):
        erase_source(connection, deleted)
