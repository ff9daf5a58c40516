"""Rewrites a statement so that it stands alone: pronouns get their subject, and fragments their question."""

import re
from collections.abc import Iterator, Sequence

from research.citations.claims import Statement
from research.citations.words import words

_AUXILIARY = r"(?:is|are|was|were|has|have|had|do|does|did|can|could|will|would)"
_VERB = re.compile(rf"\b(?:{_AUXILIARY}|[a-z]{{2,30}}ed|won|wrote|built|made|became|began|took|led|lies|stands)\b")
_INTRODUCTION = r"(?:(?:In|On|At|By|After|Before|During|Since|Today|Later)\b[^,]{0,40}, )?"
_PRONOUN = re.compile(
    rf"{_INTRODUCTION}(?P<pronoun>(?i:he|she|it|they|his|her|its|their))\b"
    r"(?!'| (?:is|was) \w+ (?:that|to)\b| ha[sd] (?:\w+ )?been \w+ that\b)"
)
_CAPITALISED = r"[A-Z][\w'-]{0,30}"
_NAME = re.compile(
    rf"(?P<before>\b(?i:the|in|at|of) )?\b{_CAPITALISED}(?:\.?(?: (?:of|de|da|van|von))? {_CAPITALISED}){{0,4}}"
)
_QUESTION = re.compile(
    r"(?P<preposition>(?:in|on|at|by|for|to) )?(?P<word>who|whom|what|which|when|where|how(?: many| much)?)\b"
    rf"(?P<noun>(?: (?!{_AUXILIARY}\b|that\b|\w+ed\b)[\w-]+){{0,3}}?)"
    rf"(?: |(?='s))(?P<verb>{_AUXILIARY}|'s) (?P<rest>.+)",
    re.IGNORECASE,
)
_ASKING = re.compile(r"\b(?:who|whom|what|which|when|where|how many|how much|how)\b", re.IGNORECASE)


def wordings(statements: Sequence[Statement], question: str, passages: Sequence[str]) -> Iterator[list[str]]:
    """For each statement, the ways to read it, likeliest first."""
    question = " ".join(question.split()).rstrip("?. ").rpartition("? ")[2][-300:]
    previous = question
    run: list[str] = []  # the last statement with a subject of its own, and those since
    for index, statement in enumerate(statements):
        wording = statement.wording
        pronoun = _PRONOUN.match(wording)
        run = [*run, wording] if pronoun and run else [] if pronoun else [wording]
        if pronoun and run and _is_copied(run, passages):
            yield [wording]  # it means what it means in the source, and a guess could only spoil that
        elif pronoun:
            owns = "'s" if pronoun["pronoun"].lower() in ("his", "her", "its", "their") else ""
            start, end = pronoun.span("pronoun")
            subjects = _antecedents(previous, pronoun["pronoun"].lower() in ("he", "she", "his", "her"))
            yield [wording[:start] + subject + owns + wording[end:] for subject in subjects] or [wording]
        elif not statement.row and is_fragment(wording) and statement.lead_in:
            lead_in = re.sub(r"(?i)^here (?:is|are) | (?:as follows|the following)", "", statement.lead_in.rstrip(":"))
            yield [f"{lead_in}{' ' if _VERB.search(lead_in) else ': '}{wording}", _answering(question, wording)]
        elif not statement.row and is_fragment(wording) and (index == 0 or len(wording.split()) < 3):
            yield [previous := _answering(question, wording)]
        else:
            yield [previous := wording]


def _is_copied(run: Sequence[str], passages: Sequence[str]) -> bool:
    """Whether a passage has these sentences in a row. Words such as "However," were taken off their fronts."""
    pattern = r" (?:\w+(?: \w+)?, )?".join(map(re.escape, run))
    texts = (" ".join(passage.split()).replace("’", "'") for passage in passages)
    return any(run[-1] in text and re.search(pattern, text) for text in texts)


def is_fragment(wording: str) -> bool:
    common = sum(word.kind == "word" for word in words(wording[:300]))
    return not _VERB.search(wording) and (common == 0 or (common <= 2 and len(wording.split()) <= 4))


def _answering(question: str, fragment: str) -> str:
    """The question as a statement, with the fragment in the place of its question word."""
    answer = fragment.rstrip(".!")
    if not (parts := _QUESTION.match(question)):
        if _ASKING.search(question):
            return _ASKING.sub(lambda _: answer, question, count=1) + "."
        return fragment if not question or re.search(r" [a-z]", answer) else f"{question}: {answer}."
    word, noun, rest = parts["word"].lower(), parts["noun"].strip(), parts["rest"]
    verb = parts["verb"].replace("'s", "is")
    if re.match(r"(?:In|On|At|By|About|Around|The|An?) ", answer):
        answer = answer[0].lower() + answer[1:]
    elif word in ("when", "where") or parts["preposition"] or noun == "year":
        answer = f"{(parts['preposition'] or 'in ').lower()}{answer}"
    if word.startswith("how ") and noun not in answer:
        answer = f"{answer} {noun}"
    if verb in ("do", "does", "did"):
        return f"{re.sub(r' (?:happen|occur|take place)$', ' was', rest)} {answer}."
    if word in ("when", "where", "how") or parts["preposition"] or noun == "year":
        participle = re.search(r" (?:\w+ed|born|built|made|held|fought|written|found)\b", rest)
        cut = participle.start() if participle else len(rest)
        return f"{rest[:cut]} {verb}{rest[cut:]} {answer}{f' {noun}' if word == 'how' else ''}."
    return f"{answer} {verb} {rest}."


def _antecedents(sentence: str, person: bool) -> list[str]:
    sentence = re.sub(f"^{_INTRODUCTION}", "", sentence[:400])
    names = [name for name in _NAME.finditer(sentence) if any(word.kind == "name" for word in words(name[0]))]
    if person:
        people = [name[0].removesuffix("'s") for name in names if not name["before"]]
        return sorted(people, key=lambda name: " " not in name)[:1]
    verb = _VERB.search(sentence)
    subject = sentence[: verb.start()].partition(",")[0].strip() if verb else ""
    subjects = [subject] if 0 < len(subject.split()) <= 6 and not _ASKING.match(subject) else []
    named = [re.sub(r"^(?i:in|at|of) ", "", name[0]) for name in names]
    # "The capital of France is Paris. It has ..." goes on about what follows the verb.
    after = [name for name in named if verb and sentence[verb.end() :].lstrip().startswith(name)]
    return (subjects or named[:1]) + after[:1]
