"""Rotation between a provider's keys."""

import pytest

from research.models.replies import KeyRefusedError
from tests.models.conftest import MESSAGES
from tests.models.dialects import DIALECTS

GROQ = DIALECTS["groq"]
YES = GROQ.reply("Yes")


def key_of(request):
    return request.headers["Authorization"].removeprefix("Bearer key-")


@pytest.fixture
def keys_asked(caller_for, server):
    """Each key's replies, of which the last repeats."""

    async def ask(times, **replies):
        def respond(request):
            own = replies[key_of(request)]
            return own.pop(0) if len(own) > 1 else own[0]

        server.replies = [respond]
        caller = caller_for("groq:m", ", ".join(f"key-{name}" for name in replies))
        for _ in range(times):
            assert (await caller.reply(MESSAGES)).text == "Yes"
        return "".join(map(key_of, server.requests))

    return ask


async def test_keys_take_turns(keys_asked):
    assert await keys_asked(4, a=[YES], b=[YES], c=[YES]) == "abca"


@pytest.mark.parametrize("failure", [GROQ.limited(50), GROQ.spent(), GROQ.bad_key()])
async def test_a_key_that_fails_rests_while_another_works(keys_asked, notices, failure):
    assert await keys_asked(3, a=[failure], b=[YES]) == "abbb"
    assert [notice.endswith("Trying key 2 of 2.") for notice in notices] == [True]


async def test_with_every_key_limited_the_shortest_wait_wins(keys_asked, notices):
    assert await keys_asked(1, a=[GROQ.limited(500)], b=[GROQ.limited(0.01), YES]) == "abb"
    assert notices[-1].endswith("Trying again in 0.01 s.")


async def test_a_spent_key_is_not_asked_again_while_another_is_waited_for(keys_asked):
    limited = GROQ.limited(0)
    assert await keys_asked(2, a=[GROQ.spent()], b=[limited, limited, YES, limited, YES]) == "abbbbb"


async def test_every_key_spent_is_asked_once(keys_asked, server):
    with pytest.raises(KeyRefusedError, match="daily quota"):
        await keys_asked(1, a=[GROQ.spent()], b=[GROQ.spent()])
    assert len(server.requests) == 2
