"""What every reader is given."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from research.errors import BadInputError
from research.events import Progress
from research.web.characters import decode, is_binary, one_line

MEGABYTE = 2**20


@dataclass(frozen=True)
class Limit:
    amount: int
    unit: str


# A file can name one stored text or cell many times over, so its size doesn't bound what it holds.
CHARACTERS = Limit(100_000_000, "characters")
CELLS = Limit(5_000_000, "cells")


@dataclass(frozen=True)
class File:
    data: bytes
    name: str
    charset: str | None = None
    url: str | None = None
    report: Callable[[Progress], None] | None = None
    _spent: Counter[str] = field(default_factory=Counter)

    @property
    def label(self) -> str:
        """The name as it may be shown."""
        return one_line(self.name) or one_line(self.url or "") or "The file"

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name.strip()).suffix.lower()

    def text(self) -> str:
        text = decode(self.data, self.charset, self.url)
        if is_binary(text):
            raise self.refusal("holds binary data, not text. Save it as UTF-8 text or as a PDF, and add that.")
        return text

    def check(self, limit: Limit, amount: float) -> None:
        if amount > limit.amount:
            raise self.refusal(f"is over the limit of {limit.amount:,} {limit.unit}. Split it and add the parts.")

    def spend(self, limit: Limit, amount: int) -> None:
        """Count towards a limit on the whole file."""
        self._spent[limit.unit] += amount
        self.check(limit, self._spent[limit.unit])

    def locked(self) -> BadInputError:
        return self.refusal("needs a password. Save a copy without one, and add that.")

    def refusal(self, cause_and_remedy: str) -> BadInputError:
        return BadInputError(f"{self.label} {cause_and_remedy}")
