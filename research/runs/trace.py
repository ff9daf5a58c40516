"""A run's events as the flat trace of its result."""

from collections.abc import Sequence

from research.events import (
    ApprovalDecision,
    ApprovalRequest,
    BranchEnded,
    Event,
    InBranch,
    Notice,
    Planned,
    Thought,
    ToolCall,
    ToolResult,
)
from research.results import TraceStep


def trace_of(events: Sequence[Event], answer: str) -> list[TraceStep]:
    steps, planned = [], 0
    for event in _pair_results(_branch_by_branch(events)):
        match event:
            case Planned():
                lines = (f"{number}. {text}" for number, text in enumerate(event.questions, planned + 1))
                steps.append(TraceStep(type="thought", content="\n".join(["Sub-questions:", *lines])))
                planned += len(event.questions)
            case BranchEnded():
                ending = f"was not finished. {event.error}" if event.error else "is done."
                steps.append(TraceStep(type="thought", content=f"Sub-question {event.branch + 1} {ending}"))
            case Thought() | Notice():
                steps.append(TraceStep(type="thought", content=event.text))
            case ApprovalDecision():
                steps.append(TraceStep(type="thought", content="Approved." if event.approved else "Not approved."))
            case ToolCall():
                steps += [TraceStep(type="thought", content=event.reason)] if event.reason else []
                steps.append(TraceStep(type="tool_call", tool=event.tool, arguments=event.arguments))
            case ToolResult():
                passages = (f"[{item.number}] {item.passage.title}: {item.passage.text}" for item in event.evidence)
                pages = (f"{page.url}: {page.outcome}" for page in event.pages)
                content = "\n".join([event.message, *passages, *pages]).strip()
                steps.append(TraceStep(type="tool_result", tool=event.tool, content=content))
    return steps + ([TraceStep(type="final_answer", content=answer)] if answer else [])


def _branch_by_branch(events: Sequence[Event]) -> list[Event]:
    """Parallel branches interleave in the log. Here each one's steps stay together, so a result follows its call."""
    groups: dict[tuple[str, int], list[Event]] = {}
    for position, event in enumerate(events):
        branch = event.branch if isinstance(event, InBranch | BranchEnded) else None
        groups.setdefault(("step", position) if branch is None else ("branch", branch), []).append(event)
    return [event for group in groups.values() for event in group]


def _pair_results(events: Sequence[Event]) -> list[Event]:
    """Concurrent calls interleave too. Here each call is followed by its own approval and result."""
    groups: dict[object, list[Event]] = {}
    approval_key = None
    for position, event in enumerate(events):
        key = event.call_id if isinstance(event, ToolCall | ToolResult | ApprovalRequest) else None
        if isinstance(event, ApprovalRequest):
            approval_key = key
        groups.setdefault((approval_key if isinstance(event, ApprovalDecision) else key) or position, []).append(event)
    return [event for group in groups.values() for event in group]
