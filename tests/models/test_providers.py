"""Where the providers differ."""

import json
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from research.agent.steps import read_arguments, read_step
from research.errors import BadInputError
from research.models.providers.native_calls import Call, failed_call
from research.models.replies import KeyRefusedError, ModelError, OverflowedError, ToolSpec
from research.models.retry_after import retry_after
from tests.models.conftest import KEY, MESSAGES
from tests.models.dialects import DIALECTS, Sent, data, refusal

GEMINI, OPENAI, GROQ, ANTHROPIC, OLLAMA = DIALECTS.values()
OPTIONAL = {"anyOf": [{"type": "string"}, {"type": "null"}], "default": None, "title": "Title"}
NOTE = ToolSpec("note", "Keep it.", {"type": "object", "title": "note", "properties": {"title": OPTIONAL}})


@pytest.fixture
def request_of(caller_for, server):
    async def send(model, **settings):
        server.replies = [DIALECTS[model.partition(":")[0]].reply("Answer: Yes.")]
        await caller_for(model, **settings).reply(MESSAGES, offered=[NOTE])
        return server.requests[-1]

    return send


@pytest.mark.parametrize("model", ["groq:openai/gpt-oss-120b", "ollama:gpt-oss:20b", "openai:gpt-oss-20b"])
async def test_gpt_oss_is_given_its_tools_natively(request_of, model):
    parameters = {"type": "object", "properties": {"title": {"type": "string"}}}
    function = {"name": "note", "description": "Keep it.", "parameters": parameters}
    assert (await request_of(model)).body["tools"] == [{"type": "function", "function": function}]


@pytest.mark.parametrize("midway", [False, True])
@pytest.mark.parametrize(
    "generation",
    [
        '{"name": "search_web", "arguments": {\n  "query": "bridge"\n}}',
        '{"name": "functions.search_web<|channel|>commentary", "arguments": {query: \'bridge\'}}',
        '<function=search_web>{"query": "bridge"}</function>',
    ],
)
async def test_a_call_that_groq_rejects_becomes_a_step(caller_for, server, generation, midway):
    error = {"message": "Tool choice is none", "code": "tool_use_failed", "failed_generation": generation}
    in_stream = Sent([*GROQ.start(""), f"event: error\n{data({'error': error | {'status_code': 400}})}"])
    server.replies = [in_stream if midway else refusal(400, {"error": error})]
    step = read_step((await caller_for("groq:openai/gpt-oss-120b").reply(MESSAGES)).text)
    assert [(tool, read_arguments(text)) for tool, text in step.actions] == [("search_web", {"query": "bridge"})]


async def test_a_rejected_call_that_holds_no_call_is_tried_again(caller_for, server, notices):
    server.replies = [refusal(400, {"error": {"code": "tool_use_failed", "failed_generation": ""}}), GROQ.reply("Yes")]
    assert (await caller_for("groq:m").reply(MESSAGES)).text == "Yes"
    assert "TOOL_USE_FAILED" in notices[0]


@given(st.dictionaries(st.text(), st.text() | st.integers() | st.lists(st.text())), st.sampled_from([None, 2]))
def test_a_rejected_call_keeps_its_arguments(arguments, indent):
    call = failed_call(json.dumps({"name": "note", "arguments": arguments}, indent=indent))
    assert read_arguments(read_step(call.as_step("")).actions[0].argument_text) == arguments


def test_a_call_after_an_answer_stays_out_of_it():
    assert Call("note", "{}").as_step("Thought: Done.\nAnswer: In 1987.") == ""


async def test_groq_fits_its_free_tier_until_given_a_larger_window(request_of):
    free = (await request_of("groq:openai/gpt-oss-120b")).body
    paid = (await request_of("groq:openai/gpt-oss-120b", research_context_tokens=100_000)).body
    assert (free["max_tokens"], free["reasoning_effort"]) == (1500, "low")
    assert (paid["max_tokens"], paid.get("reasoning_effort")) == (4000, None)


async def test_ollama_is_told_the_window_and_not_to_drop_messages(request_of, server):
    bare_host = server.url.removeprefix("http://")
    body = (await request_of("ollama:llama3.2:3b", ollama_host=bare_host, research_context_tokens=5000)).body
    assert (body["model"], body["options"]["num_ctx"], body["truncate"]) == ("llama3.2:3b", 5000, False)
    assert "think" not in body


@pytest.mark.parametrize(
    ("model", "is_sent"),
    [(model, True) for model in ("openai:gpt-4.1", "openai:gpt-oss-20b", "groq:m", "ollama:m")]
    + [(model, False) for model in ("openai:gpt-5.4-mini", "openai:o3", "gemini:m", "anthropic:m")],
)
async def test_a_temperature_goes_only_to_models_that_take_one(request_of, model, is_sent):
    body = json.dumps((await request_of(model, research_temperature=0)).body)
    assert ('"temperature": 0' in body) == ("temperature" in body) == is_sent


@pytest.mark.parametrize(
    ("model", "key", "foreign"),
    [
        ("groq:m", KEY, "OPENAI_API_KEY OPENAI_ADMIN_KEY OPENAI_ORG_ID OPENAI_PROJECT_ID GROQ_API_KEY"),
        ("openai:m", None, "OPENAI_API_KEY GROQ_API_KEY"),
        ("gemini:m", KEY, "GOOGLE_API_KEY GEMINI_API_KEY"),
        ("anthropic:m", KEY, "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN"),
        ("ollama:m", None, "OPENAI_API_KEY"),
    ],
)
async def test_a_client_takes_no_key_or_address_from_the_environment(
    request_of, server, monkeypatch, model, key, foreign
):
    for name in foreign.split():
        monkeypatch.setenv(name, "foreign")
    for name in ("OPENAI_API_BASE", "OPENAI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "ANTHROPIC_BASE_URL"):
        monkeypatch.setenv(name, f"{server.url}/foreign")
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    if model != "openai:m":
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer foreign\nX-Gateway: foreign")
    request = await request_of(model, key=key)
    assert "foreign" not in f"{request.path} {request.headers}"
    assert (KEY in str(request.headers)) == bool(key)


@pytest.mark.parametrize(
    ("model", "settings", "message"),
    [
        *(
            (f"{name}:m", {"key": None}, f"{name.upper()}_API_KEY is not set")
            for name in ("gemini", "groq", "anthropic")
        ),
        ("openai:m", {"key": None, "openai_base_url": None}, "OPENAI_API_KEY is not set"),
        ("groq:m", {"key": "gsk_abc…"}, "Paste it again"),
        ("ollama:m", {"ollama_host": "127.0.0.1:port"}, "OLLAMA_HOST is not an address"),
    ],
)
def test_a_setting_that_cannot_work_is_named(caller_for, model, settings, message):
    with pytest.raises(BadInputError, match=message):
        caller_for(model, **settings)


@pytest.mark.parametrize(
    ("provider", "sent", "kind", "message"),
    [
        ("gemini", Sent([data({"promptFeedback": {"blockReason": "SAFETY"}})]), ModelError, "blocked.*SAFETY"),
        ("gemini", GEMINI.limited(90), ModelError, "asks for a wait of 90 s"),
        ("gemini", GEMINI.error(403, "Your key was reported as leaked."), KeyRefusedError, "reported as leaked"),
        ("openai", Sent([OPENAI.chunk({}, "content_filter")]), ModelError, "withheld"),
        ("openai", Sent([OPENAI.chunk({"refusal": "No."}), *OPENAI.end("stop")]), ModelError, "REFUSAL"),
        ("openai", OPENAI.error(429, "Request too large for m on tokens per min"), OverflowedError, "too long"),
        ("anthropic", ANTHROPIC.error(400, "Your credit balance is too low"), KeyRefusedError, "billing"),
        ("ollama", OLLAMA.error(404, "model 'm' not found"), ModelError, "ollama pull"),
    ],
)
async def test_failures_that_another_try_would_meet_too(caller_for, server, provider, sent, kind, message):
    server.replies = [sent]
    with pytest.raises(ModelError, match=message) as raised:
        await caller_for(f"{provider}:m").reply(MESSAGES)
    assert (raised.type, len(server.requests)) == (kind, 1)


def test_a_wait_may_be_given_as_a_date():
    assert 3000 < retry_after(format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)) <= 3600
    assert retry_after("Wed, 21 Oct 2015 07:28:00 GMT") == 0


@given(st.text() | st.floats().map(str))
def test_any_wait_is_usable_or_ignored(header):
    assert (delay := retry_after(header)) is None or 0 <= delay < 1e10


async def test_a_custom_server_may_end_with_done_alone(caller_for, server):
    whole = Sent([*OPENAI.start("Answer: It opened."), "data: [DONE]\n\n"])
    server.replies = [Sent(OPENAI.start("Answer: It op")), whole]
    assert (await caller_for("openai:m").reply(MESSAGES)).text == "Answer: It opened."
    server.replies = [whole, GROQ.reply("Answer: Yes.")]
    assert (await caller_for("groq:m").reply(MESSAGES)).text == "Answer: Yes."
