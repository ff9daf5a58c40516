"""Whole runs on hosted models: their keys, their fallbacks, and the choice between them."""

import json

import pytest

from research.errors import BadInputError
from research.models.chat import ChatModels
from research.settings import EMBEDDED_MODEL, Settings
from tests.conftest import ask, tools_used
from tests.models.conftest import KEY
from tests.models.dialects import DIALECTS
from tests.samples import BRIDGE_FACT, BRIDGE_QUESTION
from tests.stand_in import act, answer

GEMINI, OPENAI, GROQ, ANTHROPIC, OLLAMA = DIALECTS.values()
SEARCH = act("search_web", query=BRIDGE_QUESTION)
ANSWER = f"{BRIDGE_FACT} [1]."
CITED = answer(ANSWER)
ALL_KEYS = {f"{name}_api_key": f"{KEY}-{name}" for name in ("gemini", "openai", "groq", "anthropic")}


@pytest.fixture
def using(open_assistant, server, short_waits):
    return lambda models, **changes: open_assistant(research_model=models, **server.addresses | ALL_KEYS | changes)


def trace(result):
    return " ".join(step.content for step in result.trace)


def providers_asked(server):
    paths = {dialect.path: name for name, dialect in DIALECTS.items()}
    return [paths.get(request.path, "gemini") for request in server.requests]


def test_a_gemini_key_alone_completes_a_run_through_a_hiccup(using, server):
    server.replies = [GEMINI.reply(SEARCH), GEMINI.limited(0), GEMINI.reply(CITED)]
    result = ask(using(None), BRIDGE_QUESTION)

    assert (result.answer, result.model, result.usage.searches) == (ANSWER, "gemini:gemini-3.8-flash", 1)
    assert (result.usage.prompt_tokens, result.usage.output_tokens) == (200, 30)
    assert [turn["role"] for turn in server.requests[-1].body["contents"]] == ["user", "model", "user"]
    assert "Trying again" in trace(result)


def test_gpt_oss_completes_a_run_with_native_calls(using, server):
    server.replies = [GROQ.call("search_web", {"query": BRIDGE_QUESTION}), GROQ.reply(ANSWER)]
    result = ask(using("groq"), BRIDGE_QUESTION)
    assert (result.answer, tools_used(result)) == (ANSWER, ["search_web"])
    assert "search_web" in [tool["function"]["name"] for tool in server.requests[0].body["tools"]]


def test_a_run_moves_to_the_next_key(using, server):
    server.replies = [GEMINI.spent(), GEMINI.reply(SEARCH), GEMINI.reply(CITED)]
    result = ask(using("gemini", gemini_api_key=f"{KEY}-a, {KEY}-b"), BRIDGE_QUESTION)
    assert [request.headers["x-goog-api-key"][-1] for request in server.requests] == ["a", "b", "b"]
    assert (result.answer, "Trying key 2 of 2" in trace(result)) == (ANSWER, True)
    assert KEY not in result.model_dump_json()


def test_a_spent_daily_quota_ends_the_run_at_once(using, server):
    server.replies = [GEMINI.spent()]
    result = ask(using("gemini"), BRIDGE_QUESTION)
    assert (result.status, result.answer, providers_asked(server)) == ("failed", "", ["gemini"])
    assert "daily quota" in result.error


def test_fallbacks_go_in_order_and_keep_the_research(using, server):
    empty = GROQ.reply("")
    server.replies = [GEMINI.reply(SEARCH), GEMINI.limited(30), empty, empty, ANTHROPIC.reply(CITED)]
    result = ask(using("gemini, groq, anthropic:claude-next, openai"), BRIDGE_QUESTION)

    assert providers_asked(server) == ["gemini", "gemini", "groq", "groq", "anthropic"]
    assert (result.answer, result.model, result.usage.searches) == (ANSWER, "anthropic:claude-next", 1)
    assert BRIDGE_FACT in json.dumps(server.requests[-1].body)
    assert "Falling back to claude-next" in trace(result)
    assert [used.model_calls for used in result.usage.by_model.values()] == [2, 2, 1]


def test_when_every_model_fails_each_cause_is_given(using, server):
    server.replies = [GROQ.bad_key(), OLLAMA.error(404, "not found")]
    error = ask(using("gemini, groq, ollama", gemini_api_key=None), "hello").error
    assert all(cause in error for cause in ("GEMINI_API_KEY is not set", "Groq rejected", "ollama pull"))


def test_an_overflow_shortens_the_prompt(using, server, web):
    web.articles |= {f"Karsel Bridge {n}": f"The Karsel Bridge opened lane {n} to traffic. " * 30 for n in range(8)}
    server.replies = [GROQ.reply(SEARCH), GROQ.overflow(), GROQ.reply(CITED)]
    result = ask(using("groq:m"), BRIDGE_QUESTION)
    refused, taken = (len(json.dumps(request.body)) for request in server.requests[1:3])
    assert (taken < refused, bool(result.answer), result.usage.searches) == (True, True, 1)


def test_a_truncated_reply_is_marked_partial(using, server):
    server.replies = [OPENAI.reply(SEARCH), OPENAI.reply(f"Answer: {ANSWER} It", "length")]
    assert ask(using("openai"), BRIDGE_QUESTION).status == "partial"


def test_a_question_chooses_among_the_models_that_are_set_up(using, server):
    assistant = using("gemini")
    server.replies = [ANTHROPIC.reply("Hello!"), GEMINI.reply("Hello!")]
    chosen, usual = ask(assistant, "hello", model="anthropic"), ask(assistant, "hello")
    assert [result.model.partition(":")[0] for result in (chosen, usual)] == ["anthropic", "gemini"]
    assert providers_asked(server) == ["anthropic", "gemini"]
    with pytest.raises(BadInputError, match="not set up here"):
        ask(assistant, "hello", model="anthropic:something-dearer")


@pytest.mark.parametrize(("models", "chosen"), [("ollama", None), ("gemini, ollama", "ollama")])
def test_a_local_model_that_fails_sends_nothing_to_a_hosted_one(using, server, models, chosen):
    server.replies = [OLLAMA.reply(SEARCH), OLLAMA.error(500, "out of memory")]
    result = ask(using(models), BRIDGE_QUESTION, model=chosen)
    assert (set(providers_asked(server)), result.status) == ({"ollama"}, "failed")
    assert "out of memory" in result.error


@pytest.mark.parametrize(("models", "chosen"), [("local", None), ("gemini, groq", "local")])
def test_the_embedded_model_has_no_hosted_fallback(models, chosen):
    chain = ChatModels(Settings(research_model=models, **ALL_KEYS)).chain(chosen)
    assert [model.name for model in chain] == [EMBEDDED_MODEL]
