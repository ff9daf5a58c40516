"""What was computed, in view under the answer. The check vouches for a result, and never for the choice of sum."""

from html import escape

from research.captions import COMPUTED_MEANS
from research.citations.computed import Calculation
from research.results import CitedSource, Result


def workings_html(result: Result) -> str:
    if not (computed := [source for source in result.sources if source.kind == "computed"]):
        return ""
    shown = "".join(_working(source, result.answer) for source in computed)
    return f'<div class="ra-workings">{shown}<span class="ra-hint">{escape(COMPUTED_MEANS)}</span></div>'


def _working(source: CitedSource, answer: str) -> str:
    calculation = Calculation.read(source.passage)
    work = source.passage if calculation.is_sum else calculation.work
    if f"\n{work}\n```" in answer:
        return ""
    return f'<pre><span class="ra-number">[{source.number}]</span>{escape(work)}</pre>'
