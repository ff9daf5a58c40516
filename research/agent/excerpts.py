"""Shortens search results to their most relevant sentences, for the embedded model, whose time goes on reading."""

from collections.abc import Sequence

from research.agent.state import RunState
from research.citations.evidence import estimate_passage_tokens
from research.citations.sentences import sentences
from research.models.replies import estimate_tokens
from research.models.reranker import reranker
from research.results import Evidence

EXCERPT_TOKENS = 560
EXCERPTED_TOOLS = ("search_web", "search_knowledge", "search_wikipedia")
RANK_PENALTY = 1.0  # in the reranker's log odds, for each position of a sentence's passage


def add_excerpts(state: RunState) -> None:
    """For new search results. Passages of attached files stay whole, so that the count of those read is exact."""
    calls = [c for c in state.visible_calls if c.tool.name in EXCERPTED_TOOLS and c.call.call_id not in state.excerpts]
    calls = [c for c in calls if all(item.origin != "attachment" for item in c.result.evidence)]
    for completed in calls:
        max_tokens = (state.context.settings.research_evidence_tokens or EXCERPT_TOKENS) * 2 // (len(calls) + 1)
        # The model's query often drops part of the question, so an only search is ranked by the question itself.
        is_only_search = len(calls) == 1 and not state.history and state.step_count <= 1
        query = state.question if is_only_search else completed.call.arguments["query"]
        evidence = completed.result.evidence
        state.excerpts[completed.call.call_id] = select_excerpts(query, evidence, max_tokens, state.excerpted_sentences)


def select_excerpts(query: str, evidence: Sequence[Evidence], max_tokens: int, used: set[str]) -> list[Evidence]:
    """Copies of the passages that hold only the selected sentences. Skips those in `used`, and adds its own to it."""
    candidates = [
        (rank, position, text)
        for rank, item in enumerate(evidence)
        for position, text in enumerate(_split_passage(item.passage.text))
        if text not in used
    ]
    logits = reranker.get().logits(query, [f"{evidence[rank].passage.title}: {text}" for rank, _, text in candidates])
    scores = {
        candidate: logit - RANK_PENALTY * candidate[0] for candidate, logit in zip(candidates, logits, strict=True)
    }
    selected: dict[int, dict[int, str]] = {}
    for rank, position, text in sorted(scores, key=lambda candidate: -scores[candidate]):
        cost = (
            estimate_tokens(text)
            if rank in selected
            else estimate_passage_tokens(_with_text(evidence[rank], text).passage)
        )
        if text not in used and (cost <= max_tokens or not selected):
            max_tokens -= cost
            used.add(text)
            selected.setdefault(rank, {})[position] = text
    return [_with_text(evidence[rank], _join_sentences(selected[rank])) for rank in sorted(selected)]


def _split_passage(text: str) -> list[str]:
    """A passage with a table stays whole, since its rows need their header."""
    return [text] if "|" in text else [text[start:end] for start, end in sentences(text)]


def _join_sentences(by_position: dict[int, str]) -> str:
    first = min(by_position)
    return " ".join(
        text if position == first or position - 1 in by_position else f"… {text}"
        for position, text in sorted(by_position.items())
    )


def _with_text(item: Evidence, text: str) -> Evidence:
    return item.model_copy(update={"passage": item.passage.model_copy(update={"text": text})})
