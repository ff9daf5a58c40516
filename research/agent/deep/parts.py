"""A report in pieces: checked sentences, and the Markdown between them.

Pieces keep the run's passage numbers, so they can be dropped, moved and replaced before the report is numbered.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from research.citations.answer import CitedAnswer, cite, cited_source
from research.citations.evidence import as_data
from research.citations.marks import change_marks, without_marks
from research.results import Claim, Evidence
from research.web.characters import clean


@dataclass(frozen=True)
class Sentence:
    text: str  # with its marks
    claim: Claim
    objection: tuple[Evidence, str] | None = None  # another source that says otherwise, and its words
    is_quotation: bool = False

    @property
    def failed(self) -> bool:
        return self.claim.verdict in ("unconfirmed", "contradicted", "uncited")


Part = Sentence | str


def sentences_in(parts: Iterable[Part]) -> list[Sentence]:
    return [part for part in parts if isinstance(part, Sentence)]


def escaped(text: str) -> str:
    """Outside text, in which nothing is Markdown or a citation."""
    return re.sub(r"([\\`*_<>\[\]#|])", r"\\\1", as_data(clean(text)))


def quotation(text: str, item: Evidence) -> Sentence:
    """A source's own words, which are found in it by construction."""
    number = item.number
    claim = Claim(text=text, sources=[number], verdict="supported", quote=text, quote_source=number, start=0, end=0)
    return Sentence(f"“{escaped(text)}” [{number}]", claim, is_quotation=True)


def checked(text: str, evidence: Sequence[Evidence], question: str) -> list[Part]:
    """The citation check, against these passages only: its cost grows with their number."""
    cited = cite(clean(text), {item.number: item for item in evidence}, question=question, known_urls=())
    known = {(item.passage.title, item.passage.url, item.passage.text): item for item in evidence}
    own = {source.number: known[source.title, source.url, source.passage].number for source in cited.sources}
    parts: list[Part] = []
    position = 0
    for place, claim in enumerate(cited.claims):
        objection = None
        if place in cited.objections:
            other, words = cited.objections[place]
            objection = known[other.title, other.url, other.text], words
        between, said = cited.text[position : claim.start], cited.text[claim.start : claim.end]
        parts += [_marked(between, own), Sentence(_marked(said, own), _renumbered(claim, own), objection)]
        position = claim.end
    return [*parts, _marked(cited.text[position:], own)]


def assembled(parts: Iterable[Part], evidence: Mapping[int, Evidence]) -> CitedAnswer:
    """One text, with its sources numbered from 1 in the order of their first citation."""
    order: dict[int, int] = {}

    def renumber(numbers: list[int]) -> list[int]:
        return sorted(order.setdefault(number, len(order) + 1) for number in numbers if number in evidence)

    text, claims = "", []
    for part in parts:
        piece = change_marks(part if isinstance(part, str) else part.text, renumber)
        if isinstance(part, Sentence):
            renumber(part.claim.sources)
            place = {"text": without_marks(piece).strip(), "start": len(text), "end": len(text) + len(piece)}
            claims.append(_renumbered(part.claim, order).model_copy(update=place))
        text += piece
    return CitedAnswer(text.rstrip(), [cited_source(new, evidence[old]) for old, new in order.items()], claims, [])


def in_a_cell(sentence: Sentence) -> Sentence:
    return replace(sentence, text=re.sub(r"(?<!\\)\|", r"\\|", " ".join(sentence.text.split())))


def table(header: Sequence[str], rows: Iterable[Sequence[Part]]) -> list[Part]:
    parts: list[Part] = [f"| {' | '.join(header)} |\n|{'---|' * len(header)}\n"]
    for row in rows:
        for cell in row:
            parts += ["| ", cell if isinstance(cell, str) else in_a_cell(cell), " "]
        parts.append("|\n")
    return parts


def _marked(text: str, new: Mapping[int, int]) -> str:
    return change_marks(text, lambda numbers: [new[number] for number in numbers if number in new])


def _renumbered(claim: Claim, new: Mapping[int, int]) -> Claim:
    sources = sorted(new[number] for number in claim.sources)
    return claim.model_copy(update={"sources": sources, "quote_source": new.get(claim.quote_source or 0)})
