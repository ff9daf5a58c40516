"""What is stored of a run's events."""

from contextlib import closing

from research.events import ApprovalRequest
from research.questions import Question
from research.runs.store import RunStore
from research.storage.database import Database


def test_an_outside_tools_argument_is_not_taken_for_a_stored_source(tmp_path):
    request = ApprovalRequest(tool="papers/deep_research", arguments={"source": ["arxiv"]}, effect="Run it?")
    with closing(Database(tmp_path / "research.sqlite3")) as database:
        store = RunStore(database)
        run = store.create("local", Question(question="Who?"), None, lambda _: None)
        store.append(run, request)
        assert store.get(run.id).log.events == [request]
