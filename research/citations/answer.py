"""Turns a model's answer into one whose citations are real, checked and numbered from 1."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from research.citations.attribution import Attribution, Finding
from research.citations.claims import Statement, plain, statements
from research.citations.cleaning import clean
from research.citations.context import wordings
from research.citations.markdown import masked
from research.citations.marks import MARK, change_marks, cited, marks, without_marks
from research.results import CitedSource, Claim, Evidence, Passage

_CLOSING = re.compile(rf"(?:{MARK})?[.!。！:;,]{{0,3}}$")


@dataclass(frozen=True)
class CitedAnswer:
    text: str
    sources: list[CitedSource]
    claims: list[Claim]
    disagreements: list[str]
    objections: dict[int, tuple[Passage, str]] = field(default_factory=dict)  # the same, by the place of the claim


def cite(
    raw: str, evidence: Mapping[int, Evidence], *, question: str, known_urls: Collection[str], verify: bool = True
) -> CitedAnswer:
    """Without `verify`, no model runs: each claim keeps its marks, and is unchecked."""
    passages = {number: item.passage for number, item in evidence.items()}
    quoted = "\n".join([question, *(passage.text for passage in passages.values())])
    text = clean(raw, passages, known_urls, quoted)
    found = statements(text)
    texts = [passage.text for passage in passages.values() if passage.kind != "note"]
    findings: list[Finding] = []
    disagreements, objections = [], {}
    for statement, readings in zip(found, wordings(found, question, texts), strict=True):
        if not verify:
            findings.append(Finding("unchecked", statement.cites))
            continue
        attribution = Attribution(statement, readings, passages, question)
        findings.append(finding := attribution.find())
        if objection := attribution.objection(finding):
            other, quote = objections[len(findings) - 1] = objection
            stated = plain(text[statement.start : statement.end]).rstrip(".")
            disagreements.append(f"Sources disagree on “{stated}”: {other.title} says “{' '.join(quote.split())}”")
    text, claims, order = _assemble(text, found, findings)
    sources = [cited_source(new, evidence[old]) for old, new in order.items()]
    return CitedAnswer(text, sources, claims, disagreements, objections)


def _assemble(
    text: str, found: Sequence[Statement], findings: Sequence[Finding]
) -> tuple[str, list[Claim], dict[int, int]]:
    """The text with its marks repaired and renumbered, its claims, and each cited passage's new number."""
    prose = masked(text)
    order: dict[int, int] = {}

    def renumber(numbers: Sequence[int]) -> list[int]:
        return sorted(order.setdefault(number, len(order) + 1) for number in numbers)

    def between(start: int, end: int) -> str:
        # Cut out of its place, text may no longer look like code, so the whole text's mask finds the marks.
        pieces = []
        for mark in re.compile(MARK).finditer(prose, start, end):
            pieces += [text[start : mark.start()], marks(renumber([int(mark[0][1:-1])]))]
            start = mark.end()
        return "".join([*pieces, text[start:end]])

    result, claims, position = "", [], 0
    for statement, finding in zip(found, findings, strict=True):
        result += between(position, statement.start)
        sentence = change_marks(_repaired(text[statement.start : statement.end], finding.sources), renumber)
        claims.append(
            Claim(
                text=without_marks(sentence).strip(),
                sources=renumber(finding.sources),
                verdict=finding.verdict,
                quote=finding.quote,
                quote_source=order.get(finding.quote_source or 0),
                closest=finding.closest,
                start=len(result),
                end=len(result) + len(sentence),
            )
        )
        result += sentence
        position = statement.end
    return result + between(position, len(text)), claims, order


def _repaired(sentence: str, sources: Sequence[int]) -> str:
    written = cited(sentence)
    added = [number for number in sources if number not in written]
    if added and written and not set(written) & set(sources):
        # The right marks take the place of the last wrong one, which may have a table cell to itself.
        sentence = change_marks(sentence, lambda run: added if written[-1] in run else [])
    elif added and (closing := _CLOSING.search(sentence, max(0, len(sentence) - 8))):
        cut = len(sentence.rstrip(".!。！:;,"))
        sentence = f"{sentence[:cut]}{'' if closing[0].startswith('[') else ' '}{marks(added)}{sentence[cut:]}"
    return change_marks(sentence, lambda run: [number for number in run if number in sources])


def cited_source(number: int, evidence: Evidence) -> CitedSource:
    passage = evidence.passage
    details = passage.model_dump(exclude={"text", "score"})
    return CitedSource(number=number, passage=passage.text, origin=evidence.origin, **details)
