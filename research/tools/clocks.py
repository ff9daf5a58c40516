"""The nested timeouts of one run, which pause while the user decides on an approval."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager


class Clocks:
    def __init__(self) -> None:
        self._timeouts: dict[asyncio.Timeout, float] = {}  # outermost first, with the seconds left when paused
        self._pause_count = 0
        self._lock = asyncio.Lock()

    @property
    def remaining_seconds(self) -> float:
        """Of the outermost timeout; infinite if there is none."""
        for timeout, paused_seconds in self._timeouts.items():
            deadline = timeout.when()
            return paused_seconds if deadline is None else deadline - asyncio.get_running_loop().time()
        return math.inf

    @asynccontextmanager
    async def limit_time(self, seconds: float) -> AsyncIterator[None]:
        async with asyncio.timeout(None if self._pause_count else seconds) as timeout:
            self._timeouts[timeout] = seconds
            try:
                yield
            finally:
                del self._timeouts[timeout]

    @asynccontextmanager
    async def pause(self) -> AsyncIterator[None]:
        """Stop every timeout. Concurrent callers enter one at a time, and the timeouts resume after the last."""
        loop = asyncio.get_running_loop()
        for timeout in self._timeouts:
            if (deadline := timeout.when()) is not None and not timeout.expired():
                self._timeouts[timeout] = deadline - loop.time()
                timeout.reschedule(None)
        self._pause_count += 1
        try:
            async with self._lock:
                yield
        finally:
            self._pause_count -= 1
            for timeout, seconds in self._timeouts.items():
                if not self._pause_count and not timeout.expired():
                    timeout.reschedule(loop.time() + seconds)
