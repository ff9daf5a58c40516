"""What a reader must know about an answer, derived from the run's own record."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta

from research.agent.state import RunState
from research.captions import counted, doing
from research.citations.answer import CitedAnswer
from research.citations.evidence import dated
from research.knowledge.freshness import MAX_REUSE_AGE
from research.results import Evidence
from research.tools.context import ToolContext
from research.tools.tables.catalogue import may_hold_tables


def list_undone_actions(state: RunState, answer: str) -> list[str]:
    """A model may say that it did what was declined or failed."""
    latest = {completed.tool.name: completed for completed in state.executor.completed}.values()
    return [
        f"{doing(completed.tool.name)}: {result.message}"
        for completed in latest
        if (result := completed.result).message not in answer
        and (result.declined or (result.failed and (completed.tool.changes or result.tool == "draw_chart")))
    ]


def list_filter_notices(cited: CitedAnswer, evidence: Sequence[Evidence] = ()) -> list[str]:
    """The rows that each cited query was computed from. If none is cited, those of the first query in `evidence`."""
    queries = (source for source in cited.sources if source.kind == "computed" and source.location)
    uncited = (item.passage for item in evidence if item.passage.kind == "computed" and item.passage.location)
    notices = [f"{source.title} [{source.number}]: {source.location}." for source in queries]
    return notices or [f"{passage.title}: {passage.location}." for passage in uncited][:1]


def list_age_notices(context: ToolContext, cited: CitedAnswer) -> list[str]:
    """The age of the oldest cited page: in quick mode if it was reused at all, otherwise if it is over a day old."""
    pages = [source for source in cited.sources if source.kind == "web" and source.fetched_at < context.started_at]
    if not (oldest := min(pages, key=lambda source: source.fetched_at, default=None)):
        return []
    age = context.started_at - oldest.fetched_at
    if age > MAX_REUSE_AGE or (context.question.fresh and context.question.mode != "quick"):
        published = f" ({dated(oldest.as_passage())})" if oldest.published_at else ""
        return [f"This may be out of date: “{oldest.title}”{published} was last read on {oldest.fetched_at.date()}."]
    hours, minutes = age // timedelta(hours=1), max(age // timedelta(minutes=1), 1)
    elapsed = counted(hours, "hour") if hours else counted(minutes, "minute")
    return (
        [f"Read from a stored copy of “{oldest.title}”, fetched {elapsed} ago."]
        if context.question.mode == "quick"
        else []
    )


def list_coverage_notices(state: RunState, cited: CitedAnswer) -> list[str]:
    """How much of each file, or summarised page, no model call saw. Async code calls it in a thread."""
    context, calls = state.context, state.executor.completed
    evidence, seen_counts = context.evidence, Counter[str | None]()
    for number in evidence.shown:
        seen_counts[evidence.by_number[number].passage.source_id] += evidence.stored_counts.get(number, 1)
    attached = set(context.question.attachments)
    source_ids = [*context.question.attachments]
    if any(source.source_id in context.files for source in cited.sources):
        source_ids += context.files
    source_ids += [item.passage.source_id or "" for c in calls if c.result.skimmed for item in c.result.evidence]
    sources = list(filter(None, map(context.services.knowledge.sources.find, dict.fromkeys(source_ids))))
    notices = [warning for source in sources if source.id in attached for warning in source.warnings]
    results = (item.passage for item in evidence.by_number.values() if item.passage.title != "Calculation")
    queried_ids = {source_id for passage in results for source_id in passage.derived_from}
    for source in sources:
        is_queried = source.id in queried_ids and may_hold_tables(
            context.services.knowledge.sources.filename(source.id)
        )
        if seen_counts[source.id] < source.passages and not is_queried:
            counts = f"{seen_counts[source.id]:,} of the {counted(source.passages, 'passage')}"
            notices.append(f"The model read {counts} of “{source.title}”. The rest was left out.")
    return notices
