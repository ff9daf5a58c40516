"""Executes runs on a background event loop, so that a run outlives the page that started it."""

import asyncio
import contextvars
import threading
import time
from collections.abc import Callable
from functools import partial

from sqlalchemy import Connection

from research.events import Finished
from research.questions import Question
from research.runs.execution import Execution, Job
from research.runs.orders import Order
from research.runs.queue import Lane
from research.runs.recorder import RETRY_SECONDS, Recorder
from research.runs.replicas import Replicas
from research.runs.store import Run, RunStore
from research.settings import Settings

RUNS_AT_ONCE = 64
SLOW_RUNS_AT_ONCE = 2  # one searches while the other has the model
SWEEP_SECONDS = 2


class Runner:
    """It serves every user. `Runs` is the view that keeps each to their own."""

    def __init__(
        self, store: RunStore, loop: asyncio.AbstractEventLoop, settings: Settings, replicas: Replicas | None
    ) -> None:
        self.store = store
        self._loop = loop
        self._replicas = replicas
        self._lanes = {
            is_slow: Lane(settings.research_max_runs or usual, settings.research_max_queue)
            for is_slow, usual in ((False, RUNS_AT_ONCE), (True, SLOW_RUNS_AT_ONCE))
        }
        self._live: dict[str, Execution] = {}
        self._unsaved: dict[str, Run] = {}  # the stored copy would seem to run for ever
        self._elsewhere: dict[str, Run] = {}  # runs of other replicas, which someone here follows
        self._catching_up = threading.Lock()
        self._recorder = Recorder(store)
        self._swept = 0.0
        if replicas:
            replicas.join(settings.research_embedding_model, self._obey, self._keep_up)
        store.close_interrupted(replicas.gone if replicas else set)

    def start(self, owner: str, question: Question, job: Job, admit: Callable[[Connection], None]) -> Run:
        place = self._lanes[job.is_slow].enter()
        try:
            run = self.store.create(owner, question, self._replicas.number if self._replicas else None, admit)
        except BaseException:
            place.leave()
            raise
        self._live[run.id] = Execution(run, job, place, partial(self._recorder.add, run))
        # A context of its own: the caller's would keep a page's session alive, and join its trace.
        contextvars.Context().run(asyncio.run_coroutine_threadsafe, self._execute(self._live[run.id]), self._loop)
        return run

    def get(self, run_id: str) -> Run:
        if run := self._elsewhere.get(run_id):
            self._catch_up(run)  # the caller may have seen a later event through another replica
        return self._in_memory().get(run_id) or self._followed(self.store.get(run_id))

    def in_conversation(self, conversation: str, owner: str, last: int | None) -> list[Run]:
        known = self._in_memory()  # taken first, so that a run which ends meanwhile is not read half stored
        return [
            known.get(run.id) or self._followed(run) for run in self.store.in_conversation(conversation, owner, last)
        ]

    def send(self, order: Order) -> None:
        if self._replicas and order.run not in self._live:
            self._replicas.send(order)
        else:
            self._obey(order)

    async def close(self) -> None:
        for run_id, execution in list(self._live.items()):
            execution.obey(Order(run=run_id, action="stop"))
        while self._live:  # noqa: ASYNC110 - only on shutdown
            await asyncio.sleep(0.01)
        self._recorder.close()

    async def _execute(self, execution: Execution) -> None:
        for other in self._live.copy().values():
            execution.share_caps_with(other)
        run, finished = execution.run, await execution.execute()
        if not execution.is_saved:
            self._unsaved[run.id] = run
        run.log.events.append(finished)
        del self._live[run.id]
        if not execution.is_saved and self._recorder.is_behind(run):
            while self._recorder.is_behind(run):  # noqa: ASYNC110 - it is stored on another thread
                await asyncio.sleep(RETRY_SECONDS)
            del self._unsaved[run.id]

    def _in_memory(self) -> dict[str, Run]:
        return self._elsewhere | self._unsaved | {id_: live.run for id_, live in self._live.copy().items()}

    def _followed(self, stored: Run) -> Run:
        if stored.log.result:
            return stored
        if live := self._live.get(stored.id):
            return live.run
        return self._elsewhere.setdefault(stored.id, stored) if self._replicas else stored

    def _obey(self, order: Order) -> None:
        if execution := self._live.get(order.run):
            self._loop.call_soon_threadsafe(execution.obey, order)

    def _keep_up(self) -> None:
        if self._replicas and time.monotonic() > self._swept + SWEEP_SECONDS:
            self._swept = time.monotonic()
            self.store.close_interrupted(self._replicas.gone)
        for run in list(self._elsewhere.values()):
            self._catch_up(run)

    def _catch_up(self, run: Run) -> None:
        with self._catching_up:
            if run.log.result:
                return
            later = self.store.events_after(run.id, len(run.log.events))
            run.log.events += [Finished(result=run.result(status="stopped"))] if later is None else later
            if run.log.result:
                del self._elsewhere[run.id]
