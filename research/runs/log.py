"""A run's events as they happen. Any number of readers follow it, each at its own position."""

import time
from collections.abc import Iterator, Sequence

from research.events import ApprovalDecision, ApprovalRequest, Event, Finished
from research.results import Result

POLL_SECONDS = 0.02


class RunLog:
    def __init__(self, events: Sequence[Event] = ()) -> None:
        self.events = list(events)  # only ever appended to, so readers need no lock

    @property
    def result(self) -> Result | None:
        last = self.events[-1] if self.events else None
        return last.result if isinstance(last, Finished) else None

    @property
    def pending(self) -> ApprovalRequest | None:
        """What the run waits for its user to decide."""
        kinds = ApprovalRequest | ApprovalDecision | Finished  # concurrent calls may add other events meanwhile
        last = next((event for event in reversed(self.events) if isinstance(event, kinds)), None)
        return last if isinstance(last, ApprovalRequest) else None

    def follow(self) -> Iterator[Event]:
        """Every event from the start, up to and including the result."""
        position = 0
        while self.result is None or position < len(self.events):
            if position < len(self.events):
                yield self.events[position]
                position += 1
            else:
                time.sleep(POLL_SECONDS)
