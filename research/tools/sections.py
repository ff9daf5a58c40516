"""Reads stored sources in document order: whole, or in sections that fit a token budget."""

import asyncio
import math
from collections import Counter
from collections.abc import Sequence

from research.citations.evidence import estimate_passage_tokens
from research.results import Evidence, Origin, Passage, Source
from research.tools.context import ToolContext

MAX_NUMBERED_PASSAGES = 600  # a citation mark has at most three digits, and later calls need numbers too
MIN_NUMBERED_PASSAGES = 30
MIN_PASSAGE_TOKENS = 20


async def load_if_within(context: ToolContext, source: Source, max_tokens: int) -> list[Passage] | None:
    """All passages of `source`, or None if they exceed `max_tokens`."""
    if source.passages * MIN_PASSAGE_TOKENS > max_tokens:
        return None
    passages = await asyncio.to_thread(context.services.knowledge.whole, source.id)
    return passages if sum(map(estimate_passage_tokens, passages)) <= max_tokens else None


def split_sections(passages: Sequence[Passage], max_tokens: int) -> list[list[Passage]]:
    sections: list[list[Passage]] = []
    remaining_tokens = 0
    for passage in passages:
        token_count = estimate_passage_tokens(passage)
        if token_count > remaining_tokens:
            sections.append([])
            remaining_tokens = max_tokens
        sections[-1].append(passage)
        remaining_tokens -= token_count
    return sections


def number_sections(
    context: ToolContext, sections: Sequence[Sequence[Passage]], origin: Origin
) -> list[list[Evidence]]:
    """Give the passages citation numbers. Adjacent passages are merged if there would be too many numbers."""
    available_count = max(MAX_NUMBERED_PASSAGES - len(context.evidence.by_number), MIN_NUMBERED_PASSAGES)
    group_size = math.ceil(sum(map(len, sections)) / available_count) or 1
    numbered, counts = [], Counter[int]()
    for section in sections:
        groups = [section[start : start + group_size] for start in range(0, len(section), group_size)]
        evidence = context.evidence.add(map(_merge_passages, groups), origin)
        for item, group in zip(evidence, groups, strict=True):
            counts[item.number] += len(group)
        numbered.append(evidence)
    context.evidence.stored_counts.update(counts)
    return numbered


def _merge_passages(passages: Sequence[Passage]) -> Passage:
    locations = dict.fromkeys(filter(None, [passages[0].location, passages[-1].location]))
    text = "\n\n".join(passage.text for passage in passages)
    return passages[0].model_copy(update={"text": text, "location": " to ".join(locations) or None})
