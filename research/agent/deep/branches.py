"""Researches sub-questions side by side, each with the ordinary agent."""

import asyncio
import logging
import re
from dataclasses import replace

from research.agent.background import Background
from research.agent.deep.study import Branch, Study, in_turns
from research.agent.react import run_agent
from research.agent.retrieval import describe_files, search_stored_sources
from research.agent.state import Limits, RunState
from research.citations.marks import cited, normalise_marks, without_marks
from research.errors import ResearchError
from research.events import ApprovalDecision, ApprovalRequest, BranchEnded, Event, InBranch, Planned, Thought
from research.tools.clocks import Clocks
from research.tools.context import ToolContext
from research.tools.executor import ToolExecutor

AT_ONCE = 6
STEPS = 5
POLL_SECONDS = 0.2
FINDING = "Found, and not yet checked: "
INCOMPLETE = "{}, so this report may be incomplete."
CUT_SHORT = "It was cut short."
log = logging.getLogger(__name__)


def add_branches(study: Study, questions: list[str]) -> None:
    study.run.channel.emit(Planned(questions=questions, layout=study.layout.model_dump(exclude_defaults=True)))
    study.branches += [Branch(number, text) for number, text in enumerate(questions, len(study.branches))]


async def research(study: Study, until: float) -> None:
    """End every open branch. One that is cut short keeps what it has found. `until` is the progress at the end."""
    executors = {b.number: ToolExecutor(_context(study, b), study.tools) for b in study.branches if not b.ended}
    # A model on the user's own hardware writes one reply at a time, and a queue there would look like a hang.
    turns = asyncio.Semaphore(1 if study.is_embedded else 2 if study.run.models.current.is_slow else AT_ONCE)
    tasks = [
        asyncio.create_task(_follow(study, study.branches[n], executor, turns)) for n, executor in executors.items()
    ]
    start, shown = study.fraction, None
    try:
        while pending := [task for task in tasks if not task.done()]:
            if shown != (shown := (len(pending), study.run.usage.tokens)):
                text = f"Researching: {len(study.branches) - len(pending)} of {len(study.branches)} sub-questions done"
                study.progress(text, until - (until - start) * len(pending) / len(tasks))
            has_something = any(executor.evidence for executor in executors.values()) or any(
                b.found for b in study.branches
            )
            if (why := study.why_research_ends) and (has_something or study.research_seconds_left <= 0):
                study.shortfalls.append(INCOMPLETE.format(why))
                break
            await asyncio.wait(pending, timeout=POLL_SECONDS)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for number, executor in executors.items():
        if not study.branches[number].ended:
            _end(study, study.branches[number], executor, CUT_SHORT)


async def _follow(study: Study, branch: Branch, executor: ToolExecutor, turns: asyncio.Semaphore) -> None:
    error = None
    try:
        async with turns:
            branch.finding = await _find_answer(study, executor)
        tries = [
            done.result for done in executor.completed if done.call.tool != "search_knowledge" or done.result.failed
        ]
        if tries and all(result.failed for result in tries):
            error = tries[-1].message
    except ResearchError as failure:
        error = str(failure)
    except Exception as fault:  # a fault in one branch must not cost the report what the others found
        log.exception("A branch failed")
        error = f"It failed unexpectedly ({type(fault).__name__})."
    _end(study, branch, executor, error)


async def _find_answer(study: Study, executor: ToolExecutor) -> str:
    context = executor.context
    limits = Limits(min(study.limits.steps, STEPS), study.limits.seconds, study.limits.clocks, study.research_tokens)
    state = RunState(executor, limits, Background(study.background.workspace))
    # Any model would begin with these searches, so no call is spent on choosing them.
    await search_stored_sources(state, context.query)
    if search := executor.tools.get("search_web"):
        await executor.execute(search, {"query": context.query}, "A report needs more than one look.")
    if why := study.why_research_ends:
        study.shortfalls.append(INCOMPLETE.format(why))
        return ""
    if context.files:
        await describe_files(state)
    draft = await run_agent(state)
    if not draft.text or draft.is_small_talk or not executor.evidence:
        return ""
    context.channel.emit(Thought(text=FINDING + re.sub(r"\s+", " ", without_marks(draft.text))))
    return draft.text


def _end(study: Study, branch: Branch, executor: ToolExecutor, error: str | None) -> None:
    found = in_turns([done.result.evidence for done in reversed(executor.completed)])
    used = cited(normalise_marks(branch.finding, [item.number for item in found]))
    branch.found = sorted(found, key=lambda item: item.number not in used)
    branch.error, branch.ended = error, True
    study.run.channel.emit(BranchEnded(branch=branch.number, error=error))


def _context(study: Study, branch: Branch) -> ToolContext:
    """It shares the run's passage numbers, readable addresses and usage."""
    run = study.run

    def emit(event: Event) -> None:
        run.channel.emit(event.model_copy(update={"branch": branch.number}) if isinstance(event, InBranch) else event)

    async def refuse(_: ApprovalRequest) -> ApprovalDecision:
        return ApprovalDecision(approved=False)

    question = run.question.model_copy(update={"question": branch.question, "mode": "auto"})
    channel = replace(run.channel, emit=emit, approve=refuse)
    return replace(
        run, question=question, query=branch.question, channel=channel, clocks=Clocks(), unsearched_files=set()
    )
