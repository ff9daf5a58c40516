"""What every provider must do, through its real SDK."""

import asyncio
import json
import traceback

import pytest

from research.agent.steps import read_arguments, read_step
from research.models.replies import KeyRefusedError, ModelError, OverflowedError, Reply, ToolSpec
from tests.models.conftest import KEY, MESSAGES
from tests.models.dialects import DIALECTS, Sent

TEXT = "Answer: It opened in 1987, at Škoda’s wish."
SEARCH = ToolSpec("search_web", "Search.", {"type": "object", "properties": {"query": {"type": "string"}}})


@pytest.fixture(params=DIALECTS)
def provider(request):
    return request.param


@pytest.fixture
def dialect(provider, server):
    server.keep_alive = DIALECTS[provider].keep_alive
    return DIALECTS[provider]


@pytest.fixture
def caller(provider, caller_for):
    return caller_for(f"{provider}:any-name")


async def test_a_reply_streams_without_its_thinking_and_is_counted(caller, dialect, server):
    server.replies, seen = [dialect.reply(TEXT)], []
    assert await caller.reply(MESSAGES, seen.append, offered=[SEARCH], pattern="unused") == Reply(TEXT)
    assert seen == ["", TEXT[:9], TEXT]
    assert (caller.usage.model_calls, caller.usage.prompt_tokens, caller.usage.output_tokens) == (1, 100, 15)

    [request] = server.requests
    assert request.path == dialect.path
    assert next((name.lower() for name, value in request.headers.items() if KEY in value), None) == dialect.key_header
    body = json.dumps(request.body)
    assert all(message.content in body for message in MESSAGES)
    assert not any(word in body for word in ("temperature", "search_web", "unused"))
    assert caller.context_tokens >= 6000
    assert KEY not in str(caller.llm.to_payload())


async def test_a_bad_key_is_named_and_not_retried(caller, provider, dialect, server):
    server.replies = [dialect.bad_key()]
    with pytest.raises(KeyRefusedError, match=rf"rejected the API key. Check {provider.upper()}_API_KEY\.$"):
        await caller.reply(MESSAGES)
    assert len(server.requests) == 1


async def test_a_rate_limit_waits_as_long_as_the_server_asks(caller, provider, dialect, server, notices):
    server.replies = [dialect.limited(0.05), dialect.reply(TEXT)]
    assert (await caller.reply(MESSAGES)).text == TEXT
    delay = 0 if provider == "ollama" else 0.05  # its client hides the headers, so the backoff applies
    assert [notice.partition("'s ")[2] for notice in notices] == [f"rate limit was reached. Trying again in {delay} s."]
    assert caller.usage.prompt_tokens == 100


async def test_a_spent_quota_is_not_retried(caller, dialect, server):
    server.replies = [dialect.spent()]
    with pytest.raises(KeyRefusedError, match=r"daily quota is spent|spending limit is used up"):
        await caller.reply(MESSAGES)
    assert len(server.requests) == 1


async def test_a_server_error_is_retried_here_and_not_by_the_sdk(caller, dialect, server):
    proxy_page = Sent(["<html>Bad gateway</html>"], 502, {"Content-Type": "text/html"})
    server.replies = [dialect.error(500, "Oops"), proxy_page, Sent([], then="cut"), dialect.error(529, "Overloaded")]
    with pytest.raises(ModelError, match=r"unavailable \(HTTP 529\): Overloaded. It was tried 4 times"):
        await caller.reply(MESSAGES)
    assert len(server.requests) == caller.usage.model_calls == 4


@pytest.mark.parametrize("midway", [False, True])
async def test_a_stall_is_named_and_ended(provider, caller_for, dialect, server, midway):
    server.replies = [Sent(dialect.start(TEXT) if midway else [], then="stall")]
    with pytest.raises(ModelError, match=r"sent nothing for 0.2 s.*RESEARCH_MODEL_TIMEOUT"):
        await caller_for(f"{provider}:any-name", research_model_timeout=0.2).reply(MESSAGES)
    assert len(server.requests) <= 1  # not tried again


async def test_a_cut_stream_never_passes_for_a_reply(caller, dialect, server, notices):
    half = dialect.start("Answer: It never opened")
    cuts = [Sent(half, then="cut"), Sent(half), Sent([*half, dialect.error_frame()])]
    server.replies = [*cuts, dialect.reply(TEXT)]
    assert await caller.reply(MESSAGES) == Reply(TEXT)
    assert ["broke off" in notice or "HTTP 499" in notice for notice in notices] == [True] * 3
    assert caller.usage.output_tokens > 15


async def test_a_reply_in_another_format_is_named(caller, server):
    server.replies = [Sent([text]) for text in ("<html>Sign in</html>\n", "data: {]\n\n", "data: [1]\n\n", "{}\n")]
    with pytest.raises(ModelError, match=r"could not be read|broke off"):
        await caller.reply(MESSAGES)


async def test_a_truncated_reply_is_marked(caller, dialect, server):
    server.replies = [dialect.reply(TEXT, dialect.truncated), dialect.reply("", dialect.truncated)]
    assert await caller.reply(MESSAGES) == Reply(TEXT, truncated=True)
    with pytest.raises(ModelError, match="used all its room"):
        await caller.reply(MESSAGES)
    assert caller.usage.output_tokens == 30


async def test_an_empty_reply_is_named(caller, dialect, server, notices):
    server.replies = [dialect.reply("")]
    assert await caller.reply(MESSAGES) == Reply()
    assert notices == ["The model any-name sent an empty reply."]


@pytest.mark.parametrize("provider", [name for name in DIALECTS if name != "ollama"])  # it has no filter
async def test_a_withheld_reply_is_named_and_not_retried(caller, dialect, server):
    server.replies = [dialect.reply(TEXT, dialect.withheld)]
    with pytest.raises(ModelError, match=rf"withheld its reply \({dialect.withheld.upper()}\)"):
        await caller.reply(MESSAGES)
    assert len(server.requests) == 1


async def test_an_overflow_and_an_unknown_model_are_told_apart(caller, dialect, server):
    server.replies = [dialect.overflow(), dialect.error(404, "not found")]
    with pytest.raises(OverflowedError):
        await caller.reply(MESSAGES)
    with pytest.raises(ModelError, match="has no model named any-name"):
        await caller.reply(MESSAGES)
    assert len(server.requests) == 2


async def test_a_key_that_the_server_echoes_goes_no_further(caller, dialect, server):
    server.replies = [dialect.error(400, f"Bad header {KEY} {'.' * 275} {KEY}")]
    with pytest.raises(ModelError, match=r"refused the request \(HTTP 400\): Bad header \[key\]") as raised:
        await caller.reply(MESSAGES)
    assert KEY[:5] not in "".join(traceback.format_exception(raised.value))


async def test_a_server_that_is_down_is_named(caller, server):
    server.close()
    with pytest.raises(ModelError, match=r"could not be reached.*(_BASE_URL|OLLAMA_HOST)"):
        await caller.reply(MESSAGES)


@pytest.mark.parametrize(
    ("text", "thought"), [("", "I will use search_web."), ("Thought: I must look.", "I must look.")]
)
async def test_parallel_native_calls_become_one_step(caller, dialect, server, text, thought):
    server.replies = [dialect.call("search_web", {"query": 'the "Karsel"\nbridge'}, text)]
    step = read_step((await caller.reply(MESSAGES)).text)
    calls = [(tool, read_arguments(text)) for tool, text in step.actions]
    assert (step.thought, calls) == (thought, [("search_web", {"query": 'the "Karsel"\nbridge'}), ("second", {})])


async def test_cutting_a_reply_off_hangs_up(caller, dialect, server):
    server.replies = [Sent(dialect.start(TEXT), then="stall")]
    assert (await caller.reply(MESSAGES, bool)).text == TEXT[:9]
    assert await asyncio.to_thread(server.hung_up.wait, 10)
