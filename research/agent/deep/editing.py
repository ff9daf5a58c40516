"""What code does to checked text: no repeats, copies in quotation marks, and failures flagged."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from research.agent.deep.parts import Part, Sentence
from research.citations.claims import plain
from research.citations.marks import MARK
from research.citations.words import words
from research.results import Evidence

SHORTEST_COPY = 6  # words
MOSTLY_COPIED = 0.8
SAME_WORDS = 0.85
SAME_WORDS_FROM_ONE_LINE = 0.6
FLAGS = {"unconfirmed": "not confirmed", "contradicted": "the source says otherwise", "uncited": "no source found"}
_WORD = re.compile(rf"{MARK}|([^\W_]+)")
_EMPTY_LINE = re.compile(r"[ \t>]*(?:[-*+]|\d{1,9}[.)])?[ \t|]*")


def repeats(sentence: Sentence, earlier: Sequence[Sentence], exactly: bool = False) -> bool:
    """Whether it adds nothing to one of them. Another name, figure or negation makes another statement."""
    mine = stems_said(sentence.text)
    facts = {stem for stem, kind in mine.items() if kind != "word"}
    for other in earlier:
        theirs, one_line = (
            stems_said(other.text),
            bool(sentence.claim.quote) and sentence.claim.quote == other.claim.quote,
        )
        least = SAME_WORDS_FROM_ONE_LINE if one_line else SAME_WORDS
        shared = len(mine.keys() & theirs.keys())
        alike = facts <= theirs.keys() and ("not" in mine) == ("not" in theirs) and shared >= least * len(mine)
        if mine and (mine.keys() == theirs.keys() if exactly else alike):
            return True
    return False


def stems_said(text: str) -> dict[str, str]:
    return {word.stem: word.kind for word in words(plain(text)) if word.weight or word.kind == "negation"}


def without(parts: Sequence[Part], dropped: Sequence[Sentence]) -> list[Part]:
    """Also without the bullets, row walls, table heads and lead-ins that those sentences leave empty."""
    lines: list[list[Part]] = [[]]
    for part in parts:
        first, *rest = part.split("\n") if isinstance(part, str) else [part]
        lines[-1].append(first)
        lines += [[line] for line in rest]
    kept: list[list[Part]] = []
    for place, line in enumerate(lines):
        left = [part for part in line if not any(part is gone for gone in dropped)]
        if len(left) == len(line):
            kept.append(line)
        elif not _EMPTY_LINE.fullmatch(_text(left)):
            kept.append(_closed_up(left))
        elif not _text(lines[place + 1] if place + 1 < len(lines) else []).strip():
            _drop_opening(kept)
    return [part for line in kept for part in (*line, "\n")][:-1]


def _text(line: Sequence[Part]) -> str:
    return "".join(part if isinstance(part, str) else part.text for part in line)


def _closed_up(line: Sequence[Part]) -> list[Part]:
    kept: list[Part] = []
    for part in line:
        if not isinstance(part, str) or part.strip() or (not _text(kept).endswith(" ") and _text(kept)):
            kept.append(part)
    return kept


def _drop_opening(lines: list[list[Part]]) -> None:
    if lines and re.fullmatch(r"[-:| ]+", _text(lines[-1])):
        del lines[-2:]
    last = next((at for at in reversed(range(len(lines))) if _text(lines[at]).strip()), None)
    if last is not None and _text(lines[last]).endswith(":") and all(isinstance(part, str) for part in lines[last]):
        del lines[last:]


def copied_span(text: str, passage: str) -> tuple[int, int] | None:
    """Where the text follows the passage word for word, if that is most of it."""
    mine = [word for word in _WORD.finditer(text) if word[1]]
    theirs = [word.casefold() for word in _WORD.findall(passage) if word]
    run = SequenceMatcher(None, [word[1].casefold() for word in mine], theirs, autojunk=False).find_longest_match()
    if run.size < max(SHORTEST_COPY, MOSTLY_COPIED * len(mine)):
        return None
    return mine[run.a].start(), mine[run.a + run.size - 1].end()


def with_copy_quoted(sentence: Sentence, evidence: Mapping[int, Evidence]) -> Sentence:
    text = sentence.text
    spans = (copied_span(text, evidence[number].passage.text) for number in sentence.claim.sources)
    if sentence.is_quotation or not (span := next(filter(None, spans), None)):
        return sentence
    start, end = span
    while start and text[start - 1] in "$€£(*_":
        start -= 1
    while text[end : end + 1] in (*"%)*_",):
        end += 1
    if not re.search('["“]', text[:start]) and " | " not in text[start:end]:
        text = f"{text[:start]}“{text[start:end]}”{text[end:]}"
    return replace(sentence, text=text, is_quotation=True)


def finished(parts: Sequence[Part], evidence: Mapping[int, Evidence]) -> list[Part]:
    """A flag is part of the text, so that it goes wherever the report is pasted."""
    done: list[Part] = []
    for part in parts:
        done.append(part if isinstance(part, str) or part.failed else with_copy_quoted(part, evidence))
        if isinstance(part, Sentence) and part.failed:
            done.append(f" *({FLAGS[part.claim.verdict]})*")
    return done
