"""Blanks a deleted source in the runs that read it, wrote it or cited it."""

import re
from collections import defaultdict

from sqlalchemy import Connection, delete, select, update

from research.events import EVENT, ApprovalRequest, Event, Finished, Thought, ToolCall, ToolResult
from research.results import CitedSource, Passage, Result
from research.runs.exhibits import exhibits_of
from research.runs.trace import trace_of
from research.storage.tables import events, memories, run_sources, runs

GONE = "(This source was deleted.)"
QUOTATION = re.compile(r"^> .*", re.MULTILINE)
READERS = ("read_page", "summarize")  # their arguments name the source
BLANK = {"title": "A deleted source", "url": None, "location": None}


def erase_source(connection: Connection, source_id: str) -> None:
    links = delete(run_sources).where(run_sources.c.source_id == source_id).returning(run_sources)
    for link in connection.execute(links).all():
        own = events.c.run_id == link.run_id
        rows = connection.execute(select(events).where(own).order_by(events.c.position)).all()
        log = [EVENT.validate_python(row.event) for row in rows]
        messages = [e.message for e in log if isinstance(e, ToolResult) and e.message and source_id in e.derived_from]
        blanked = _blank_steps(log, source_id)
        if log and isinstance(log[-1], Finished):
            _blank_result(result := log[-1].result, source_id, blanked)
            result.notices = [notice for notice in result.notices if not any(text in notice for text in messages)]
            result.exhibits = exhibits_of(log, result.answer)
            result.trace = trace_of(log, result.answer)
            connection.execute(update(runs).where(runs.c.id == link.run_id).values(answer=result.answer))
        if link.cited:
            connection.execute(delete(memories).where(memories.c.run_id == link.run_id))
        for row, event in zip(rows, log, strict=True):
            here = own & (events.c.position == row.position)
            connection.execute(update(events).where(here).values(event=event.model_dump(mode="json")))


def _blank_steps(log: list[Event], source_id: str) -> set[Passage]:
    """Return the passages that came from the source, or were computed from it."""
    blanked: set[Passage] = set()
    touched: set[int] = set()  # the branches of a deep run whose findings may repeat it
    # By call id. Where there is none, a result belongs to the latest call of its branch.
    calls: dict[str | int | None, list[ToolCall | ApprovalRequest]] = defaultdict(list)
    for event in log:
        if isinstance(event, ToolCall):
            calls[event.call_id or event.branch] = [event]
        elif isinstance(event, Thought) and event.branch in touched:
            event.text = GONE
        elif isinstance(event, ApprovalRequest):
            calls[event.call_id].append(event)
        elif isinstance(event, ToolResult):
            call, is_derived = calls[event.call_id or event.branch], source_id in event.derived_from
            gone = [item.passage for item in event.evidence if is_derived or _is_from(source_id, item.passage)]
            blanked |= {*gone}
            touched |= {event.branch} if gone and event.branch is not None else set()
            approvals = (step.arguments.get("source") for step in call if isinstance(step, ApprovalRequest))
            was_its_subject = source_id in (event.changed_source, *approvals) or (gone and event.tool in READERS)
            event.pages = [page for page in event.pages if all(page.title != passage.title for passage in blanked)]
            event.evidence = [
                item.model_copy(update={"passage": _blanked(item.passage)}) if item.passage in gone else item
                for item in event.evidence
            ]
            if gone or is_derived:
                event.exhibits, event.reply = [], ""
            if was_its_subject or is_derived:  # the call's arguments were its text, title, address or columns
                event.links, event.message = [], GONE if is_derived else event.message
                for step in call:
                    step.arguments = {"source": GONE}
                    if isinstance(step, ApprovalRequest):
                        step.effect = GONE
    return blanked


def _is_from(source_id: str, passage: Passage | CitedSource) -> bool:
    return source_id in (passage.source_id, *passage.derived_from)


def _blanked(passage: Passage) -> Passage:
    return passage.model_copy(update=BLANK | {"text": GONE})


def _blank_result(result: Result, source_id: str, blanked: set[Passage]) -> None:
    texts, titles = {passage.text for passage in blanked}, {passage.title for passage in blanked}
    numbers = {source.number for source in result.sources if _is_from(source_id, source) or source.passage in texts}
    titles |= {source.title for source in result.sources if source.number in numbers}
    result.sources = [
        s.model_copy(update=BLANK | {"passage": GONE}) if s.number in numbers else s for s in result.sources
    ]
    result.notices = [notice for notice in result.notices if not any(title in notice for title in titles)]
    for claim in result.claims:
        if claim.quote_source in numbers:
            claim.quote = ""
        if claim.closest and (_is_from(source_id, claim.closest) or claim.closest.text in texts):
            claim.closest, claim.quote = None, ""
    for line in reversed(list(QUOTATION.finditer(result.answer))):
        if any(f"[{number}]" in line[0] for number in numbers):
            _replace(result, line.start(), line.end(), f"> {GONE}")
    if result.mode == "deep":  # a report quotes within its lines, and otherwise keeps close to its sources' words
        for place in reversed(range(len(result.claims))):
            if numbers.intersection((claim := result.claims[place]).sources):
                _replace(result, claim.start, claim.end, GONE)


def _replace(result: Result, start: int, end: int, text: str) -> None:
    result.answer = result.answer[:start] + text + result.answer[end:]
    result.claims = [claim for claim in result.claims if claim.end <= start or claim.start >= end]
    for claim in (claim for claim in result.claims if claim.start >= end):
        claim.start, claim.end = (place + len(text) - (end - start) for place in (claim.start, claim.end))
