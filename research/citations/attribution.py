"""Decides which passages of a run each statement should cite, and with what verdict."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from research.citations.check import judge
from research.citations.claims import Statement, is_yes_or_no
from research.citations.computed import judge_computed
from research.citations.context import is_fragment
from research.citations.contradiction import contradiction
from research.citations.reading import Reading, Source
from research.citations.support import RELATED
from research.citations.words import is_english
from research.results import Passage, Verdict

WORTH_CHECKING = 0.6  # the share of a claim's words that an uncited passage must hold to cost a model call


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    sources: tuple[int, ...] = ()
    quote: str = ""
    quote_source: int | None = None
    closest: Passage | None = None


class Attribution:
    """One statement against all the passages of a run."""

    def __init__(
        self, statement: Statement, wordings: Sequence[str], passages: Mapping[int, Passage], question: str
    ) -> None:
        self._statement, self._passages, self._question = statement, passages, question
        self._claim = question if is_yes_or_no(statement.wording) else wordings[0]
        if len(wordings) > 1 and passages:
            self._claim = max(wordings, key=lambda claim: max(self._read(claim, [n]).fit for n in passages))
        self._readings = {number: self._read(self._claim, [number]) for number in passages}
        self._ranked = sorted(passages, key=lambda number: self._readings[number].fit, reverse=True)
        self._texts = [number for number in self._ranked if passages[number].kind not in ("note", "computed")]

    def find(self) -> Finding:
        cites = self._statement.cites
        first = self._judge(cites) if cites else None
        if first and first.verdict == "supported":
            return replace(first, sources=tuple(n for n in cites if n in first.sources or self._related(n)))
        if first and first.verdict in ("computed", "unchecked"):
            return replace(first, sources=cites)
        tried: dict[tuple[int, ...], Finding] = {}
        for numbers in self._candidates():
            if set(numbers) != set(cites):
                tried[numbers] = self._judge(numbers)
                if tried[numbers].verdict in ("supported", "computed"):
                    return tried[numbers]
        if first:
            return replace(first, sources=cites)
        if guess := tuple(filter(self._related, self._statement.nearby)):
            return replace(tried.get(guess) or self._judge(guess), sources=guess)
        closest = next((self._passages[number] for number in self._ranked if self._related(number)), None)
        return Finding("uncited" if is_english(self._statement.wording) else "unchecked", closest=closest)

    def objection(self, finding: Finding) -> tuple[Passage, str] | None:
        """A passage from another source that says otherwise, and its words."""
        if finding.verdict != "supported" or finding.quote_source is None:
            return None
        own = _identity(self._passages[finding.quote_source])
        for number in [n for n in self._texts if _identity(self._passages[n]) != own][:4]:
            if line := contradiction(self._readings[number], strict=True):
                return self._passages[number], line.text
        return None

    def _candidates(self) -> Iterator[tuple[int, ...]]:
        calculations = [n for n in self._ranked if self._passages[n].kind == "computed"]
        if calculations and self._may_be_calculated():
            yield (*calculations, *(n for n in self._statement.cites if n in self._texts))
        yield from [(n,) for n in self._texts if self._readings[n].overlap >= WORTH_CHECKING][:2]
        if len(pair := self._joined(self._texts)) > 1 and self._read(self._claim, pair).overlap >= WORTH_CHECKING:
            yield pair

    def _may_be_calculated(self) -> bool:
        """Not if it names what the run never met, or if its own sources hold its figures: those match by chance."""
        asked = Reading(self._claim, [Source(self._question)])
        met = asked.held.union(*(reading.held for reading in self._readings.values()))
        read = [self._readings[number].held for number in self._statement.cites if number in self._texts]
        figures = {at for at, word in enumerate(asked.words) if word.kind == "figure"}
        if read and figures <= frozenset().union(*read):
            return False
        return all(at in met for at, word in enumerate(asked.words) if word.kind == "name")

    def _joined(self, numbers: Sequence[int]) -> tuple[int, ...]:
        """The best passage, and a second if that holds a good part of the claim which the first lacks."""
        if not numbers:
            return ()
        best = self._readings[numbers[0]]
        gains = {n: best.share(self._readings[n].held - best.held) for n in numbers}
        second = max(gains, key=gains.__getitem__)
        return (numbers[0], second) if gains[second] >= 0.2 else (numbers[0],)

    def _related(self, number: int) -> bool:
        return self._readings[number].overlap >= RELATED

    def _judge(self, numbers: Sequence[int]) -> Finding:
        if is_yes_or_no(self._statement.wording):
            return Finding("unchecked")
        texts = [number for number in numbers if number in self._texts]
        finding = Finding("unconfirmed")
        if texts:
            judgement = judge(self._readings[texts[0]] if len(texts) == 1 else self._read(self._claim, texts))
            used = tuple(texts[index] for index in judgement.sources)
            finding = Finding(judgement.verdict, used, judgement.quote, used[0] if used else None)
        calculations = [number for number in numbers if self._passages[number].kind == "computed"]
        if calculations and finding.verdict != "supported":
            given = " ; ".join([self._question, *(self._passages[number].text for number in texts)])
            results = [self._passages[number].text for number in calculations]
            verdict, index = judge_computed(self._statement.wording, results, given)
            if verdict != "unconfirmed" or not texts:
                return Finding(verdict, (calculations[index], *texts), results[index][:600], calculations[index])
        return finding

    def _read(self, claim: str, numbers: Sequence[int]) -> Reading:
        wording = self._statement.wording
        sources = [Source(self._passages[n].text, self._passages[n].title) for n in numbers]
        return Reading(claim, sources, answer=wording if claim != wording and is_fragment(wording) else "")


def _identity(passage: Passage) -> str:
    return passage.url or passage.source_id or passage.title
