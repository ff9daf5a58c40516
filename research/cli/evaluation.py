"""`research eval`: scores answers to a file of questions for correctness, citation support, tokens and time."""

import re
import statistics
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from pydantic import BaseModel, ValidationError

from research.cli.terminal import note, say
from research.errors import BadInputError
from research.events import Event, Finished, ToolResult
from research.questions import Question, QuestionText, explain
from research.results import Result

JUDGED_WORDS = 60


class Case(BaseModel, coerce_numbers_to_str=True):
    question: QuestionText
    answers: list[str] | None = None  # any one is right; an empty list means that there is no answer


class Scored(BaseModel):
    case: Case
    result: Result
    right: bool | None
    right_in_own_words: bool | None  # leaving out what it quotes from its sources
    in_evidence: bool | None  # whether a tool returned a passage that holds a right answer
    flagged: bool  # it said that it found no clear answer, or marked a statement as not found in its source


def read_cases(path: Path) -> list[Case]:
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except (OSError, UnicodeDecodeError) as error:
        raise BadInputError(f"Could not read {path} as UTF-8 text: {getattr(error, 'strerror', error)}.") from error
    cases = []
    for number, line in enumerate(lines, 1):
        try:
            cases += [Case.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            form = '{"question": "…", "answers": ["…"]}'
            raise BadInputError(f"Line {number} of {path} is not {form}. {explain(error.errors())}") from None
    if not cases:
        raise BadInputError(f"{path} holds no questions.")
    return cases


def _words(text: str) -> list[str]:
    plain = re.sub(r"[^\w\s]", "", re.sub(r"\[\d+\]|['’]s\b|[-–—/]", " ", text.casefold()))
    return [word for word in plain.split() if word not in ("a", "an", "the")]


def holds(text: str, answers: Sequence[str]) -> bool:
    """Ignoring case, punctuation and articles."""
    haystack = f" {' '.join(_words(text))} "
    return any(f" {' '.join(words)} " in haystack for answer in answers if (words := _words(answer)))


def score(case: Case, events: Iterable[Event]) -> Scored:
    log = list(events)
    result = next(event.result for event in log if isinstance(event, Finished))
    found = (item.passage for event in log if isinstance(event, ToolResult) for item in event.evidence)
    doubted = any(claim.verdict not in ("supported", "computed") for claim in result.claims)

    def is_right(answer: str) -> bool | None:
        return holds(" ".join(answer.split()[:JUDGED_WORDS]), case.answers) if case.answers else None

    return Scored(
        case=case,
        result=result,
        right=is_right(result.answer),
        right_in_own_words=is_right(re.sub(r"(?m)^>.*", "", result.answer)),
        in_evidence=any(holds(f"{p.title} {p.text}", case.answers) for p in found) if case.answers else None,
        flagged=result.status in ("no_evidence", "partial") or doubted,
    )


def evaluate(
    cases: Sequence[Case], ask: Callable[[Question], Iterable[Event]], mode: str, web: bool | None, out: Path | None
) -> dict[str, float | None]:
    rows = []
    if out:
        out.write_text("")
    for number, case in enumerate(cases, 1):
        rows.append(row := score(case, ask(Question.parse(question=case.question, mode=mode, web=web))))
        outcome = {True: "right", False: "wrong", None: "flagged" if row.flagged else "answered"}[row.right]
        note(f"{number}/{len(cases)} {row.result.error or outcome}: {case.question}")
        if out:
            with out.open("a", encoding="utf-8") as file:
                file.write(row.model_dump_json() + "\n")
    return summarise(rows)


def summarise(rows: Sequence[Scored]) -> dict[str, float | None]:
    def mean(values: Iterable[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return round(statistics.fmean(known), 3) if known else None

    usages = [row.result.usage for row in rows]
    claims = [claim for row in rows for claim in row.result.claims]
    return {
        "questions": len(rows),
        "failed_runs": sum(row.result.status == "failed" for row in rows),
        "right": mean(row.right for row in rows),
        "right_in_own_words": mean(row.right_in_own_words for row in rows),
        "answer_in_evidence": mean(row.in_evidence for row in rows),
        "unanswerable_flagged": mean(row.flagged for row in rows if row.case.answers == []),
        "statements_supported": mean(claim.verdict in ("supported", "computed") for claim in claims),
        "mean_model_calls": mean(usage.model_calls for usage in usages),
        "mean_prompt_tokens": mean(usage.prompt_tokens for usage in usages),
        "mean_output_tokens": mean(usage.output_tokens for usage in usages),
        "median_seconds": round(statistics.median(usage.seconds for usage in usages), 2),
    }


def show_summary(summary: dict[str, float | None]) -> None:
    for name, value in summary.items():
        if value is not None:
            say(f"{name.replace('_', ' ').capitalize():<24}{value:g}")
