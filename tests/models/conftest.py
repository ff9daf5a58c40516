import pytest
from llama_index.core.llms import ChatMessage

from research.models import replies
from research.models.chat import ChatModel
from research.models.replies import Caller
from research.results import Usage
from research.settings import PROVIDERS, Settings
from tests.models.server import ModelServer

KEY = "secret-key-one"
MESSAGES = [ChatMessage(role="system", content="Be brief."), ChatMessage(role="user", content="When did it open?")]


@pytest.fixture
def server():
    server = ModelServer()
    yield server
    server.close()


@pytest.fixture
def notices():
    return []


@pytest.fixture
def short_waits(monkeypatch):
    monkeypatch.setattr(replies, "FIRST_WAIT_SECONDS", 0)


@pytest.fixture
def caller_for(server, notices, short_waits):
    def connect(model, key=KEY, **changes):
        setting = PROVIDERS[model.partition(":")[0]].key or "openai_api_key"
        settings = Settings(**server.addresses | {setting: key} | changes)
        return Caller(model, ChatModel(model, settings).loader.get(), Usage(), lambda e: notices.append(e.text))

    return connect
