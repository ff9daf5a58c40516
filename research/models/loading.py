"""Loads each local model once per process, in the background, with progress that any waiter can show."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from research.events import Emit, Progress, Report

T = TypeVar("T")

# Libraries that import each other deadlock when two threads import them at once.
importing = threading.RLock()


class Loader(Generic[T]):
    def __init__(self, label: str, load: Callable[[Report], T]) -> None:
        self.progress = Progress(text=f"Loading {label}")
        self._load = load
        self._lock = threading.Lock()
        self._future: Future[T] | None = None

    @property
    def ready(self) -> bool:
        return self._future is not None and self._future.done() and self._future.exception() is None

    def start(self) -> Future[T]:
        """Begin to load, unless that is under way or done. A load that failed is tried again."""
        with self._lock:
            if self._future is None or (self._future.done() and not self.ready):
                self._future = Future()
                threading.Thread(target=self._run, args=(self._future,), daemon=True).start()
            return self._future

    def get(self) -> T:
        return self.start().result()

    async def wait(self, emit: Emit) -> T:
        """A waiter that is cancelled leaves the load going, for the next one."""
        future, shown = self.start(), None
        while not future.done():
            if self.progress != shown:
                emit(shown := self.progress)
            await asyncio.sleep(0.05)
        return future.result()

    def _run(self, future: Future[T]) -> None:
        try:
            future.set_result(self._load(self._report))
        except Exception as error:  # noqa: BLE001 - handed to every waiter
            future.set_exception(error)
        except BaseException as error:  # noqa: BLE001 - a panic in a Rust library must not leave waiters waiting
            future.set_exception(RuntimeError(repr(error)))

    def _report(self, progress: Progress) -> None:
        self.progress = progress
