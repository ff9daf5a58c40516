from collections.abc import Callable
from datetime import UTC, datetime

import pytest

from research.citations.answer import CitedAnswer, cite
from research.results import Evidence, Kind, Passage

Cite = Callable[..., CitedAnswer]

PASSAGES: dict[int, tuple[str, Kind, str]] = {
    1: (
        "Varden Bridge",
        "web",
        "The Varden Bridge is a suspension bridge in Norway. It is 1,380 metres long. Construction began in 1987 and "
        "was completed in 1992. The bridge was designed by Ingrid Solheim. It does not carry trains.",
    ),
    2: ("Ingrid Solheim", "web", "Ingrid Solheim is a civil engineer. She was born in Bergen on 4 March 1941."),
    3: ("France", "file", "Paris is the capital of France. The city has a population of 2,102,650."),
    4: ("Calculation", "computed", "15% of 340 = 51"),
    5: ("Calculation", "computed", "1380 / 7 = 197.142857"),
    6: ("My notes", "note", "Otters hold hands while they sleep."),
    7: ("Hastings", "web", "The Battle of Hastings was fought in 1066. William of Normandy won the battle."),
}


def evidence(number: int, title: str, kind: Kind, text: str) -> Evidence:
    url = f"https://example.org/{number}"
    passage = Passage(text=text, title=title, kind=kind, url=url, fetched_at=datetime(2025, 1, 1, tzinfo=UTC))
    return Evidence(number=number, passage=passage, origin="web")


@pytest.fixture(scope="session")
def answer() -> Cite:
    """Cites a model's text, and checks what must hold for every answer."""

    def run(raw: str, question: str = "", verify: bool = True, other: str = "") -> CitedAnswer:
        passages = PASSAGES | ({8: ("Travel blog", "web", other)} if other else {})
        known = {number: evidence(number, *passage) for number, passage in passages.items()}
        result = cite(raw, known, question=question, known_urls=["https://example.org/1"], verify=verify)
        assert [source.number for source in result.sources] == list(range(1, len(result.sources) + 1))
        for claim in result.claims:
            assert all(f"[{number}]" in result.text[claim.start : claim.end] for number in claim.sources)
            if claim.quote:
                assert claim.quote_source in claim.sources
                assert claim.quote in result.sources[(claim.quote_source or 0) - 1].passage
        return result

    return run
