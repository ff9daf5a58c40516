"""Checks a sentence's numbers against the results of calculations.

A calculation's passage has one of three forms: "15% of 340 = 51", or what `worked` or `solved` writes.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from research.citations.figures import Figure, figures
from research.citations.literals import is_echo, literals
from research.citations.pairing import Pairing, label_pattern
from research.citations.result_cells import Cell, cells_of, output_figures, table_rows
from research.results import Verdict

WORKED = "\n\nComputed by: "
SOLVED = "\n\nThis is: "
MAX_WORK_CHARS = 700
# The numbers in code that are no facts: places to round to, indexes, formats, and the 100 of a percentage.
_MECHANICS = re.compile(
    r",\s*\d\s*\)|round\(\d\)|\[-?\d+\]|\.\d+[f%]|\*\s*100(?:\.0)?\b|\b100(?:\.0)?\s*\*|(?i:by) \d\b(?:, ?\d\b)*"
)
_FALL = re.compile(
    r"(?i)\b(?:f[ae]ll|drop|decreas|declin|down|lower|less|fewer|los[st]|shr[aiu]nk|reduc|minus|negativ)"
)
_DIVIDES = re.compile(r"/|pct_change|normalize")
_TIMES_100 = re.compile(r"\*\s*100(?:\.0)?\b|\b100(?:\.0)?\s*\*")
_RANKS = {
    r"highest|largest|biggest|greatest|most|best|top|peak": r"(?is)order by.*\bdesc\b|max\(|nlargest",
    r"lowest|smallest|least|fewest|worst": r"(?is)order by(?!.*\bdesc\b)|min\(|nsmallest",
}
_FORMULA = re.compile(r"`([^`]+)`")
_NUMBER = re.compile(r"-?[\d.]+(?:e[-+]\d+)?")
_SIGNS = str.maketrans({"²": "^2", "³": "^3", "−": "-", "π": "pi", "√": "sqrt", "∞": "infinity", "$": "", "\\": ""})


def worked(result: str, work: str) -> str:
    """The passage for what a query or a script gave. Where the work is cut, the inputs that it gave back are kept."""
    shown = work
    if len(work) > MAX_WORK_CHARS:
        written = literals(work)
        echoes = {f"{abs(number.value):.15g}": None for number in output_figures(result) if is_echo(number, written)}
        shown = work[:MAX_WORK_CHARS].rstrip("0123456789.,") + "…" + "".join(f"\n{number}" for number in echoes)
    return f"{result}{WORKED}{shown.replace(WORKED, ' ').replace(SOLVED, ' ')}"


def solved(result: str, subject: str) -> str:
    """The passage for a symbolic result. Both parts have their formulas in backticks."""
    return f"{result}{SOLVED}{subject[:1].lower()}{subject[1:]}"


@dataclass(frozen=True)
class Calculation:
    work: str
    result: str
    is_sum: bool = False  # one expression with one value
    is_symbolic: bool = False

    @classmethod
    def read(cls, text: str) -> "Calculation":
        if WORKED in text:
            result, _, work = text.rpartition(WORKED)
            return cls(work, result)
        if SOLVED in text:
            result, _, work = text.rpartition(SOLVED)
            return cls(work, result, is_symbolic=True)
        work, _, result = text.rpartition("=")
        return cls(work, result, is_sum=True)

    @property
    def values(self) -> list[str]:
        """Of a symbolic result, each formula without its "x =" or "+ C"."""
        return [re.sub(r"^\w+ = | \+ C$", "", formula) for formula in _FORMULA.findall(self.result)]

    @property
    def inputs(self) -> str:
        if self.is_symbolic:
            return _FORMULA.sub(_if_number, self.work)
        return self.work if self.is_sum else f"{_MECHANICS.sub(' ', self.work)} ; {self.result}"

    @cached_property
    def cells(self) -> list[Cell]:
        """The results. Labels are none, nor is what the work held already, nor the 2 in x^2."""
        if self.is_symbolic:
            return [Cell(output_figures(" ; ".join(filter(_NUMBER.fullmatch, self.values))), {})]
        is_bare = re.fullmatch(r"[\d.,\s]+", self.work)
        written = literals(self.work.replace(",", "") if is_bare else "" if self.is_sum else self.work)
        cells = cells_of(self.result)
        is_alone = sum(len(cell.numbers) for cell in cells) == 1
        return [
            Cell([self._scaled(one, is_alone) for one in cell.numbers if not is_echo(one, written)], cell.labels)
            for cell in cells
        ]

    def _scaled(self, number: Figure, is_alone: bool) -> Figure:
        """The work shows whether 0.2 is a fifth or 0.2%."""
        if number.unit or abs(number.value) > 1 or not _DIVIDES.search(self.work):
            return number
        if not _TIMES_100.search(self.work):
            return number._replace(unit="share")
        return number._replace(unit="%") if is_alone else number

    @property
    def numbers(self) -> list[Figure]:
        return [number for cell in self.cells for number in cell.numbers]


def judge_computed(claim: str, calculations: Sequence[str], given: str) -> tuple[Verdict, int]:
    """The verdict, and the index of the calculation behind it.

    The claim must report a result. Its other numbers must come from the calculations or from the `given` text.
    """
    parts = list(map(Calculation.read, calculations))
    # "One" and "first" are mostly not numbers.
    wording = re.sub(r"(?i)\b(?:one|first|second)\b(?! (?:hundred|thousand|[mb]illion))", "", claim)
    wording, quoted = _without_formulas(wording, parts)
    stated, signless = figures(wording), bool(_FALL.search(claim))
    results = [number for part in parts for number in part.numbers]
    known = results + output_figures(" ; ".join([*(part.inputs for part in parts), given]))
    stray = [number for number in stated if not _among(number, known, signless)]
    pairing = Pairing(wording, [cell for part in parts for cell in part.cells], partial(_among, signless=signless))
    holders = [cell for value in pairing.values for cell in value.holders]
    is_sound = not stray and not pairing.is_mistaken
    for index, part in enumerate(parts):
        is_whole_table = len(part.cells) > 2 and "Only the first" not in part.result
        is_told = any(cell in holders for cell in part.cells) or index in quoted or _names_result(claim, part)
        if is_sound and (is_told or (is_whole_table and pairing.is_borne_out)):
            return "computed", index
    for index, part in enumerate(parts):
        numbers = figures(part.work)
        restated = part.is_sum and len(numbers) > 1 and all(_among(number, stated) for number in numbers)
        if restated and stray and len(part.numbers) == 1 and not any(_among(one, results) for one in stated):
            return "contradicted", index
    return "unconfirmed", 0


def _if_number(formula: re.Match[str]) -> str:
    return formula[1] if _NUMBER.fullmatch(formula[1]) else ""


def _without_formulas(claim: str, parts: Sequence[Calculation]) -> tuple[str, set[int]]:
    """The claim without the formulas that it repeats, and the calculations whose results were among those."""
    quoted = set()
    for index, part in enumerate(parts):
        if part.is_symbolic:
            claim = re.sub(r"\bln\b", "log", claim.translate(_SIGNS))
            claim = re.sub(r"± ?(\S+?)(?=[.,]?(?:\s|$))", r"-\1 or \1", claim)
            for formula in _FORMULA.findall(part.work):
                claim = claim if _NUMBER.fullmatch(formula) else _pattern(formula).sub(" ; ", claim, count=1)
            for value in sorted(part.values, key=len, reverse=True):
                if not _NUMBER.fullmatch(value) and _pattern(value).search(claim):
                    claim = _pattern(value).sub(" ; ", claim)
                    quoted.add(index)
    return claim, quoted


def _pattern(formula: str) -> re.Pattern[str]:
    """Matches it with or without spaces and multiplication signs, but not as a part of a longer formula."""
    body = r"[\s*·×{}]*".join(re.escape(sign) for sign in formula if sign not in " *")
    return re.compile(rf"(?<![\w^/*+.(-])(?<![-+*/] ){body}\}}?(?![\w^(]|\.\d| ?[-+*/] ?(?!C\b)[\w(])")


def _names_result(claim: str, part: Calculation) -> bool:
    """Whether it gives a result that is words: all of it, a whole row, or the label of the row that came first."""
    rows = table_rows(part.result)[1:]
    if part.is_symbolic and part.values:
        return False
    if part.numbers:
        ranks = any(
            re.search(rf"(?i)\b(?:{said})", claim) and re.search(how, part.work) for said, how in _RANKS.items()
        )
        if len(rows) != 1 or not ranks:
            return False
        rows = [[text for text in rows[0] if text in part.cells[0].labels.values()]]
    elif (len(rows) > 1 and len(rows[0]) == 1) or (not rows and output_figures(part.result)):
        return False
    is_chosen = re.search(r"(?i)\b(?:if|from)\b|\[", re.sub(r"'[^']*'|\"[^\"]*\"", "", part.work))
    for row in rows or [[part.result.strip()]]:
        texts = [text for text in row if text]
        is_given = all(text in part.work for text in texts) and not is_chosen
        if texts and not is_given and all(label_pattern(text).search(claim) for text in texts):
            return True
    return False


def _among(number: Figure, others: Sequence[Figure], signless: bool = False) -> bool:
    """With `signless`, "fell by 20%" reports -20."""
    readings = [number._replace(unit="")]
    if number.value >= 1e4 and number.value % 100 == 0:  # a long result, rounded to its leading digits
        readings.append(number._replace(step=10.0 ** (len(text := f"{number.value:.0f}") - len(text.rstrip("0")))))
    if signless:
        readings += [reading._replace(value=-reading.value) for reading in readings if reading.value > 0]
    sources = [other._replace(unit="") for other in others if number.unit != "%" or other.unit != "share"]
    if number.unit == "%":
        sources += [other._replace(value=other.value * 100, unit="") for other in others if other.unit != "%"]
    return any(reading.agrees(source) for reading in readings for source in sources)
