"""Stores runs' events in order, off the event loop. What the database can't take now is stored once it can."""

import logging
import threading
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from research.errors import ServiceError
from research.events import Event, Finished
from research.runs.store import Run, RunStore

RETRY_SECONDS = 1
log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, store: RunStore) -> None:
        self._store = store
        self._thread = ThreadPoolExecutor(1, "run-log")
        self._waiting: deque[tuple[Run, Event]] = deque()
        self._retry: threading.Timer | None = None

    def add(self, run: Run, event: Event) -> Future[None]:
        """A run's last event is stored when its future succeeds."""
        return self._thread.submit(self._add, run, event)

    def is_behind(self, run: Run) -> bool:
        return any(waiting.id == run.id for waiting, _ in self._waiting.copy())

    def close(self) -> None:
        self._thread.shutdown()
        if self._retry:
            self._retry.cancel()

    def _add(self, run: Run, event: Event) -> None:
        self._waiting.append((run, event))
        if len(self._waiting) == 1 or isinstance(event, Finished):  # in an outage, each try may wait for a timeout
            self._catch_up(event)

    def _catch_up(self, newest: Event | None = None) -> None:
        if self._retry:
            self._retry.cancel()
        while self._waiting:
            run, event = self._waiting[0]
            try:
                self._store.append(run, event)
            except ServiceError:
                self._retry = threading.Timer(RETRY_SECONDS, self._try_again)
                self._retry.daemon = True
                self._retry.start()
                raise
            except Exception:  # waiting won't mend it, and it must not hold up the others
                log.exception("An event could not be stored")
                if event is newest:
                    self._waiting.popleft()
                    raise
            self._waiting.popleft()

    def _try_again(self) -> None:
        with suppress(RuntimeError):  # closed meanwhile
            self._thread.submit(self._catch_up)
