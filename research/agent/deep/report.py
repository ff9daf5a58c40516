"""Puts a report together: the summary, the sections, where sources disagree, and what was not found."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from research.agent.conclusion import Conclusion
from research.agent.deep.drafting import Drafter
from research.agent.deep.editing import finished, repeats, without
from research.agent.deep.listing import choose_rows, rows_table
from research.agent.deep.parts import Part, Sentence, assembled, escaped, quotation, sentences_in
from research.agent.deep.study import Study
from research.agent.deep.writing import Section
from research.agent.notices import list_age_notices, list_filter_notices
from research.captions import counted
from research.citations.answer import CitedAnswer
from research.results import Status

NO_SUMMARY = "What was found is set out below."
NO_DISAGREEMENT = "No disagreement was noticed among the passages that were read."
NO_GAP = "Every sub-question found evidence."
NOTHING_USABLE = "I found passages, but none that answers this. Try other words, or attach a document."


@dataclass
class Body:
    summary: list[Part]
    sections: list[Section]
    disagreements: list[list[Part]]
    answered: Collection[int]  # by the number of their branch
    is_complete: bool = True


async def write_report(study: Study, seconds: float) -> Conclusion:
    body = await (_list if study.layout.rows else _prose)(study, Drafter(study, seconds))
    cited = await asyncio.to_thread(_laid_out, study, body)
    notices = list(dict.fromkeys(study.shortfalls))
    if not cited.sources:
        return Conclusion("no_evidence", CitedAnswer(NOTHING_USABLE, [], [], []), notices)
    if failures := sum(bool(branch.error) for branch in study.branches):
        notices.append(f"{failures} of {counted(len(study.branches), 'sub-question')} did not finish.")
    status: Status = "answered" if body.is_complete and not notices else "partial"
    return Conclusion(status, cited, [*notices, *await asyncio.to_thread(_warnings, study, cited)])


async def _prose(study: Study, drafter: Drafter) -> Body:
    sections, comparison = await asyncio.gather(drafter.sections(), drafter.comparison())
    await asyncio.to_thread(_drop_repeats, sections)
    everything = [Section("Side by side", comparison), *sections]
    summary = await drafter.summary(sections)
    disagreements = _disagreements(study, summary, everything)
    elsewhere = sentences_in(part for parts in (summary, *disagreements) for part in parts)
    await asyncio.to_thread(_leave_out, sections, elsewhere)
    return Body(summary, everything, disagreements, drafter.answerable)


async def _list(study: Study, drafter: Drafter) -> Body:
    study.progress("Choosing and checking the rows", 0.6)
    layout = study.layout
    rows, gaps = choose_rows(layout, await drafter.rows(), study.run.evidence.by_number)
    sections = [Section("The list", rows_table(rows), missing=gaps)]
    summary = await drafter.summary(sections)
    summary = without(summary, [s for s in sentences_in(summary) if repeats(s, [row.sentence for row in rows], True)])
    count = f"The list has {len(rows)} of the {counted(layout.rows, 'item')} asked for, each with its source."
    summary = [*summary, "\n\n", count] if sentences_in(summary) else [count]
    answered = [branch.number for branch in study.branches if branch.found]
    return Body(summary, sections, _disagreements(study, summary, sections), answered, len(rows) == layout.rows)


def _drop_repeats(sections: Sequence[Section]) -> None:
    said: list[Sentence] = []
    for section in sections:
        dropped: list[Sentence] = []
        for sentence in sentences_in(section.parts):
            is_repeat = repeats(sentence, [other for other in said if sentence.failed or not other.failed])
            (dropped if is_repeat else said).append(sentence)
        section.parts = without(section.parts, dropped)


def _leave_out(sections: Sequence[Section], elsewhere: Sequence[Sentence]) -> None:
    """A summary may sum up what a section says, but the same sentence is not read twice."""
    for section in sections:
        prose = [sentence for sentence in sentences_in(section.parts) if " | " not in sentence.text]
        section.parts = without(section.parts, [s for s in prose if repeats(s, elsewhere, exactly=True)])


def _laid_out(study: Study, body: Body) -> CitedAnswer:
    evidence = study.run.evidence.by_number
    parts: list[Part] = []
    for heading, content in (
        ("Summary", body.summary or [NO_SUMMARY]),
        *((section.heading, section.parts) for section in body.sections if sentences_in(section.parts)),
        ("Where sources disagree", _bullets(body.disagreements) or [NO_DISAGREEMENT]),
        ("What could not be found", _bullets(_gaps(study, body)) or [NO_GAP]),
    ):
        parts += [f"## {escaped(heading)}\n\n", *_trimmed(finished(content, evidence)), "\n\n"]
    return assembled(parts, evidence)


def _disagreements(study: Study, summary: Sequence[Part], sections: Sequence[Section]) -> list[list[Part]]:
    """What the model noticed, then what the check did, in the words of both sources."""
    found: list[list[Part]] = []
    said: list[Sentence] = []
    for parts in (parts for section in sections for parts in section.disagreements):
        if not all(repeats(sentence, said) for sentence in sentences_in(parts)):
            found.append(parts)
            said += sentences_in(parts)
    for sentence in sentences_in([*summary, *(part for section in sections for part in section.parts)]):
        if sentence.objection and sentence.claim.quote_source:
            other, words = sentence.objection
            ours = quotation(sentence.claim.quote, study.run.evidence.by_number[sentence.claim.quote_source])
            if not repeats(theirs := quotation(words, other), said):
                found.append(["One source says: ", ours, " Another says: ", theirs])
                said += [ours, theirs]
    return found


def _gaps(study: Study, body: Body) -> list[list[Part]]:
    gaps = [gap for section in body.sections for gap in section.missing] + [
        f"{branch.question} — {f'Not finished. {branch.error}' if branch.error else 'No source answered this.'}"
        for branch in study.branches
        if branch.error or branch.number not in body.answered
    ]
    return [[escaped(gap)] for gap in dict.fromkeys(gaps)]


def _bullets(items: Sequence[Sequence[Part]]) -> list[Part]:
    return [part for item in items for part in ("- ", *_trimmed(item), "\n")]


def _trimmed(parts: Sequence[Part]) -> Sequence[Part]:
    filled = [at for at, part in enumerate(parts) if not isinstance(part, str) or part.strip()]
    kept = list(parts[filled[0] : filled[-1] + 1]) if filled else []
    return [*kept[:-1], kept[-1].rstrip()] if kept and isinstance(kept[-1], str) else kept


def _warnings(study: Study, cited: CitedAnswer) -> list[str]:
    warnings = [warning for source in study.run.list_attached_sources() for warning in source.warnings]
    return [*warnings, *list_filter_notices(cited), *list_age_notices(study.run, cited)]
