"""The way of a deep question: a plan, two rounds of branches, and a report."""

import asyncio

from research.agent.background import Background
from research.agent.conclusion import Conclusion
from research.agent.deep import planning
from research.agent.deep.branches import add_branches, research
from research.agent.deep.report import write_report
from research.agent.deep.resuming import take_over
from research.agent.deep.study import Study
from research.agent.state import Limits
from research.citations.answer import CitedAnswer
from research.errors import ServiceError
from research.events import ApprovalRequest, Notice
from research.tools.context import ToolContext
from research.tools.executor import list_offered_tools

SECONDS = 1800
COMPUTING = ("calculate", "solve_math", "run_python", "query_table")
NO_EVIDENCE = "I found no evidence for any part of this. Try other words, or attach a document."


async def answer(run: ToolContext, background: Background) -> Conclusion:
    run.context_tokens = await run.models.load(run.channel)
    # Branches cannot ask for approval, so they get network tools only with the web on.
    offered = [tool for tool in await asyncio.to_thread(list_offered_tools, run) if run.web or not tool.uses_network]
    tools = [tool for tool in offered if tool.finds_evidence or tool.name in COMPUTING]
    tools = [tool for tool in tools if not (tool.changes or tool.is_long_running)]
    seconds = run.settings.research_run_timeout or SECONDS
    with run.services.knowledge.chores.held_back():
        try:
            async with run.clocks.limit_time(seconds):
                limits = Limits(run.settings.research_max_steps, seconds, run.clocks, run.channel.token_limit)
                study = Study(run, background, tools, limits)
                if not await _investigate(study):
                    return Conclusion("stopped", CitedAnswer("", [], [], []))
                seconds_left = limits.remaining_seconds
        except TimeoutError:
            raise ServiceError(
                f"The time limit of {seconds:g} s was reached before the research began. Raise RESEARCH_RUN_TIMEOUT."
            ) from None
        if any(branch.found for branch in study.branches):
            return await write_report(study, seconds_left)
    if all(branch.error for branch in study.branches):
        raise ServiceError(" ".join(dict.fromkeys([*study.shortfalls, *(b.error or "" for b in study.branches)])))
    return Conclusion("no_evidence", CitedAnswer(NO_EVIDENCE, [], [], []))


async def _investigate(study: Study) -> bool:
    """False where the user declines the plan."""
    rounds = await take_over(study)
    if not rounds:
        study.progress("Planning", 0)
        plan = await study.with_model(lambda caller: planning.first_plan(study, caller))
        if study.run.question.review_plan:
            request = ApprovalRequest(tool="plan", arguments={"questions": plan}, effect="Research these questions")
            if not (decision := await study.run.ask_user(request)).approved:
                return False
            plan = decision.questions or plan
        add_branches(study, plan)
    await research(study, until=0.4)
    if rounds < 2 and not study.why_research_ends and (more := await _gaps(study)) and not study.is_hurried:
        add_branches(study, more)
        await research(study, until=0.5)
    return True


async def _gaps(study: Study) -> list[str]:
    if all(branch.error for branch in study.branches):
        return []
    study.progress("Looking for gaps and new names", 0.4)
    asking = asyncio.create_task(study.with_model(lambda caller: planning.second_plan(study, caller)))
    hurried = asyncio.create_task(study.run.channel.hurry.wait())
    try:
        async with asyncio.timeout(study.research_seconds_left):
            await asyncio.wait([asking, hurried], return_when=asyncio.FIRST_COMPLETED)
        return asking.result() if asking.done() else []
    except (ServiceError, TimeoutError) as error:
        study.run.channel.emit(Notice(text=f"There is no second round. {str(error) or 'Time is short.'}"))
        return []
    finally:
        asking.cancel()
        hurried.cancel()
