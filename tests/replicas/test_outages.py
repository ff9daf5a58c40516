import pytest

from research.assistant import Assistant
from research.errors import BadInputError, ServiceError
from research.installation import Installation
from research.knowledge import library
from research.questions import Question
from research.runs import replicas, runner
from research.runs.execution import UNSAVED
from research.settings import Settings
from tests.conftest import ask, loopback_settings
from tests.knowledge.test_knowledge_base import by_vector, fill
from tests.samples import ARTICLES, BRIDGE
from tests.servers import chroma, eventually, free_port, on_servers, postgres
from tests.stand_in import Slow, answer


@pytest.fixture
def storage():
    return on_servers()


@pytest.fixture
def another_replica(web, storage, tmp_path):
    return lambda **changes: Installation(Settings(**loopback_settings(web, tmp_path / "other") | storage | changes))


def test_without_chroma_searches_say_so_and_nothing_is_lost(assistant, web, monkeypatch):
    monkeypatch.setattr(library, "RETRY_SECONDS", 0.1)
    doomed = fill(assistant).add_text("Audit", "The audit is in May.")
    chroma().stop()
    with pytest.raises(ServiceError, match="Chroma server"):
        by_vector(assistant)
    for title in ("Ferry", "Harbour"):
        assistant.knowledge.add_text(title, f"The {title} is closed on Sundays.")
    assistant.knowledge.delete([doomed.id])
    assistant.knowledge.chores.finish(0.3)

    server = chroma()
    assistant.knowledge.chores.finish(60)
    passages = sum(source.passages for source in assistant.sources.newest(9))
    assert (assistant.sources.count(), server.count()) == (len(ARTICLES) + 2, passages)
    server.lose_data()
    assert by_vector(assistant) == [BRIDGE]
    assert server.count() == passages


def test_a_replica_that_starts_before_chroma_recovers(assistant, web):
    web.replies = [answer("Hello.")]
    chroma().stop()
    assert "Chroma server" in ask(assistant, "Hi").error
    chroma()
    assert ask(assistant, "Hi").answer == "Hello."


def test_an_answer_that_ends_while_postgres_is_down_is_stored_afterwards(assistant, web, another_replica, monkeypatch):
    monkeypatch.setattr(runner, "SWEEP_SECONDS", 0)
    web.replies = [Slow("Thought: Easy.\nAnswer: Hel", "lo.")]
    with another_replica() as other:
        run = assistant.start(Question(question="Hi"))
        eventually(lambda: web.prompts)
        postgres().stop()
        with pytest.raises(ServiceError, match="database could not be reached"):
            assistant.add_text("Audit", "The audit is in May.")
        web.release.set()
        assert eventually(lambda: run.log.result).notices == [UNSAVED]

        postgres()
        stored = eventually(lambda: Assistant(other).runs.get(run.id).log.result)
        assert (stored.status, stored.answer, stored.notices) == ("answered", "Hello.", [])
    eventually(lambda: not assistant.runs.get(run.id).log.result.notices)
    assert assistant.add_text("Audit", "The audit is in May.").passages == 1


def test_a_replica_that_is_slow_to_reconnect_keeps_its_run(assistant, web, another_replica, monkeypatch):
    monkeypatch.setattr(runner, "SWEEP_SECONDS", 0)
    monkeypatch.setattr(replicas, "GRACE_SECONDS", 600)
    monkeypatch.setattr(replicas, "RECONNECT_SECONDS", 600)
    web.replies = [Slow("Thought: Easy.\nAnswer: Hel", "lo.")]
    run = assistant.start(Question(question="Hi"))
    eventually(lambda: web.prompts)
    postgres().stop()
    postgres()
    with another_replica() as other:  # it looks for lost runs as it starts
        web.release.set()
        assert eventually(lambda: Assistant(other).runs.get(run.id).log.result).answer == "Hello."


@pytest.mark.parametrize(
    ("changes", "error", "cause"),
    [
        ({"research_embedding_model": "sentence-transformers/all-MiniLM-L12-v2"}, ServiceError, "stop every replica"),
        ({"research_chroma_url": None}, ServiceError, "all need RESEARCH_CHROMA_URL"),
        ({"research_database_url": "mysql://me:hunter2@127.0.0.1/db"}, BadInputError, "should look like"),
        ({"research_database_url": f"postgres://me:hunter2@127.0.0.1:{free_port()}/db"}, ServiceError, "not be opened"),
    ],
    ids=["another embedding model", "an index of its own", "not PostgreSQL", "no server"],
)
def test_a_replica_that_is_set_up_wrongly_does_not_start(assistant, another_replica, changes, error, cause):
    with pytest.raises(error, match=cause) as refusal:
        another_replica(**changes)
    assert "hunter2" not in str(refusal.value)
