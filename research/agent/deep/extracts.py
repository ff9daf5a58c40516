"""Quotes the source sentences that bear on a question, for sections that no model could write."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from research.agent.deep.parts import Sentence, checked, quotation, sentences_in
from research.citations.evidence import as_data
from research.citations.lines import pieces
from research.citations.sentences import OPENING_PRONOUN
from research.models.reranker import reranker
from research.results import Evidence

SENTENCE_CHARS = range(30, 451)
MAX_RIVALS = 5
# In the cross-encoder's log odds.
MIN_LOGIT = -4.0
MAX_LOGIT_GAP = 9.0


def quote_best_sentences(question: str, evidence: Sequence[Evidence], count: int) -> list[Sentence]:
    candidates = {text: item for item in evidence for text in _list_sentences(item)}
    logits = reranker.get().logits(question, [f"{item.passage.title}: {text}" for text, item in candidates.items()])
    min_logit = max(MIN_LOGIT, max(logits, default=0) - MAX_LOGIT_GAP)
    selected: list[str] = []
    for logit, text in sorted(zip(logits, candidates, strict=True), reverse=True):
        if logit >= min_logit and not any(text in other or other in text for other in selected):
            selected.append(text)
    return [_quote_sentence(text, candidates[text], evidence) for text in selected[:count]]


def _list_sentences(item: Evidence) -> Iterator[str]:
    """Whole sentences and table rows. A sentence that opens with a pronoun includes the one before it."""
    text, previous_start = item.passage.text, None
    for start, end, row_text in pieces(text) if item.passage.kind not in ("note", "computed") else ():
        if text.startswith("|", start):
            yield from [row_text] * (not row_text.startswith("|"))
            continue
        has_pronoun = OPENING_PRONOUN.match(text, start)
        opening, previous_start = (previous_start, None) if has_pronoun else (start, start)
        is_whole = re.search(r"[.!?。][\"”’)]?(?:\[\w+\])*$", text[start:end]) and not text[start].islower()
        if opening is not None and is_whole and end - opening in SENTENCE_CHARS:
            yield text[opening:end]


def _quote_sentence(text: str, item: Evidence, evidence: Sequence[Evidence]) -> Sentence:
    """A quotation is checked too, since another source may contradict it."""
    rivals = [other for other in evidence if other.passage.title != item.passage.title][:MAX_RIVALS]
    sentences = sentences_in(checked(f"{as_data(text)} [{item.number}]", [item, *rivals], ""))
    return replace(quotation(text, item), objection=next((s.objection for s in sentences if s.objection), None))
