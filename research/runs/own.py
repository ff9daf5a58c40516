"""One user's runs. Anyone else's don't exist here."""

import time
from collections.abc import Sequence

from research.errors import BadInputError, NotFoundError
from research.events import ApprovalDecision
from research.questions import checked_plan
from research.runs.log import POLL_SECONDS
from research.runs.orders import Order
from research.runs.runner import Runner
from research.runs.store import NO_SUCH_RUN, Run

STOP_SECONDS = 10


class Runs:
    def __init__(self, runner: Runner, owner: str) -> None:
        self._runner = runner
        self._owner = owner

    def get(self, run_id: str) -> Run:
        if (run := self._runner.get(run_id)).owner != self._owner:
            raise NotFoundError(NO_SUCH_RUN)
        return run

    def in_conversation(self, conversation: str, last: int | None = None) -> list[Run]:
        return self._runner.in_conversation(conversation, self._owner, last)

    def count_attachments(self, conversation: str) -> int:
        return self._runner.store.count_attachments(conversation, self._owner)

    def chosen_model(self, conversation: str) -> str | None:
        return self._runner.store.chosen_model(conversation, self._owner)

    def stop(self, run_id: str) -> None:
        self._runner.send(Order(run=self.get(run_id).id, action="stop"))

    def end_all_in(self, conversation: str) -> None:
        """Stop its runs that are under way, and wait a while for them to end."""
        under_way = [run for run in self.in_conversation(conversation) if run.log.result is None]
        for run in under_way:
            self._runner.send(Order(run=run.id, action="stop"))
        deadline = time.monotonic() + STOP_SECONDS
        while any(run.log.result is None for run in under_way) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)

    def hurry(self, run_id: str) -> None:
        """End the research, and answer from what has been found."""
        self._runner.send(Order(run=self.get(run_id).id, action="hurry"))

    def decide(
        self, run_id: str, approved: bool, request_id: str | None = None, plan: Sequence[str] | None = None
    ) -> None:
        """With `request_id`, a late click can't approve a later request that the user has not seen."""
        request = self.get(run_id).log.pending
        if request is None or request_id not in (None, request.id):
            raise BadInputError("This run is not waiting for that approval.")
        decision = ApprovalDecision(approved=approved, questions=None if plan is None else checked_plan(plan))
        self._runner.send(Order(run=run_id, action="decide", request=request.id, decision=decision))
