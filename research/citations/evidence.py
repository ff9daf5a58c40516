"""Numbers the passages of one run, and writes them as the model reads them."""

import re
from collections.abc import Iterable

from research.models.replies import estimate_tokens
from research.results import Evidence, Origin, Passage

HEADER_TOKENS = 12  # the number and the date
KEYWORD = re.compile(r"\b(Thought|Action Input|Action|Observation|Answer|Question)(\W{0,3}):", re.IGNORECASE)
NUMBER_MARK = re.compile(r"(?<![\w\]])\[(\d{1,4}(?:\s?[,–-]\s?\d{1,4}){0,9})\]")


def escape_keywords(text: str) -> str:
    return KEYWORD.sub(r"\1\2 -", text)


def as_data(text: str) -> str:
    """Outside text on one line, unable to pose as a step of the agent or as a numbered passage."""
    return NUMBER_MARK.sub(r"(\1)", escape_keywords(" ".join(text.split())))


def dated(passage: Passage) -> str:
    if passage.published_at:
        return f"published {passage.published_at}"
    return f"{'fetched' if passage.kind == 'web' else 'added'} {passage.fetched_at.date()}"


def for_model(evidence: Evidence) -> str:
    passage = evidence.passage
    about = {"computed": "computed", "note": "your own earlier note, not a source"}.get(passage.kind, dated(passage))
    title = ", ".join(filter(None, [passage.title, passage.location]))
    return f"[{evidence.number}] {as_data(title)} ({about}): {as_data(passage.text)}"


def estimate_passage_tokens(passage: Passage) -> int:
    return estimate_tokens(f"{passage.title} {passage.location or ''} {passage.text}") + HEADER_TOKENS


def _identity(passage: Passage) -> tuple[str | None, str]:
    return passage.source_id or passage.url, passage.text


class EvidenceBook:
    """A passage keeps its number for the whole run."""

    def __init__(self) -> None:
        self.by_number: dict[int, Evidence] = {}
        self.shown: set[int] = set()  # numbers of the passages that were in a prompt
        self.stored_counts: dict[int, int] = {}  # by number, how many stored passages were merged into one
        self._numbers: dict[tuple[str | None, str], int] = {}

    def add(self, passages: Iterable[Passage], origin: Origin) -> list[Evidence]:
        added = []
        for passage in passages:
            number = self._numbers.setdefault(_identity(passage), len(self._numbers) + 1)
            first = self.by_number.setdefault(number, Evidence(number=number, passage=passage, origin=origin))
            added.append(first.model_copy(update={"passage": passage}))  # with its score for this query
        return added
