"""Every released storage format keeps opening. The files in tests/stores are never edited or made again."""

import gzip
from pathlib import Path

import pytest

from research.accounts.shares import open_share
from research.questions import Filters
from tests.conftest import ask
from tests.samples import BRIDGE, BRIDGE_FACT, BRIDGE_QUESTION
from tests.stand_in import answer

STORES = sorted((Path(__file__).parents[1] / "stores").glob("format-*.sqlite3.gz"))


def test_each_migration_has_its_store():
    migrations = Path(__file__).parents[2] / "research/storage/migrations/versions"
    assert len(STORES) == len(list(migrations.glob("0*.py")))


@pytest.fixture
def assistant(store, open_assistant, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "research.sqlite3").write_bytes(gzip.decompress(store.read_bytes()))
    return open_assistant()


@pytest.mark.parametrize("store", STORES[1:], ids=lambda path: path.name)
def test_keeps_accounts_keys_shares_and_workspaces(assistant):
    installation = assistant.installation
    ada = installation.users.with_password("ada", "correct horse", "127.0.0.1")
    holder = installation.credentials.holder("rak_of-the-test-store", "key")
    assert (ada.id, ada.is_admin, holder.id, holder.scope) == (assistant.user.id, True, ada.id, "read")
    shared = open_share(installation.database, installation.runner.store, "of-the-test-store")
    assert shared.answer == f"{BRIDGE_FACT} [1]."
    (conversation,) = assistant.conversations.find("", 9)
    assert assistant.workspace(conversation.id).read("notes/span.csv") == b"span\n412\n"


@pytest.mark.parametrize("store", STORES, ids=lambda path: path.name)
def test_opens_whole(assistant, web):
    sources = {source.title: source for source in assistant.sources.newest(9)}
    assert {title: (source.kind, source.tags) for title, source in sources.items()} == {
        BRIDGE: ("web", []),
        "report.pdf": ("file", []),
        "Café audit": ("text", ["finance"]),
    }
    assert assistant.sources.original(sources["report.pdf"].id).startswith(b"%PDF")
    assert assistant.search("How much does the reservoir hold?", 1, Filters())[0].location == "p. 3"

    (conversation,) = assistant.conversations.find("", 9)
    assert (conversation.title, conversation.pinned, conversation.tags) == ("Bridges", True, ["roads"])
    (run,) = assistant.runs.in_conversation(conversation.id)
    assert run.question.web is None  # a stored default must not become an explicit choice
    assert [event.type for event in run.log.events][-4:] == ["tool_call", "tool_result", "thought", "finished"]
    assert (run.log.result.answer, run.log.result.claims[0].verdict) == (f"{BRIDGE_FACT} [1].", "supported")
    assert [past.id for past in assistant.memory.recall(BRIDGE_QUESTION, "another")] == [run.id]
    assert [past.id for past in assistant.conversations.citing(sources[BRIDGE].id, 9)] == [run.id]

    (spent,) = assistant.spent(days=100_000)
    assert (spent.day, spent.model) == (run.started_at.date(), "openai:scripted")
    assert (spent.questions, spent.cited, spent.from_memory, spent.searches) == (1, 1, 0, 1)
    assert (spent.model_calls, spent.prompt_tokens, spent.output_tokens) == (2, 200, 20)
    pdf_bytes = len(assistant.sources.original(sources["report.pdf"].id))
    assert assistant.installation.database.value(assistant.quotas.owner.stored_bytes()) > pdf_bytes

    web.replies = [answer("Its main span is 412 metres long.")]
    assert ask(assistant, "And its span?", conversation=conversation.id).sources[0].title == BRIDGE
