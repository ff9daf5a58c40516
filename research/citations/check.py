"""Judges one claim against the passages that it cites."""

from dataclasses import dataclass

from research.citations.claims import plain
from research.citations.contradiction import contradiction
from research.citations.reading import LONGEST_CLAIM, Reading, Source
from research.citations.support import support, weigh
from research.citations.words import is_english
from research.results import Verdict


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    quote: str = ""  # word for word from the first of `sources`
    sources: tuple[int, ...] = ()  # indices of the passages that the verdict rests on


def check(claim: str, passage: str) -> Judgement:
    return judge(Reading(plain(claim), [Source(passage)]))


def judge(reading: Reading) -> Judgement:
    if not is_english(reading.claim) or len(reading.claim) > LONGEST_CLAIM:
        return Judgement("unchecked")
    if not reading.lines:
        return Judgement("unconfirmed")
    best = reading.ranked[0]
    if not is_english(reading.sources[best.source].text) and (not is_english(best.text) or reading.overlap < 0.9):
        return Judgement("unchecked")
    values = weigh(reading)
    if values and support(values) > 0:
        return Judgement("supported", reading.quote(), tuple(dict.fromkeys(line.source for line in reading.chosen)))
    if line := contradiction(reading):
        return Judgement("contradicted", line.text, (line.source,))
    return Judgement("unconfirmed", best.text, (best.source,))
