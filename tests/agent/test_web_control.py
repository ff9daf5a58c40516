"""The `web` field decides whether tools reach the network. The question's wording never does."""

import pytest

from tests.conftest import ask
from tests.samples import BRIDGE_FACT, BRIDGE_QUESTION
from tests.stand_in import act, answer

SEARCH = act("search_web", query=BRIDGE_QUESTION)


@pytest.fixture
def memo(assistant):
    return assistant.add_file("memo.txt", b"The Zorvath merger closes in March.")


@pytest.mark.parametrize("mode", ["auto", "quick", "deep"])
@pytest.mark.parametrize("question", ["Do not search the web. When did it open?", "Search the web for the bridge"])
def test_an_attachment_switches_the_web_off(assistant, web, memo, question, mode):
    web.replies = [SEARCH, answer("I could not find that.")]
    ask(assistant, question, attachments=[memo.id], mode=mode)
    assert not web.received("/search")


@pytest.mark.parametrize("is_approved", [True, False])
def test_a_later_search_shows_its_exact_query_for_approval(assistant, web, memo, is_approved):
    web.replies = [answer("The Zorvath merger closes in March [1]."), SEARCH, answer(f"{BRIDGE_FACT}.")]
    conversation, requests = ask(assistant, "When does it close?", attachments=[memo.id]).conversation, []
    events = assistant.ask(
        BRIDGE_QUESTION, lambda request: requests.append(request) or is_approved, conversation=conversation
    )
    result = list(events)[-1].result

    assert [(request.tool, request.arguments) for request in requests] == [("search_web", {"query": BRIDGE_QUESTION})]
    assert bool(web.received("/search")) == (result.claims[0].verdict == "supported") == is_approved
    assert any("nothing was sent to the web" in notice for notice in result.notices) != is_approved


@pytest.mark.parametrize(("value", "is_searched"), [(True, True), (False, False), (None, False)])
@pytest.mark.parametrize("scope", ["attachments", "tags"])
def test_an_explicit_value_is_obeyed(assistant, web, memo, scope, value, is_searched):
    web.replies = [SEARCH, answer("I could not find that.")]
    ask(assistant, BRIDGE_QUESTION, web=value, **{scope: [memo.id]})
    assert bool(web.received("/search")) == is_searched
    assert ("search_web(" in web.prompts[0]) == (value is not False)


def test_the_web_stays_off_after_the_attachment_is_deleted(assistant, web, memo):
    web.replies = [answer("The Zorvath merger closes in March [1]."), SEARCH, answer("I could not find that.")]
    conversation = ask(assistant, "When does it close?", attachments=[memo.id]).conversation
    assistant.knowledge.delete([memo.id])
    ask(assistant, "Look that up", conversation=conversation)
    assert not web.received("/search")


def test_in_quick_mode_the_model_writes_a_follow_ups_only_search(assistant, web):
    web.replies = [answer("Hello!"), answer("You're welcome!")]
    conversation = ask(assistant, "hello", web=False).conversation
    assert ask(assistant, "Thanks!", conversation=conversation, mode="quick").status == "answered"
    web.replies = [f"{SEARCH}\n{act('search_web', query='Quillfruit')}", answer(f"{BRIDGE_FACT}.")]
    result = ask(assistant, "And when did that one open?", conversation=conversation, mode="quick")
    assert [request["body"]["query"] for request in web.received("/search")] == [BRIDGE_QUESTION]
    assert result.claims[0].verdict == "supported"
