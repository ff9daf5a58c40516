"""Has the model write the body of a report. If no model answers, the sections quote their sources."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

from research.agent.deep import writing
from research.agent.deep.extracts import quote_best_sentences
from research.agent.deep.layout import MAX_ROWS
from research.agent.deep.parts import Part, Sentence, sentences_in
from research.agent.deep.study import Branch, Study, in_turns
from research.agent.deep.writing import Section
from research.errors import ServiceError
from research.models.replies import Caller
from research.results import Evidence

T = TypeVar("T")
PASSAGES = 10  # of a section
SHARED_PASSAGES = 3  # a section keeps its best, even where another section ranks them higher
QUOTED_SENTENCES = 3  # of a section or the summary, where no model writes it


class Drafter:
    def __init__(self, study: Study, seconds: float) -> None:
        self._study = study
        self._deadline = asyncio.get_running_loop().time() + seconds
        self._branches = [branch for branch in study.branches if branch.found]
        self._evidence = in_turns([branch.found for branch in self._branches])
        self._turns = asyncio.Semaphore(1 if study.run.models.current.is_slow else len(self._branches) + 1)
        self._written = 0
        self._has_no_model = False
        self.answerable: set[int] = set()  # branches with an answer, even if another section took it

    async def sections(self) -> list[Section]:
        self._report()
        return await asyncio.gather(*map(self._section, self._branches))

    async def comparison(self) -> list[Part]:
        if not self._study.layout.compare:
            return []
        return await self._run_job(partial(writing.comparison, self._study, self._evidence[: 3 * PASSAGES])) or []

    async def rows(self) -> list[Sentence]:
        """More than were asked for, since some will prove to be the same."""
        study, count = self._study, 2 * min(self._study.layout.rows, MAX_ROWS)
        if found := await self._run_job(partial(writing.rows, study, self._evidence, count)):
            return found
        return await asyncio.to_thread(quote_best_sentences, study.question, self._evidence, 2 * count)

    async def summary(self, sections: Sequence[Section]) -> list[Part]:
        """If the model writes none that passes the check, the first sentence of each section."""
        self._study.progress("Writing the summary", 0.95)
        sound = [[s for s in sentences_in(section.parts) if not s.failed] for section in sections]
        findings = [found[at] for at in range(max(map(len, sound), default=0)) for found in sound if at < len(found)]
        written = await self._run_job(partial(writing.summary, self._study, findings)) if findings else None
        if written and not all(sentence.failed for sentence in sentences_in(written)):
            return written
        if self._study.layout.rows:
            return []
        leads = [found[0] for found in sound if found and " | " not in found[0].text]
        return _join_sentences(leads[:QUOTED_SENTENCES])

    async def _section(self, branch: Branch) -> Section:
        section = await self._run_job(partial(writing.section, self._study, branch.question, self._passages(branch)))
        if section is None or not (sentences_in(section.parts) or section.missing):
            evidence = branch.found[:PASSAGES]
            quotations = await asyncio.to_thread(quote_best_sentences, branch.question, evidence, QUOTED_SENTENCES)
            section = Section(branch.question, _join_sentences(quotations))
        if sentences_in(section.parts):
            self.answerable.add(branch.number)
        self._written += 1
        self._report()
        return section

    def _passages(self, branch: Branch) -> list[Evidence]:
        """Beyond its very best, a passage goes to the section that ranks it highest."""
        best: dict[int, int] = {}
        for other in self._branches:
            for place, item in enumerate(other.found):
                best[item.number] = min(place, best.get(item.number, place))
        own = [item for place, item in enumerate(branch.found) if place < SHARED_PASSAGES or place == best[item.number]]
        return own[:PASSAGES]

    async def _run_job(self, job: Callable[[Caller], Awaitable[T]]) -> T | None:
        """None if no model can do the job."""
        async with self._turns:
            return await self._attempt(job)

    async def _attempt(self, job: Callable[[Caller], Awaitable[T]]) -> T | None:
        if self._has_no_model:
            return None
        cause = "The limit of tokens was reached."
        try:
            if not self._study.is_out_of_tokens:
                async with asyncio.timeout_at(self._deadline):
                    return await self._study.with_model(job)
        except TimeoutError:
            cause = f"The time limit of {self._study.limits.seconds:g} s was reached."
        except ServiceError as error:
            cause = str(error)
        self._has_no_model = True
        self._study.shortfalls.append(f"Part of this report only quotes its sources. {cause}")
        return None

    def _report(self) -> None:
        count = len(self._branches)
        text = f"Writing and checking: {self._written} of {count} sections done"
        self._study.progress(text, 0.5 + 0.45 * self._written / count)


def _join_sentences(sentences: Sequence[Sentence]) -> list[Part]:
    return [part for sentence in sentences for part in (" ", sentence)][1:]
