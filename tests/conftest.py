import asyncio
import os
import re
import threading
import traceback

import pytest
from hypothesis import settings as hypothesis_settings
from sqlalchemy import Engine, event

from research.assistant import Assistant
from research.installation import Installation
from research.questions import Question
from research.settings import Settings
from tests.samples import ARTICLES
from tests.stand_in import StandIn

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")

# No test may pick up a developer's keys or settings, and so reach a real service.
for name in list(os.environ):
    if re.match(r"RESEARCH_|GEMINI_|GOOGLE_|OPENAI_|TAVILY_|GROQ_|ANTHROPIC_|OLLAMA_|SERPER_|SEARXNG_|OTEL_", name):
        del os.environ[name]
Settings.model_config["env_file"] = None


def loopback_settings(web, folder):
    return {
        "research_data_dir": folder,
        "research_model": "openai:scripted",
        "research_search": "tavily",
        "research_allow_hosts": web.host,
        "openai_base_url": f"{web.url}/v1",
        "google_gemini_base_url": web.url,
        "groq_base_url": web.url,
        "anthropic_base_url": web.url,
        "ollama_host": web.url,
        "tavily_base_url": web.url,
        "serper_base_url": f"{web.url}/serper",
        "wikipedia_base_url": f"{web.url}/wikipedia/{{language}}",
        "arxiv_base_url": f"{web.url}/arxiv",
        "open_meteo_base_url": f"{web.url}/meteo",
        "google_translate_base_url": f"{web.url}/translate",
        "gmail_base_url": web.url,
    }


@pytest.fixture(scope="session")
def stand_in():
    server = StandIn()
    yield server
    server.shutdown()


@pytest.fixture
def web(stand_in):
    stand_in.reset()
    stand_in.articles = dict(ARTICLES)
    yield stand_in
    stand_in.release.set()


@pytest.fixture
def storage():
    """Settings for where the data is. The storage tests replace this, to run on PostgreSQL too."""
    return {}


@pytest.fixture
def forbid_sql_on_event_loop():
    """A statement on the runs' shared event loop would stall every other run."""
    stacks = []

    def record_statement(*_):
        is_on_loop = asyncio._get_running_loop() and threading.current_thread() is not threading.main_thread()
        frames = traceback.extract_stack() if is_on_loop else []
        if own_frames := [
            frame for frame in frames if re.search(r"research.(agent|tools|runs|knowledge|web).", frame.filename)
        ]:
            stacks.append("".join(traceback.format_list(own_frames[-2:])))

    event.listen(Engine, "before_cursor_execute", record_statement)
    yield
    event.remove(Engine, "before_cursor_execute", record_statement)
    assert not stacks, stacks[0]


@pytest.fixture
def open_assistant(web, tmp_path, storage, forbid_sql_on_event_loop):
    """Each call closes the last assistant and opens the same data folder again, as a restart does."""
    opened = []

    def reopen(**changes):
        if opened:
            opened.pop().close()
        opened.append(Installation(Settings(**loopback_settings(web, tmp_path / "data") | storage | changes)))
        return Assistant(opened[0])

    yield reopen
    for installation in opened:
        installation.close()


@pytest.fixture
def assistant(open_assistant):
    return open_assistant()


def ask(assistant, question, **options):
    return list(assistant.ask(Question(question=question, **options)))[-1].result


def tools_used(result):
    return [step.tool for step in result.trace if step.type == "tool_call"]
