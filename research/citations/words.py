"""Turns a sentence into the words, names and figures that can be compared with another's."""

import math
import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import snowballstemmer

from research.citations.figures import FIGURE, Figure, figure
from research.citations.lexicon import CONTRASTS, DATES, FOREIGN_WORDS, FUNCTION_WORDS, MONTHS, NEGATIONS, SPELLINGS
from research.models.entailment import entailment

_SHORT_FORMS = [
    (re.compile(r"\b(?:can['’]t|cannot)\b"), "can not"),
    (re.compile(r"\bwon['’]t\b"), "will not"),
    (re.compile(r"n['’]t\b"), " not"),
    (re.compile(r"\b[Nn]ot (?:only|just)\b|\bNo\.(?= ?\d)|['’]s\b|\[\d{1,3}\]"), ""),
    (re.compile(r"\bUnited States(?: of America)?|\bU\.S\.(?:A\.)?"), "US"),
    (re.compile(r"\bUnited Kingdom|\bU\.K\."), "UK"),
    (re.compile(r"(?<=[tT])re(?=s?\b)"), "er"),
    (re.compile(r"\b(1\d|20)(\d\d)[–-](\d\d)\b(?!-)"), r"\1\2–\1\3"),
    (re.compile(r"(?<=[A-Z]{2})s\b"), ""),
]
_INTERNATIONAL = {"a", "i", "s", "in", "an", "so", "am", "also"}
_ISO_DATE = re.compile(r"\b(\d{4})-(0[1-9]|1[0-2])-([0-3]\d)(?!\d)")
_TOKEN = re.compile(rf"{FIGURE}|(?P<word>[\u3040-\u9fff]|[^\W\d_]{{1,40}})|(?P<pause>[,;:()|—])")

Kind = Literal["word", "function", "negation", "pause", "name", "date", "figure"]


@dataclass(frozen=True, slots=True)
class Word:
    kind: Kind
    text: str
    stem: str
    weight: float = 0.0  # how much it says, from 0 to about 1
    figure: Figure | None = None

    @property
    def is_time(self) -> bool:
        return self.kind == "date" or (self.figure is not None and self.figure.unit == "year")

    def matches(self, source: "Word") -> bool:
        if self.figure and source.figure:
            return self.figure.agrees(source.figure)
        return self.stem == source.stem

    def contrasts(self, other: "Word") -> bool:
        """Whether the two are opposites, or different units of one measure."""
        mine, theirs = _SIDES.get(self.stem), _SIDES.get(other.stem)
        return bool(mine and theirs and mine[0] == theirs[0] and mine != theirs)

    def echoes(self, other: "Word") -> bool:
        return self.stem in _SIDES and _SIDES[self.stem] == _SIDES.get(other.stem)


def is_english(text: str) -> bool:
    letters = [letter for letter in text[:2000] if letter.isalpha()]
    if sum(letter > "\u024f" for letter in letters) > 0.3 * len(letters):
        return False
    found = re.findall(r"[^\W\d_]+", text[:2000])
    found[:1] = [word.lower() for word in found[:1]]
    foreign = sum(word in FOREIGN_WORDS for word in found)
    return foreign < 2 or foreign <= 2 * sum(word in FUNCTION_WORDS - _INTERNATIONAL for word in found)


@lru_cache(maxsize=2048)
def words(sentence: str) -> tuple[Word, ...]:
    text = "".join(c for c in unicodedata.normalize("NFKD", sentence) if not unicodedata.combining(c))
    text = _ISO_DATE.sub(lambda date: f"{date[3]} {MONTHS[int(date[2]) - 1]} {date[1]}", text)
    for pattern, long_form in _SHORT_FORMS:
        text = pattern.sub(long_form, text)
    found: list[Word] = []
    for match in _TOKEN.finditer(text.replace("ı", "i")):
        if match["pause"]:
            found.append(Word("pause", match[0], match[0]))
        elif match["word"]:
            found.append(_word(match[0], opens=not found or found[-1].text in ":|" or text[match.start() - 1] in '"“'))
        else:
            number = figure(match)
            if found and found[-1].kind == "name" and match[0].replace(".", "").isdigit():
                number = number._replace(step=0)  # Python 3.1 is not Python 3.13, rounded
            vague = match[0].lower() == "one"  # "one of them"
            found.append(Word("function" if vague else "figure", match[0], str(number.value), 1 - vague, number))
    return tuple(found)


@lru_cache(maxsize=16384)
def _word(text: str, opens: bool) -> Word:
    lower = text.lower()
    if text in DATES:
        return Word("date", text, DATES[text].lower(), 1)
    if lower in NEGATIONS:
        return Word("negation", text, "not")
    if lower in FUNCTION_WORDS and not (text.isupper() and len(text) > 1):
        return Word("function", text, lower)
    rank = entailment.get().rank
    # A capital that opens a sentence shows a name only if the word is commoner with it than without.
    name = text != lower and (not opens or rank(text) <= rank(lower))
    weight = math.log(max(min(rank(text), rank(lower)), 100) / 20) / 8
    return Word("name" if name else "word", text, _stem(lower), weight)


def _stem(word: str) -> str:
    return snowballstemmer.stemmer("english").stemWord(SPELLINGS.get(word, word))  # a stemmer is not thread-safe


_SIDES = {
    _stem(word): (group, side)
    for group, sides in enumerate(CONTRASTS)
    for side, members in enumerate(sides.split("|"))
    for word in members.split()
}
