"""Takes over the plan and the finished branches of an earlier run."""

import asyncio

from research.agent.deep.branches import FINDING, add_branches
from research.agent.deep.layout import Layout
from research.agent.deep.study import Branch, Study, in_turns
from research.events import BranchEnded, Notice, Planned, Thought, ToolCall, ToolResult

BranchStep = Thought | ToolCall | ToolResult | Notice


async def take_over(study: Study) -> int:
    """Return how many rounds were planned. The steps go into this run's log, so that it can be resumed in turn."""
    events = study.background.resumed
    rounds = [event for event in events if isinstance(event, Planned)]
    for planned in rounds:
        study.layout = Layout(**planned.layout)
        add_branches(study, planned.questions)
    for ended in events:
        if isinstance(ended, BranchEnded) and not ended.error:
            steps = [step for step in events if isinstance(step, BranchStep) and step.branch == ended.branch]
            if await asyncio.to_thread(_sources_remain, study, steps):
                _replay(study, study.branches[ended.branch], steps)
    return len(rounds)


def _sources_remain(study: Study, steps: list[BranchStep]) -> bool:
    """A branch that read a source which has since been deleted is researched again."""
    results = [step for step in steps if isinstance(step, ToolResult)]
    passages = [item.passage for result in results for item in result.evidence]
    read = {source_id for passage in passages for source_id in (passage.source_id, *passage.derived_from)}
    read |= {source_id for result in results for source_id in result.derived_from}
    return all(study.run.services.knowledge.sources.find(source_id) for source_id in read if source_id)


def _replay(study: Study, branch: Branch, steps: list[BranchStep]) -> None:
    run, rankings = study.run, []
    for step in steps:
        if isinstance(step, ToolResult):
            evidence = [run.evidence.add([item.passage], item.origin)[0] for item in step.evidence]
            run.permits.urls.update(item.passage.url for item in evidence if item.passage.url)
            rankings.append(evidence)
            step = step.model_copy(update={"evidence": evidence})
        elif isinstance(step, Thought) and step.text.startswith(FINDING):
            branch.finding = step.text.removeprefix(FINDING)
        run.channel.emit(step)
    branch.found, branch.ended = in_turns(rankings[::-1]), True
    run.channel.emit(BranchEnded(branch=branch.number))
