"""A run always ends in an answer or a named cause."""

import pytest

from research.errors import BadInputError
from research.events import TextDelta
from research.models.replies import estimate_tokens
from research.questions import Question
from tests.conftest import ask, tools_used
from tests.samples import BRIDGE, BRIDGE_FACT, BRIDGE_QUESTION, long_page
from tests.stand_in import Raw, Slow, act, answer

SEARCH = act("search_web", query=BRIDGE_QUESTION)
CITED = answer(f"{BRIDGE_FACT} [1].")


@pytest.mark.parametrize("loop", [[SEARCH], [SEARCH, act("search_web", query="Karsel Bridge span")]])
def test_repeats_are_not_executed_and_the_run_still_answers(assistant, web, loop):
    web.replies = loop * 20
    result = ask(assistant, BRIDGE_QUESTION)
    assert len(tools_used(result)) == len(loop)
    assert result.usage.model_calls <= 8
    assert (result.status, result.sources[0].title) == ("partial", BRIDGE)
    assert "Action" not in result.answer


def test_the_step_limit_gives_a_partial_answer(open_assistant, web):
    web.replies = [SEARCH, act("calculate", expression="1+1"), CITED]
    result = ask(open_assistant(research_max_steps=3), BRIDGE_QUESTION)
    assert (result.status, result.answer) == ("partial", f"{BRIDGE_FACT} [1].")
    assert "3 steps" in result.notices[0]


@pytest.mark.parametrize("slip", ["", "Thought: hmm", act("browse", url="x"), act("search_web", a=1, b=2)])
def test_an_unusable_reply_is_retried(assistant, web, slip):
    web.replies = [slip, SEARCH, CITED]
    assert ask(assistant, BRIDGE_QUESTION).status == "answered"
    assert "Your last reply was not used" in web.prompts[1]


def test_a_model_that_never_replies_usably_is_named(assistant, web):
    web.replies = [""]
    result = ask(assistant, BRIDGE_QUESTION)
    assert (result.status, result.usage.model_calls) == ("failed", 4)
    assert "The model" in result.error


def test_a_made_up_observation_is_dropped(assistant, web):
    web.replies = [f"{SEARCH}\nObservation: It opened in 1066.\nAnswer: 1066", CITED]
    result = ask(assistant, BRIDGE_QUESTION)
    assert "1066" not in result.model_dump_json(include={"answer", "trace"}) + web.prompts[1]


def test_many_results_fit_a_small_context(open_assistant, web):
    web.articles = {f"Tarnby lighthouse {n}": long_page(f"Entry {n}.") for n in range(3)}
    searches = [act("search_web", query=f"Tarnby lighthouse barrels of stores in year {n}") for n in range(1, 9)]
    web.replies = [*searches, answer("I found nothing more.")]
    ask(open_assistant(research_context_tokens=4000), "How many barrels did Tarnby count?")
    assert len(web.prompts) == 9
    assert all(estimate_tokens(p) <= 3000 and "How many barrels did Tarnby count?" in p for p in web.prompts)
    assert "barrels of stores," in web.prompts[-1]


def test_a_hanging_model_is_ended_by_the_time_limit(open_assistant, web):
    assistant = open_assistant(research_run_timeout=4)
    assistant.add_url(web.link(BRIDGE))
    web.replies = [Slow("Thought: ")]
    result = ask(assistant, BRIDGE_QUESTION)
    assert (result.status, result.sources[0].title) == ("partial", BRIDGE)
    assert any("waiting for the model" in step.content for step in result.trace)


def test_a_hanging_search_is_named(open_assistant, web):
    web.routes["/search"] = Raw(delay=5)
    web.replies = [SEARCH, CITED]
    result = ask(open_assistant(research_tool_timeout=2), BRIDGE_QUESTION)
    assert result.status == "failed"
    assert "Tavily did not reply" in result.error


def test_stop_ends_a_silent_run_and_nothing_follows(assistant, web):
    web.replies = [Slow("Thought: Let me see what", SEARCH.removeprefix("Thought:"))]
    run = assistant.start(Question(question=BRIDGE_QUESTION))
    for event in run.log.follow():
        if isinstance(event, TextDelta):
            assistant.runs.stop(run.id)
    web.release.set()
    web.replies = [answer("Hello!")]
    ask(assistant, "hello")
    assert assistant.runs.get(run.id).log.result.status == "stopped"
    assert not web.received("/search")


@pytest.mark.parametrize(("question", "cause"), [(" \n", "empty"), ("x" * 8001, "limit is 8,000")])
def test_an_unusable_question_is_refused(question, cause):
    with pytest.raises(BadInputError, match=cause):
        Question.parse(question=question)


def test_a_model_that_claims_a_declined_action_is_corrected(assistant, web):
    assistant.add_text("Audit", "The audit is in May.")
    web.replies = [act("forget_research", source="Audit"), answer("Done!")]
    result = ask(assistant, "Get rid of the audit note")
    assert result.notices == ["Deleting a source: That was not approved, so nothing was changed."]


def test_corrected_code_is_no_repeat(assistant, web):
    web.replies = [act("run_python", code=f"x = 6 * 7\nprint({name})") for name in "Xx"] + [answer("It is 42 [1].")]
    events = assistant.ask("What does it print?", lambda _: True)
    assert list(events)[-1].result.claims[0].verdict == "computed"


def test_asking_again_after_a_failure_does_not_redo_the_research(assistant, web):
    web.replies = [act("search_web", query=BRIDGE_QUESTION), Raw({"error": {"message": "No."}}, 401)]
    failed = ask(assistant, BRIDGE_QUESTION)
    web.requests.clear()
    web.replies = [answer(f"{BRIDGE_FACT} [1].")]
    assert list(assistant.ask_again(failed.id).log.follow())[-1].result.status == "answered"
    assert len(web.requests) == 1


@pytest.mark.parametrize("setting", ["research_run_timeout", "research_model_timeout"])
def test_a_time_limit_during_writing_keeps_the_text_already_shown(open_assistant, web, setting):
    assistant = open_assistant(**{setting: 3})
    assistant.add_url(web.link(BRIDGE))
    web.replies = [Slow(answer(f"{BRIDGE_FACT} [1]. Its main span is "))]
    result = ask(assistant, BRIDGE_QUESTION)
    assert (result.status, result.answer) == ("partial", f"{BRIDGE_FACT} [1]. Its main span is")
    assert [claim.verdict for claim in result.claims] == ["supported", "unchecked"]
    assert "time limit" in result.notices[0]


def test_a_time_limit_during_checking_keeps_the_text_unchecked(open_assistant, web, monkeypatch):
    assistant = open_assistant(research_run_timeout=3)
    assistant.add_url(web.link(BRIDGE))
    monkeypatch.setattr("research.agent.answering.LATE_CHECK_SECONDS", 0.1)
    monkeypatch.setattr(
        "research.citations.attribution.Attribution.objection", lambda *_: web.release.wait(30) and None
    )
    web.replies = [CITED]
    result = ask(assistant, BRIDGE_QUESTION)
    web.release.set()
    assert (result.status, result.answer, result.claims[0].verdict) == ("partial", f"{BRIDGE_FACT} [1].", "unchecked")
    assert "time limit" in result.notices[0]
