"""One run, from its turn in the queue to its stored result."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from research.errors import ResearchError
from research.events import TRANSIENT, ApprovalDecision, ApprovalRequest, Channel, Event, Finished
from research.logs import current_run
from research.results import Result
from research.runs.exhibits import exhibits_of
from research.runs.orders import Order
from research.runs.queue import Place
from research.runs.store import Run

APPROVAL_SECONDS = 600
UNEXPECTED = "Something went wrong inside Research Assistant ({}). Ask again; `research logs` has the details."
UNSAVED = "This answer is not saved yet, because the database failed. Copy it, in case the server stops first."
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Job:
    respond: Callable[[Run, Channel], Coroutine[Any, Any, dict[str, object]]]  # returns the fields of the result
    model: str
    is_slow: bool
    attended: bool  # someone follows the run, and can approve what it asks
    token_limit: int | None = None


class Execution:
    """Its methods are for the runs' event loop."""

    def __init__(self, run: Run, job: Job, place: Place, store: Callable[[Event], Future[None]]) -> None:
        self.run = run
        self.is_saved = True
        self._job = job
        self._place = place
        self._store = store
        self._channel = Channel(self._emit, self._approve, token_limit=job.token_limit)
        self._task: asyncio.Task[dict[str, object]] | None = None
        self._waiting: dict[str, asyncio.Future[ApprovalDecision]] = {}
        self._stopped = self._ended = False

    def obey(self, order: Order) -> None:
        if order.action == "hurry":
            self._channel.hurry.set()
        elif order.action == "stop" and not self._stopped:
            self._stopped = True
            if self._task:
                self._task.cancel()
        elif order.decision and (waiting := self._waiting.get(order.request or "")) and not waiting.done():
            waiting.set_result(order.decision)

    def share_caps_with(self, other: "Execution") -> None:
        if other is not self and other.run.owner == self.run.owner:
            self._channel.beside[other.run.id] = other._channel.usage
            other._channel.beside[self.run.id] = self._channel.usage

    async def execute(self) -> Finished:
        """Return the last event. It is stored, and not yet shown."""
        current_run.set(self.run.id)
        usage, started = self._channel.usage, time.monotonic()
        log.info("Run started", extra={"facts": {"mode": self.run.question.mode, "model": self._job.model}})
        outcome = {"model": self._job.model} | await self._outcome()
        self._ended = True
        self._place.leave()
        usage.seconds = round(time.monotonic() - started, 3)
        finished = Finished(result=self.run.result(**outcome, steps_used=usage.model_calls, usage=usage))
        finished.result.exhibits = exhibits_of(self.run.log.events, finished.result.answer)
        _log_ending(finished.result)
        try:
            await asyncio.wrap_future(self._store(finished))
        except Exception as error:  # noqa: BLE001 - the user still gets the answer
            log.warning("The run could not be stored: %s", type(error).__name__)  # its message may quote the answer
            self.is_saved = False
            notices = [*finished.result.notices, UNSAVED]
            return Finished(result=finished.result.model_copy(update={"notices": notices}))
        return finished

    async def _outcome(self) -> dict[str, object]:
        async def in_turn() -> dict[str, object]:
            await self._place.wait_for_turn(self._emit)
            return await self._job.respond(self.run, self._channel)

        if self._stopped:
            return {"status": "stopped"}
        try:
            self._task = asyncio.create_task(in_turn())
            return await self._task
        except asyncio.CancelledError:
            return {"status": "stopped"}
        except ResearchError as error:
            return {"status": "failed", "error": str(error)}
        except Exception as error:
            log.exception("The run failed")
            return {"status": "failed", "error": UNEXPECTED.format(type(error).__name__)}

    def _emit(self, event: Event) -> None:
        if not self._ended:
            self.run.log.events.append(event)
            if not isinstance(event, TRANSIENT):
                self._store(event)

    async def _approve(self, request: ApprovalRequest) -> ApprovalDecision:
        """With nobody to ask, it is refused."""
        self._waiting[request.id] = answer = asyncio.get_running_loop().create_future()
        self._emit(request)
        async with self._place.stepping_aside(self._emit):
            try:
                decision = await asyncio.wait_for(answer, APPROVAL_SECONDS if self._job.attended else 0)
            except TimeoutError:
                decision = ApprovalDecision(approved=False)
            self._emit(decision)
        return decision


def _log_ending(result: Result) -> None:
    facts = {"status": result.status, "model": result.model, **result.usage.model_dump(exclude={"by_model"})}
    log.log(logging.WARNING if result.status == "failed" else logging.INFO, "Run ended", extra={"facts": facts})
