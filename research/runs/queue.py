"""Bounds how many runs work at once, and how many may wait."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from research.errors import LimitError
from research.events import Emit, Progress

RETRY_SECONDS = 5


class Lane:
    def __init__(self, working: int, waiting: int) -> None:
        self._places = threading.BoundedSemaphore(working + waiting)
        self._turns = asyncio.Semaphore(working)

    def enter(self) -> "Place":
        if not self._places.acquire(blocking=False):
            raise LimitError("The server is answering as many questions as it can. Try again shortly.", RETRY_SECONDS)
        return Place(self._places, self._turns)


class Place:
    def __init__(self, places: threading.Semaphore, turns: asyncio.Semaphore) -> None:
        self._places = places
        self._turns = turns
        self._has_turn = False

    async def wait_for_turn(self, emit: Emit) -> None:
        if self._turns.locked():
            emit(Progress(text="Waiting for other questions to finish"))
        self._has_turn = await self._turns.acquire()

    @asynccontextmanager
    async def stepping_aside(self, emit: Emit) -> AsyncIterator[None]:
        """A run that waits for its user lets another work."""
        self._end_turn()
        yield
        await self.wait_for_turn(emit)

    def leave(self) -> None:
        self._end_turn()
        self._places.release()

    def _end_turn(self) -> None:
        if self._has_turn:
            self._has_turn = False
            self._turns.release()
