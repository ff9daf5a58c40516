"""Restates a passage's sentence, and changes one fact in it. Nothing here uses the checker's own parsing."""

import random
import re
from collections.abc import Callable, Iterator
from itertools import pairwise

from research.citations.lexicon import FUNCTION_WORDS, MONTHS

_NOT_NAMES = "|".join([*MONTHS, *sorted(word.title() for word in FUNCTION_WORDS)])
NAME = rf"(?<=[a-z,] )(?!(?:{_NOT_NAMES})\b)[A-Z][a-z]{{2,}}(?: [A-Z][a-z]{{2,}})*(?=[ ,.](?![A-Z]))"
STRANGERS = ["Portugal", "Nakamura", "Helena Brandt", "Toronto", "Siemens", "Okafor"]
Change = Callable[[str, str, random.Random], str]


def sentences(passage: str) -> list[str]:
    """Whole, plain sentences of a common length."""
    pieces = re.split(r"(?<=[a-z\d)]{3}\.) (?=[A-Z])|\n", passage)
    whole = [piece for piece in pieces if re.fullmatch(r"[A-Z][a-z][\w ,%$()'’-]{40,240}[a-z\d]{3}\.", piece)]
    return [piece for piece in whole if re.search(r" (?:is|was|are|were|has|had|[a-z]+ed) ", piece)]


def restate(sentence: str) -> str:
    """The light edits of someone who copies a sentence into an answer."""
    sentence = re.sub(r" \([^()]*\)|, (?:which|including|while|but) .*(?=\.$)| also\b", "", sentence)
    sentence = re.sub(r"^(?:However|Moreover|Furthermore|Here|Thus|Finally),? (?:we \w+ that )?", "", sentence)
    sentence = re.sub(
        r"^(?:In|On|By) ((?:\w+ ){0,2}\d{4}), (.*)\.$", lambda m: f"{m[2]} {m[0][:2].lower()} {m[1]}.", sentence
    )
    for old, new in [
        ("%", " percent"),
        (" approximately ", " about "),
        (" began ", " started "),
        (" many ", " numerous "),
    ]:
        sentence = sentence.replace(old, new)
    return sentence[0].upper() + sentence[1:]


def _one(pattern: str, new: Callable[[str], str], sentence: str, rng: random.Random) -> str:
    found = list(re.finditer(pattern, sentence))
    if not found:
        return sentence
    match = rng.choice(found)
    return sentence[: match.start()] + new(match[0]) + sentence[match.end() :]


def _number(sentence: str, passage: str, rng: random.Random) -> str:
    return _one(r"(?<= )\d{1,3}(?= )", lambda old: str(int(old) * 2 + rng.randint(1, 3)), sentence, rng)


def _date(sentence: str, passage: str, rng: random.Random) -> str:
    def other(old: str) -> str:
        return str(int(old) + rng.choice([-10, -1, 1, 3])) if old.isdigit() else MONTHS[MONTHS.index(old) - 2]

    return _one(rf"\b(?:1[5-9]\d\d|20[0-2]\d|{'|'.join(MONTHS)})\b", other, sentence, rng)


def _name(sentence: str, passage: str, rng: random.Random) -> str:
    return _one(NAME, lambda _: rng.choice(STRANGERS), sentence, rng)


def _borrowed(pattern: str) -> Change:
    def change(sentence: str, passage: str, rng: random.Random) -> str:
        others = [
            other
            for other in re.findall(pattern, passage)
            if not set(other.split()) & set(re.findall(r"\w+", sentence))
        ]
        return _one(pattern, lambda _: rng.choice(others), sentence, rng) if others else sentence

    return change


def _negation(sentence: str, passage: str, rng: random.Random) -> str:
    if " not " in sentence:
        return re.sub(r" not (?!only|just)", " ", sentence, count=1)
    return _one(r" (?:is|was|are|were|can|will) ", lambda verb: verb + rng.choice(["not ", "never "]), sentence, rng)


def _roles(sentence: str, passage: str, rng: random.Random) -> str:
    names = list(re.finditer(NAME, sentence))
    for first, second in pairwise(names):
        between = sentence[first.end() : second.start()]
        if (
            len(between) > 4
            and not re.search(r",|\b(?:and|or)\b", between)
            and not set(first[0].split()) & set(second[0].split())
        ):
            return sentence[: first.start()] + second[0] + between + first[0] + sentence[second.end() :]
    return sentence


CHANGES: dict[str, Change] = {
    "changed number": _number,
    "changed date": _date,
    "changed name": _name,
    "year from elsewhere in the passage": _borrowed(r"\b(?:1[5-9]\d\d|20[0-2]\d)\b"),
    "name from elsewhere in the passage": _borrowed(NAME),
    "negation added or removed": _negation,
    "two names swapped": _roles,
}


def perturbations(passages: list[str], each: int, seed: int) -> Iterator[tuple[str, str, str]]:
    """Up to `each` of every kind, as (kind, claim, passage)."""
    rng = random.Random(seed)
    pairs = [(sentence, passage) for passage in passages for sentence in sentences(passage)[:6]]
    pairs = rng.sample(pairs, len(pairs))
    yield from [("copied", sentence, passage) for sentence, passage in pairs[:each]]
    yield from [("lightly edited", restate(one), passage) for one, passage in pairs if restate(one) != one][:each]
    for kind, change in CHANGES.items():
        changed = [(restate(one), change(restate(one), passage, rng), passage) for one, passage in pairs]
        yield from [(kind, new, passage) for old, new, passage in changed if new != old and new not in passage][:each]
