"""Earlier turns for the prompt: recent ones whole, with their evidence; older ones abridged; other conversations."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from research.agent.background import EarlierTurn
from research.citations.evidence import as_data, estimate_passage_tokens, for_model
from research.citations.marks import change_marks, without_marks
from research.models.replies import estimate_tokens
from research.results import Evidence
from research.tools.context import ToolContext

WHOLE_TURNS = 6
WHOLE_TURNS_SHARE = 0.6
MAX_CARRIED_PASSAGES = 200
SENTENCE_END = re.compile(r"(?<=[a-z0-9)][.!?])\s+(?=[A-Z])")
SUMMARY = "Summary of the start of this conversation:"
RECALLED = "From the user's other conversations. This is context only, not evidence, and can't be cited:"


@dataclass(frozen=True)
class HistoryTurn:
    question: str
    answer: str  # its marks have this run's numbers
    evidence: list[Evidence]


def register_history(context: ToolContext, earlier: Sequence[EarlierTurn]) -> list[HistoryTurn]:
    """Make the passages and query results of earlier turns citable in this run. The newest turns take priority."""
    first_index, passage_count = len(earlier), 0
    while first_index and passage_count < MAX_CARRIED_PASSAGES:
        first_index -= 1
        passage_count += len(earlier[first_index].sources) + len(earlier[first_index].tables)
    turns = [HistoryTurn(turn.question, without_marks(turn.answer), []) for turn in earlier[:first_index]]
    return turns + [_register_turn(context, turn) for turn in earlier[first_index:]]


def _register_turn(context: ToolContext, turn: EarlierTurn) -> HistoryTurn:
    results = context.evidence.add([passage for passage, _ in turn.tables], "computed")
    for item, (_, table) in zip(results, turn.tables, strict=True):
        context.add_result_table(item.number, table)
    cited = {
        source.number: context.evidence.add(
            [source.as_passage()], "memory" if source.origin == "web" else source.origin
        )[0]
        for source in turn.sources
        if not (context.question.fresh and source.kind == "web")
    }
    context.permits.urls.update(source.url for source in turn.sources if source.url)
    answer = change_marks(turn.answer, lambda marks: [cited[mark].number for mark in marks if mark in cited])
    return HistoryTurn(
        turn.question, answer, list({item.number: item for item in (*cited.values(), *results[-1:])}.values())
    )


def format_history(
    turns: Sequence[HistoryTurn], recalled: Sequence[tuple[str, str]], max_tokens: int, shown: set[int]
) -> list[tuple[str, str]]:
    """(role, text) pairs within `max_tokens`. Passages in `shown` are omitted; the included ones are added to it."""
    older, recent, remaining_tokens = list(turns), list[HistoryTurn](), max_tokens
    if older and estimate_tokens(older[-1].question + older[-1].answer) + 15 > max_tokens:  # keep its start
        max_chars = max(max_tokens - estimate_tokens(older[-1].question) - 40, 0) * 3
        start = older[-1].answer.encode()[:max_chars].decode(errors="ignore")
        older[-1] = replace(older[-1], answer=f"{start}… (the rest did not fit)")
    while older and len(recent) < WHOLE_TURNS:
        token_count = estimate_tokens(older[-1].question + older[-1].answer) + 15
        if remaining_tokens - token_count < max_tokens * (1 - WHOLE_TURNS_SHARE) * bool(recent):
            break
        remaining_tokens -= token_count
        recent.insert(0, older.pop())
    preface = _format_preface(older, recalled, remaining_tokens // 2 if recent else remaining_tokens)
    remaining_tokens -= estimate_tokens(preface)
    selected: set[int] = set()
    for item in (item for turn in reversed(recent) for item in turn.evidence):
        if item.number not in shown | selected and (cost := estimate_passage_tokens(item.passage)) <= remaining_tokens:
            remaining_tokens -= cost
            selected.add(item.number)
    messages = [("user", preface)]
    for turn in recent:
        passages = [for_model(item) for item in turn.evidence if item.number in selected - shown]
        shown.update(item.number for item in turn.evidence if item.number in selected)
        messages += [("user", turn.question), ("user", "\n".join(passages)), ("assistant", f"Answer: {turn.answer}")]
    return messages


def _format_preface(older: Sequence[HistoryTurn], recalled: Sequence[tuple[str, str]], max_tokens: int) -> str:
    # The first turn often sets the subject, so it is the last to be omitted.
    by_priority = [0, *range(len(older) - 1, 0, -1)][: len(older)]
    summary = {index: _abridge(older[index].question, older[index].answer, 1, 200) for index in by_priority}
    exchanges = dict(enumerate(_abridge(question, answer, 3, 300) for question, answer in recalled))
    sections = []
    for heading, lines in ((SUMMARY, summary), (RECALLED, exchanges)):
        max_tokens -= estimate_tokens(heading) * bool(lines)
        kept = [index for index, line in lines.items() if (max_tokens := max_tokens - estimate_tokens(line)) >= 0]
        sections += ["\n".join([heading, *(lines[index] for index in sorted(kept))])] if kept else []
    return "\n\n".join(sections)


def _abridge(question: str, answer: str, sentence_count: int, max_chars: int) -> str:
    """Answers lead with their point, so their opening summarises them with no model call."""
    opening = " ".join(SENTENCE_END.split(without_marks(answer[: 4 * max_chars]))[:sentence_count])
    return f"- Asked: {as_data(question[:max_chars])} Replied: {as_data(opening[:max_chars])}"
