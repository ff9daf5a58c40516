"""Editing the plan, ending early, failing and resuming."""

from research.events import ApprovalRequest, BranchEnded, Planned, Progress, TextDelta
from research.questions import Question
from research.ui.deep import can_resume
from tests.agent.deep.script import BRIDGE, FRUIT, MAKER, REQUEST, Script, sections_of
from tests.stand_in import Raw, Slow

SPENT = Raw({"error": {"message": "You exceeded your current quota.", "code": "insufficient_quota"}}, 429)


def start(assistant, **options):
    return assistant.start(Question(question=REQUEST, mode="deep", **options))


def until(run, kind):
    return next(event for event in run.log.follow() if isinstance(event, kind))


def result_of(run):
    return list(run.log.follow())[-1].result


def searched(web):
    return [request["body"]["query"] for request in web.received("/search")]


def test_the_plan_waits_to_be_edited_or_declined(assistant, web):
    web.replies = [Script(summary="")]
    declined = start(assistant, review_plan=True)
    assistant.runs.decide(declined.id, False, until(declined, ApprovalRequest).id)
    assert (result_of(declined).status, searched(web), can_resume(declined)) == ("stopped", [], False)

    run = start(assistant, review_plan=True)
    request = until(run, ApprovalRequest)
    assert request.arguments == {"questions": [BRIDGE, MAKER]}
    assistant.runs.decide(run.id, True, request.id, plan=[FRUIT])
    assert "sailcloth" in result_of(run).answer
    assert searched(web) == until(run, Planned).questions == [FRUIT]
    assert not can_resume(run)
    fractions = [event.fraction for event in run.log.events if isinstance(event, Progress) and event.tokens]
    assert fractions == sorted(fractions)
    assert len(set(fractions)) > 2


def test_write_it_now_uses_what_an_unfinished_branch_has_found(assistant, web):
    web.replies = [Script([BRIDGE], gaps=FRUIT, agents={BRIDGE: Slow("Thought: This will take a while ")})]
    run = start(assistant)
    assert until(run, TextDelta).branch == 0
    assistant.runs.hurry(run.id)
    result = result_of(run)
    assert (result.status, searched(web), can_resume(run)) == ("partial", [BRIDGE], True)
    assert "412 metres" in sections_of(result)["The bridge"]
    assert "You asked for it early" in result.notices[0]


def test_a_failed_branch_leaves_a_report_and_is_the_only_one_resumed(open_assistant, web):
    assistant = open_assistant()
    web.replies = [Script(agents={MAKER: SPENT})]
    run = start(assistant)
    result = result_of(run)
    assert (result.status, can_resume(run)) == ("partial", True)
    assert f"{MAKER} — Not finished." in sections_of(result)["What could not be found"]

    assistant = open_assistant()
    web.requests.clear()
    web.replies = [Script()]
    resumed = result_of(assistant.ask_again(run.id, resume=True))
    assert (resumed.status, list(sections_of(resumed))[1:3]) == ("answered", ["The bridge", "The maker"])
    assert [claim.verdict for claim in resumed.claims] == ["supported"] * 4
    agents = [prompt for prompt in web.prompts if "Action Input" in prompt]
    assert [MAKER in prompt for prompt in agents] == [True]
    assert not any("Break this request" in prompt for prompt in web.prompts)


def test_a_quota_spent_while_writing_gives_quotations_and_a_deleted_source_is_not_resumed(assistant, web):
    web.replies = [Script(sections={BRIDGE: SPENT, MAKER: SPENT})]
    run = start(assistant)
    result = result_of(run)
    assert "“The Karsel Bridge opened to traffic in 1987." in result.answer
    assert (result.status, can_resume(run)) == ("partial", True)
    assert "only quotes its sources" in result.notices[0]

    del web.articles["Vellmar Instruments"]
    assistant.knowledge.delete([source.source_id for source in result.sources if "Vellmar" in source.title])
    web.requests.clear()
    web.replies = [Script()]
    resumed = result_of(assistant.ask_again(run.id, resume=True))
    assert searched(web) == [MAKER]
    assert "Dorran" not in "".join(web.prompts)
    assert [source.title for source in resumed.sources] == ["Karsel Bridge"]


def test_a_run_that_died_resumes_after_a_restart(open_assistant, web):
    assistant = open_assistant()
    web.replies = [Script(agents={MAKER: Slow("Thought: This will take a while ")})]
    run = start(assistant)
    assert until(run, BranchEnded).branch == 0

    assistant = open_assistant()
    assert can_resume(assistant.runs.get(run.id))
    web.requests.clear()
    web.replies = [Script()]
    assert result_of(assistant.ask_again(run.id, resume=True)).status == "answered"
    assert [MAKER in prompt for prompt in web.prompts if "Action Input" in prompt] == [True]


def test_a_search_service_that_is_down_is_named(assistant, web):
    web.routes["/search"] = Raw({"detail": {"error": "Unauthorized"}}, 401)
    web.replies = [Script()]
    result = result_of(start(assistant))
    assert result.status == "failed"
    assert "tavily" in result.error.lower()


def test_at_the_time_limit_the_knowledge_base_is_quoted(open_assistant, web):
    assistant = open_assistant(research_run_timeout=4)
    assistant.add_text("Bridge notes", web.articles["Karsel Bridge"])
    never = Slow("Thought: This will take a while ")
    web.replies = [Script([BRIDGE], agents={BRIDGE: never}, sections={BRIDGE: never})]
    result = result_of(start(assistant, web=False))
    assert (result.status, searched(web), result.sources[0].origin) == ("partial", [], "memory")
    assert "“The Karsel Bridge opened to traffic in 1987." in result.answer
    assert all("time limit of 4 s" in notice for notice in result.notices[:2])
