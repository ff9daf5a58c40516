"""Calls the real services that your settings name, which may cost a little. Run it with `make test-live`.

It runs without tests/conftest.py, which hides keys, and RESEARCH_LIVE with them, from every other test.
"""

import os

import httpx
import pytest
from llama_index.core.llms import ChatMessage

from research.agent.prompts import WITH_TOOLS
from research.agent.steps import read_arguments, read_step
from research.models.chat import ChatModel
from research.models.replies import Caller, KeyRefusedError, ToolSpec
from research.questions import Filters
from research.results import Usage
from research.settings import PROVIDERS, SEARCHES, load_settings, model_name
from research.web.providers import KINDS

if os.environ.get("RESEARCH_LIVE") != "1":
    pytest.skip("calls real services: run `make test-live`", allow_module_level=True)

SETTINGS = load_settings()
SEARCH = ToolSpec("search_web", "Search the web.", {"type": "object", "properties": {"query": {"type": "string"}}})


def is_set(*names):
    return any(getattr(SETTINGS, name, None) for name in names if name)


def models():
    """Those that are listed, and the default of each other provider with a key or an address."""
    listed = SETTINGS.research_model or []
    others = PROVIDERS.keys() - {name.partition(":")[0] for name in listed}
    defaults = [model_name(name) for name in sorted(others) if is_set(PROVIDERS[name].key, PROVIDERS[name].address)]
    return [name for name in (*listed, *defaults) if not name.startswith("local:")]


def searches():
    named = SETTINGS.research_search or []
    return [name for name in SEARCHES if name in named or is_set(f"{name}_api_key", f"{name}_url")]


def key_setting(model):
    return PROVIDERS[model.partition(":")[0]].key


def caller(model, settings=SETTINGS):
    return Caller(model, ChatModel(model, settings).loader.get(), Usage(), print)


@pytest.mark.parametrize("model", models())
async def test_a_model_replies_and_reports_its_tokens(model):
    question = [ChatMessage(role="user", content="What is the capital of France? Reply in one word.")]
    for llm in caller(model).keyring.clients:  # one for each key
        *_, last = [chunk async for chunk in await llm.astream_chat(question)]
        assert "paris" in last.message.content.lower()
        assert last.additional_kwargs.keys() == {"prompt_tokens", "completion_tokens"}


@pytest.mark.parametrize("model", models())
async def test_a_model_can_ask_for_a_tool(model):
    rules = WITH_TOOLS.format(tools=f"{SEARCH.name}(query): {SEARCH.description}")
    request = "Use search_web to find today's news from Lisbon."
    messages = [ChatMessage(role="system", content=rules), ChatMessage(role="user", content=request)]
    reply = await caller(model).reply(messages, lambda text: read_step(text).overran, offered=[SEARCH])
    step = read_step(reply.text)
    assert step.tool == SEARCH.name, f"Use this model in quick mode only. It wrote: {reply.text}"
    assert "lisbon" in str(read_arguments(step.argument_text)).lower()


@pytest.mark.parametrize("model", [model for model in models() if is_set(key_setting(model))])
async def test_a_wrong_key_is_named(model):
    wrong = load_settings(**{key_setting(model): "not-a-real-key"})
    with pytest.raises(KeyRefusedError, match="rejected the API key"):
        await caller(model, wrong).reply([ChatMessage(role="user", content="Hello")])


@pytest.mark.parametrize("name", searches())
async def test_a_search_finds_pages(name):
    async with httpx.AsyncClient(timeout=30) as http:
        provider = KINDS[name](SETTINGS, http)
        try:
            hits = await provider.search("history of the Normans in Normandy", Filters())
        finally:
            await provider.close()
    assert all(hit.url.startswith("http") for hit in hits)
    assert any("norman" in f"{hit.title} {hit.excerpt}".lower() for hit in hits)
