"""Results to export. The places and figures are made up."""

from datetime import UTC, date, datetime
from typing import Any

from research.citations.marks import cited, without_marks
from research.results import CitedSource, Claim, Passage, Result, Verdict

READ = datetime(2026, 3, 9, tzinfo=UTC)
AUTHORS = {"s1": ["Zoë Marchetti", "Institute of Tides and Currents"]}
SCRIPTS = {
    "accents": "Zażółć gęślą, Việt Nam, café",
    "cyrillic": "Москва стоит на реке",
    "greek": "Η Αθήνα είναι πόλη",
    "chinese": "北京是中国的首都",
    "japanese": "東京は日本の首都です",
    "korean": "서울은 대한민국의 수도",
    "arabic": "القاهرة هي عاصمة مصر",
    "hebrew": "חיפה היא עיר נמל",
    "devanagari": "नई दिल्ली भारत की राजधानी है",
    "thai": "กรุงเทพมหานครเป็นเมืองหลวง",
}
ANSWER = """\
The **Skerry barrage** is the larger plant, at 254 MW [1]. It opened in *2009* [2]. Its tickets rose from $5 to $10.

## Output by plant

| Plant | Capacity (MW) | Change | Remarks |
|---|---:|---:|---|
| Skerry | 254 [1] | -3.5% | Ten bulb turbines, generating on the flood tide only |
| Île Verte | 1,240 [2] | +2% | Planned |

## What limits them

- Silt gathers behind the wall [2].
  - Dredging is needed each spring.
- Output follows the tide, not demand.

3. Measure the range.
4. Run `estimate(x[1])`, as the [operator](https://tides.example/guide) advises:

```python
def estimate(area, height):
    return 0.5 * area * height**2  # [1]
```

> Together they give 1,494 MW [3].
"""


def source(number: int = 1, **changes: Any) -> CitedSource:
    fields = {
        "title": "Tidal power at Skerry",
        "url": "https://tides.example/skerry_report?year=2025&lang=en",
        "location": "p. 4",
        "passage": "The barrage was finished in 2011. Skerry has a capacity of 254 MW.\n\nIt has ten turbines.",
        "published_at": date(2025, 6, 1),
        "fetched_at": READ,
        "source_id": f"s{number}",
        "kind": "web",
        "origin": "web",
    }
    return CitedSource(number=number, **fields | changes)


def result(answer: str = "", **changes: Any) -> Result:
    fields = {"id": "r1", "conversation": "c1", "question": "Which tidal plant is larger?", "status": "answered"}
    return Result(answer=answer, **fields | changes)


def claim(answer: str, sentence: str, verdict: Verdict, quote: str = "", **more: Any) -> Claim:
    start, numbers = answer.index(sentence), cited(sentence)
    place = {"start": start, "end": start + len(sentence), "quote_source": numbers[0] if quote else None}
    return Claim(text=without_marks(sentence), sources=numbers, verdict=verdict, quote=quote, **place, **more)


def full() -> Result:
    survey = "The plant opened in 2011, two years late. Sediment is surveyed every year."
    sum_ = {"title": "Calculation", "passage": "254 + 1240 = 1494", "kind": "computed", "origin": "computed"}
    fares = Passage(text="A tour of the turbine hall costs ten dollars.", title="Visits", kind="web", fetched_at=READ)
    return result(
        ANSWER,
        model="gemini:flash",
        notices=["One page could not be read in time."],
        sources=[
            source(1),
            source(2, title="survey.pdf", url=None, passage=survey, published_at=None, kind="file", origin="memory"),
            source(3, url=None, source_id=None, location=None, published_at=None, **sum_),
        ],
        claims=[
            claim(ANSWER, ANSWER[: ANSWER.index(" It")], "supported", "Skerry has a capacity of 254 MW."),
            claim(ANSWER, "It opened in *2009* [2].", "contradicted", "The plant opened in 2011, two years late."),
            claim(ANSWER, "Its tickets rose from $5 to $10.", "uncited", closest=fares),
            claim(ANSWER, "Silt gathers behind the wall [2].", "unconfirmed", "Sediment is surveyed every year."),
            claim(ANSWER, "Together they give 1,494 MW [3].", "computed", "254 + 1240 = 1494"),
        ],
    )


def multilingual() -> Result:
    return result("\n\n".join(f"{text} [1]" for text in SCRIPTS.values()), sources=[source()])


def everywhere(text: str) -> Result:
    """A result with the text in every place that outside text can reach."""
    answer = f"{text} [1]"
    said = Claim(text=text, sources=[1], verdict="contradicted", quote=text, quote_source=1, start=0, end=len(answer))
    cited_source = source(title=text, passage=text, location=text, url=f"https://tides.example/{text}")
    return result(answer, question=text, model=text, notices=[text], sources=[cited_source], claims=[said])
