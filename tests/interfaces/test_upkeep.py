"""`research setup`, `doctor` and `users`."""

from contextlib import closing

import pytest
from typer.testing import CliRunner

from research.access import SEARCH_SERVICES, checked_changes, shown_address
from research.accounts.credentials import Credentials
from research.accounts.users import Users
from research.cli.main import app
from research.connection import change_settings
from research.errors import BadInputError, NotFoundError
from research.settings import Settings, load_settings
from research.storage.database import Database
from research.storage.folder import DataFolder
from tests.conftest import loopback_settings
from tests.interfaces.conftest import research
from tests.servers import on_servers
from tests.stand_in import Raw


@pytest.fixture
def command(web, tmp_path, monkeypatch):
    """Runs in this process, which saves starting one. An empty setting is one that is not set."""
    web.articles["Planets"] = "The Solar System has eight planets."

    def run(*arguments, typed="", **changes):
        for name, value in (loopback_settings(web, tmp_path / "data") | changes).items():
            monkeypatch.setenv(name.upper(), str(value))
        return CliRunner().invoke(app, arguments, typed)

    return run


def test_setup_stores_and_tries_what_was_entered(command, web):
    web.replies = ["OK"]
    typed = f"openai\n{web.url}/v1\nmodel-key-1\nmy-model\ntavily\nsearch-key-1\n"
    open_ = dict.fromkeys(("research_model", "research_search", "openai_base_url"), "")
    done = command("setup", typed=typed, **open_)
    assert (done.exit_code, "✓ Model openai:my-model" in done.stdout, "✓ Search Tavily" in done.stdout) == (
        0,
        True,
        True,
    )
    assert [request["headers"]["authorization"] for request in web.requests if "body" in request] == [
        "Bearer model-key-1",
        "Bearer search-key-1",
    ]
    assert "key-1" not in done.output

    web.replies = [Raw({"error": {}}, 401)]
    assert command("setup", typed=f"\n{web.url}/other/v1\n\n\n\n\n", **open_).exit_code == 1
    assert "model-key-1" not in str(web.received("/other/v1")[-1]["headers"])
    assert load_settings().api_keys("tavily_api_key") == ["search-key-1"]


@pytest.mark.parametrize(("typed", "cause"), [("gemini\n\n", "needs a key"), ("gemini\nkey-1\n", "input ended")])
def test_an_unfinished_setup_saves_nothing(command, tmp_path, typed, cause):
    assert cause in str(command("setup", typed=typed, research_model="").exception)
    assert not (tmp_path / "data" / "settings.json").exists()


def test_a_stored_key_never_follows_an_address(monkeypatch):
    settings = Settings(openai_api_key="stored", openai_base_url="http://127.0.0.1:1/v1")
    for address in ("http://127.0.0.1:2/v1", None):
        with pytest.raises(BadInputError, match="Enter the key again"):
            checked_changes(settings, {"openai_base_url": address})
        assert checked_changes(settings, {"openai_base_url": address, "openai_api_key": "entered"})
    with pytest.raises(BadInputError, match="Copy it again"):
        checked_changes(settings, {"openai_api_key": "sk-abc…"})
    monkeypatch.setenv("OPENAI_API_KEY", "stored")
    with pytest.raises(BadInputError, match="OPENAI_API_KEY is set"):
        checked_changes(settings, {"openai_api_key": "entered"})


def test_an_address_is_shown_without_its_password():
    settings = Settings(searxng_url="http://ann:secret@127.0.0.1:1/")
    assert shown_address(settings, SEARCH_SERVICES["searxng"]) == "http://127.0.0.1:1/"


def test_doctor_tries_each_key_and_downloads_nothing(command, web):
    web.replies = ["OK", Raw({"error": {}}, 401)]
    web.routes["/search"] = Raw({"detail": {"error": "Unauthorized"}}, 401)
    done = command("doctor", research_model="openai:scripted,local:nobody/absent", openai_api_key="good-key,bad-key")
    assert [line.partition(": ")[0] for line in done.stdout.splitlines()][:9] == [
        "✓ Model openai:scripted, key 1 of 2",
        "✗ Model openai:scripted, key 2 of 2",
        "! Model local:nobody/absent",
        "✗ Search Tavily",
        "✓ Database",
        "✓ Chroma",
        "✓ Embedding model",
        "✓ Ranking model",
        "✓ Checking model",
    ]
    assert (done.exit_code, "OPENAI_API_KEY" in done.stdout, "bad-key" in done.output) == (1, True, False)


def test_doctor_names_a_damaged_database_and_index(command, web, tmp_path):
    web.replies = ["OK"]
    (tmp_path / "data" / "chroma").mkdir(parents=True)
    for file in ("research.sqlite3", "chroma/chroma.sqlite3"):
        (tmp_path / "data" / file).write_bytes(b"not a database" * 100)
    failures = [line for line in command("doctor").stdout.splitlines() if line.startswith("✗")]
    assert [("restore" in line, "reindex" in line) for line in failures] == [(True, False), (False, True)]


def test_doctor_passes_beside_a_server(server, web):
    web.replies, web.articles["Planets"] = ["OK"], "The Solar System has eight planets."
    done = research(server.env, "doctor")
    assert (done.returncode, f"✓ Chroma: The server at {server.url}" in done.stdout) == (0, True), done.stdout


def test_a_change_goes_through_a_running_server(server, monkeypatch):
    monkeypatch.setenv("RESEARCH_DATA_DIR", server.env["RESEARCH_DATA_DIR"])
    assert "groq" not in str(server.api.get("/models").json()["offered"])
    try:
        assert change_settings(load_settings(), {"groq_api_key": "groq-key"}).api_keys("groq_api_key") == ["groq-key"]
        assert "groq" in str(server.api.get("/models").json()["offered"])
    finally:
        change_settings(load_settings(), {"groq_api_key": None})


def test_accounts_and_keys(command, tmp_path):
    assert command("users", "add", "Ann", typed="correct horse \r\n").stdout == "Added ann, an administrator.\n"
    assert command("users", "add", "bob@example.org", "--no-password").exit_code == 0
    assert "password needs" in str(command("users", "add", "cy").exception)
    assert isinstance(command("users", "key", "cy").exception, NotFoundError)
    (key,) = command("users", "key", "bob@example.org", "--scope", "read", "--days", "2").stdout.splitlines()

    with closing(Database(DataFolder(load_settings()).database)) as database:
        users, credentials = Users(database), Credentials(database)
        assert users.with_password("ann", "correct horse ", "").is_admin
        bob = credentials.holder(key, "key")
        assert bob.scope == "read"
        assert credentials.of(bob, "key")[0].expires_at
        command("users", "disable", bob.name)
        assert credentials.holder(key, "key") is None
        assert command("users", "list").stdout == "ann\tadministrator\nbob@example.org\tdisabled, no password\n"
        command("users", "enable", bob.name)
        command("users", "password", bob.name, typed="battery staple\n")
        assert users.with_password(bob.name, "battery staple", "").id == bob.id


def test_users_and_doctor_reach_postgres_and_a_chroma_server(command, web):
    web.replies, servers = ["OK"], on_servers()
    command("users", "add", "ann", typed="correct horse\n", **servers)
    with closing(Database(servers["research_database_url"])) as database:
        assert Users(database).named("ann").is_admin
    shown = command("doctor", **servers).stdout
    assert ("✓ Database: PostgreSQL" in shown, "✓ Chroma: The server replied" in shown) == (True, True)
    assert "Replicas take their settings" in str(command("setup", **servers).exception)
