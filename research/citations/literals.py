"""Finds the numbers that a query or a script could give back just as they were written into it."""

import re

from research.citations.figures import Figure, figures

SMALL = 12  # a count may well equal an index or a step of this size
_NUMBER = r"\d[\d_]*(?:\.\d+)?(?:e[-+]?\d+)?"
_STRING = r"""(?s:\"{3}.*?\"{3}|'{3}.*?'{3})|'[^'\n]*'|"[^"\n]*\""""
_SQL = re.compile(r"(?i)\s*(?:select|with \w+(?: ?\(.*?\))? as)\b")
_FILTER = rf"(?:[<>]=?|[=!]=|[*/])\s*-?{_NUMBER}"
_SQL_FILTER = rf"(?i:(?:[=<>*/]|\b(?:limit|offset|like|between|and))\s*(?:-?{_NUMBER}|'[^']*')|\bin\s*\([^()]*\))"
_BARE = re.compile(rf"(?im)(?:print\(|select |^\w+ = |^)({_NUMBER})(?=\)|;|$| as )")
_CHOOSES = re.compile(r"\b(?:max|min|median|mode|sorted)\(")


def literals(work: str) -> set[float]:
    """What only filters or scales the data is left out, and so is a list that the code chooses from."""
    is_sql = _SQL.match(work)
    strings = re.findall(_STRING, work := re.sub(_SQL_FILTER, " ", work) if is_sql else work)
    code = re.sub(r"#.*", "", re.sub(_STRING, "''", work))
    code = re.sub(r"\[[^\[\]]*\]", " ", code) if _CHOOSES.search(code) else code
    code = re.sub(rf"{_FILTER}|\b100(?:\.0)?\s*\*", " ? ", code)
    texts = (re.sub(r"\{[^{}]*\}|%[\d.]*[a-z]|\\n|[^\W\d]+\d+", " ", text) for text in strings)
    written = {abs(number.value) for text in texts for number in figures(text)}
    numbers = {float(text.replace("_", "")) for text in re.findall(rf"(?<![\w.]){_NUMBER}", code)}
    bare = {float(text.replace("_", "")) for text in _BARE.findall(code) if is_sql or not re.search(r"[-+]=", code)}
    return written | bare | {number for number in numbers if number > SMALL or number % 1}


def is_echo(number: Figure, written: set[float]) -> bool:
    """The code may hold 950, and print "950 million"."""
    scales = (1, 1e3, 1e6, 1e9, 1e12) if number.step > 1 else (1,)
    return any(abs(number.value) / scale in written for scale in scales)
