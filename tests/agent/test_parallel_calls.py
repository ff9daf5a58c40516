"""Several calls in one step."""

import asyncio
import threading

from research.events import ApprovalRequest, Outcome, ToolCall, ToolResult
from research.questions import Question
from research.runs.erasure import GONE
from research.tools import registry
from tests.conftest import ask, tools_used
from tests.samples import ARTICLES, BRIDGE, BRIDGE_FACT, BRIDGE_QUESTION
from tests.stand_in import act, answer


def join_actions(*actions):
    return "\n".join([actions[0], *(action.partition("\n")[2] for action in actions[1:])])


def test_a_comparison_of_three_things_takes_two_model_calls(assistant, web, monkeypatch):
    barrier, search = threading.Barrier(3, timeout=20), web.search
    monkeypatch.setattr(web, "search", lambda query: (barrier.wait(), search(query))[1])
    web.replies = [join_actions(*(act("search_web", query=title) for title in ARTICLES)), answer(f"{BRIDGE_FACT}.")]
    result = ask(assistant, "Compare the three")

    assert (result.status, result.usage.model_calls, result.usage.searches) == ("answered", 2, 3)
    assert all(f"] {title} (fetched" in web.prompts[1] for title in ARTICLES)
    steps = [step for step in result.trace if step.type in ("tool_call", "tool_result")]
    assert all(
        call.arguments["query"] in outcome.content for call, outcome in zip(steps[::2], steps[1::2], strict=True)
    )


def test_more_than_four_calls_run_at_once(assistant, web, monkeypatch):
    barrier = asyncio.Barrier(6)

    async def wait_for_others(context, index: int):
        await asyncio.wait_for(barrier.wait(), 10)
        return Outcome(message="Released.", reply="Released.")

    monkeypatch.setitem(registry.TOOLS, "wait_for_others", registry.Tool(wait_for_others))
    web.replies = [join_actions(*(act("wait_for_others", index=index) for index in range(6))), answer("Done.")]
    ask(assistant, "Go")
    assert web.prompts[1].count("Observation: Released.") == 6


def test_an_invalid_call_is_reported_and_the_others_run(assistant, web):
    search = act("search_web", query=BRIDGE_QUESTION)
    web.replies = [join_actions(search, act("browse", url="x"), search), answer(f"{BRIDGE_FACT} [1].")]
    result = ask(assistant, BRIDGE_QUESTION)
    assert (tools_used(result), result.sources[0].title) == (["search_web"], BRIDGE)
    assert "Some calls were not run. browse is not available" in web.prompts[1]
    assert any("browse is not available" in step.content for step in result.trace)


def test_concurrent_approvals_are_asked_one_at_a_time_and_erased_with_their_own_call(assistant, web):
    assistant.add_text("Audit", "The audit is in May.")
    assistant.add_text("Picnic", "The picnic is in June.")
    calls = [act("forget_research", source="Audit"), act("forget_research", source="Picnic")]
    web.replies = [join_actions(*calls, act("search_web", query=BRIDGE_QUESTION)), answer("Done.")]
    events = list(assistant.ask(Question(question="Tidy up"), lambda request: request.arguments["title"] == "Audit"))

    assert [source.title for source in assistant.sources.newest(9) if source.kind == "text"] == ["Picnic"]
    assert [event.type for event in events if "approval" in event.type] == ["approval_request", "approval_decision"] * 2
    stored = assistant.installation.runner.store.get(events[-1].result.id).log.events
    arguments = [event.arguments for event in stored if isinstance(event, ToolCall) and event.tool == "forget_research"]
    assert sorted(item["source"] for item in arguments) == [GONE, "Picnic"]
    assert not any("Audit" in event.effect for event in stored if isinstance(event, ApprovalRequest))
    assert not any(event.failed for event in events if isinstance(event, ToolResult))
