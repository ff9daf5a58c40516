"""Work that goes on behind the answers, and gives way to them."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

GIVE_WAY_SECONDS = 10  # bounded, so that a busy server still gets its chores done
Chore = Callable[[], object]
log = logging.getLogger(__name__)


class Chores:
    def __init__(self) -> None:
        self._due: dict[Chore, float] = {}  # a chore that is already waiting is not added twice
        self._changed = threading.Condition()
        self._answering = 0
        self._working = self._closed = False
        self._thread = threading.Thread(target=self._work, name="chores", daemon=True)
        self._thread.start()

    def add(self, chore: Chore, after_seconds: float = 0) -> None:
        with self._changing():
            due = time.monotonic() + after_seconds
            self._due[chore] = min(due, self._due.get(chore, due))

    def held_back(self) -> AbstractContextManager[None]:
        """While a question is being answered."""
        return self._counting(1)

    def let_through(self) -> AbstractContextManager[None]:
        """Within `held_back`, while the answer waits for its user."""
        return self._counting(-1)

    def give_way(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._closed or not self._answering, GIVE_WAY_SECONDS)

    def finish(self, seconds: float | None) -> None:
        with self._changing():
            self._due = dict.fromkeys(self._due, 0)
        with self._changed:
            self._changed.wait_for(lambda: not (self._due or self._working), seconds)

    def close(self) -> None:
        """Drop what has not begun. Passages left without vectors are taken up at the next start."""
        with self._changing():
            self._closed = True
        self._thread.join(timeout=10)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._changed:
            yield
            self._changed.notify_all()

    @contextmanager
    def _counting(self, change: int) -> Iterator[None]:
        with self._changing():
            self._answering += change
        try:
            yield
        finally:
            with self._changing():
                self._answering -= change

    def _next(self) -> Chore | None:
        with self._changed:
            self._working = False
            self._changed.notify_all()
            while not self._closed:
                chore = min(self._due, key=self._due.__getitem__, default=None)
                if chore and self._due[chore] <= time.monotonic():
                    del self._due[chore]
                    self._working = True
                    return chore
                self._changed.wait(self._due[chore] - time.monotonic() if chore else None)
            return None

    def _work(self) -> None:
        while chore := self._next():
            self.give_way()
            try:
                if not self._closed:
                    chore()
            except Exception:
                log.exception("Background work failed")
