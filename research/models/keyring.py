"""One client for each of a provider's keys. A key that meets a limit rests while the others work."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from llama_index.core.llms import LLM

REFUSED_SECONDS = 3600


class Keyring:
    def __init__(self, clients: Sequence["LLM"]) -> None:
        self.clients = clients
        self._rests_until = [0.0] * len(clients)
        self._refused_until = [0.0] * len(clients)
        self._last = -1

    def order(self) -> list[int]:
        """The keys' places, for one request. Those that are ready take turns, and resting ones come last.

        Refused keys are left out, unless all are: the user may have topped an account up since.
        """
        self._last = (self._last + 1) % len(self.clients)
        in_turn = [*range(self._last, len(self.clients)), *range(self._last)]
        now = time.monotonic()
        usable = [place for place in in_turn if self._refused_until[place] <= now]
        return sorted(usable or in_turn, key=lambda place: max(self._rests_until[place], now))

    def rest(self, place: int, seconds: float) -> None:
        self._rests_until[place], self._refused_until[place] = time.monotonic() + seconds, 0

    def refuse(self, place: int) -> None:
        self._refused_until[place] = time.monotonic() + REFUSED_SECONDS
