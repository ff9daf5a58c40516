import subprocess
import sys

import pytest

from research.citations.check import Judgement, check, judge
from research.citations.reading import Reading, Source

PASSAGE = (
    "Nordlys acquired Kestrel Labs on 12 March 2019 for $1.4 billion. Kestrel Labs was founded in 2004 by Maria "
    "Okonkwo and Peter Lind. Revenue rose by 18% in 2021, to 2,340,000 euros. The company does not sell hardware. "
    "Its second office opened in Lisbon in 2011. The World Health Organization approved the device."
)


@pytest.mark.parametrize(
    "claim",
    [
        "Nordlys acquired Kestrel Labs on 12 March 2019 for $1.4 billion.",
        "Kestrel Labs was acquired by Nordlys on March 12, 2019.",
        "In 2019, Nordlys bought Kestrel Labs for $1.4bn.",
        "Peter Lind and Maria Okonkwo founded Kestrel Labs in 2004.",
        "Revenue grew by 18 percent in 2021.",
        "Revenue rose to about 2.3 million euros in 2021.",
        "The company doesn't sell hardware.",
        "The WHO approved the device.",
    ],
)
def test_a_restatement_is_supported_with_a_quote(claim: str) -> None:
    judgement = check(claim, PASSAGE)
    assert judgement.verdict == "supported"
    assert judgement.quote and judgement.quote in PASSAGE


@pytest.mark.parametrize(
    "claim",
    [
        "Nordlys acquired Kestrel Labs on 12 March 2019 for $1.5 billion.",
        "Nordlys acquired Kestrel Labs on 12 March 2019 for $1.4 million.",
        "Nordlys acquired Kestrel Labs on 12 May 2019.",
        "Kestrel Labs was founded in 2011.",
        "Revenue fell by 18% in 2021.",
        "The company sells hardware.",
        "Nordlys did not acquire Kestrel Labs.",
    ],
)
def test_a_changed_fact_is_contradicted(claim: str) -> None:
    assert check(claim, PASSAGE).verdict == "contradicted"


@pytest.mark.parametrize(
    "claim",
    [
        "Kestrel Labs acquired Nordlys on 12 March 2019.",
        "Nordlys was acquired by Kestrel Labs in 2019.",
        "Kestrel Labs was founded in 2004 by Anna Okonkwo and Peter Lind.",
        "In 2004, Nordlys acquired Kestrel Labs.",
        "Nordlys was founded in 2004 by Maria Okonkwo and Peter Lind.",
        "Its third office opened in Lisbon in 2011.",
        "Nordlys acquired Kestrel Labs for €1.4 billion.",
        "Revenue rose by 18% in 2021, to 2,340,000 dollars.",
    ],
)
def test_a_changed_name_role_or_unit_is_not_supported(claim: str) -> None:
    assert check(claim, PASSAGE).verdict in ("unconfirmed", "contradicted")


@pytest.mark.parametrize(
    "claim",
    [
        "Revenue rose by 7% in 2015.",
        "Orion Systems was founded in 1998.",
        "Kestrel Labs employs 300 people.",
        "Nordlys acquired Kestrel Labs on 12 March 2019 for $1.4 billion, and dismissed its board after a scandal.",
        "Cats purr.",
    ],
)
def test_what_the_passage_leaves_open_is_only_unconfirmed(claim: str) -> None:
    assert check(claim, PASSAGE).verdict == "unconfirmed"


def test_the_quote_is_found_deep_in_a_long_passage() -> None:
    filler = "The committee met again and discussed the weather at some length. " * 500
    judgement = check("Kestrel Labs was founded in 2004.", f"{filler}{PASSAGE} {filler}")
    assert judgement.verdict == "supported"
    assert judgement.quote == "Kestrel Labs was founded in 2004 by Maria Okonkwo and Peter Lind."


def test_a_table_row_is_read_under_its_headings() -> None:
    table = "| Planet | Diameter (km) | Moons |\n|---|---|---|\n| Earth | 12,756 | 1 |\n| Mars | 6,792 | 2 |"
    assert check("Mars has two moons.", table) == Judgement("supported", "| Mars | 6,792 | 2 |", (0,))
    assert check("Mars has 6,792 moons.", table).verdict != "supported"
    assert check("Earth has a diameter of 6,792 km.", table).verdict != "supported"


def test_a_version_is_not_a_rounded_number() -> None:
    assert check("Python 3.1 was released in 2024.", "Python 3.13 was released in 2024.").verdict != "supported"


def test_a_passage_in_another_language_is_unchecked() -> None:
    assert check("Paris is the capital of France.", "Paris est la capitale de la France.").verdict == "unchecked"


@pytest.mark.parametrize(("claim", "passage"), [("", PASSAGE), ("It is.", PASSAGE), ("Cats purr.", ""), ("?", "!")])
def test_nothing_is_not_support(claim: str, passage: str) -> None:
    assert check(claim, passage).verdict == "unconfirmed"


def test_checking_does_not_import_torch() -> None:
    code = "import sys, research.citations.answer, research.citations.check as c; c.check('Cats purr.', 'Cats purr.')"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        ("in 1999", "supported"),
        ("when their drummer retired", "unconfirmed"),
        ("in 1999 after their drummer retired", "unconfirmed"),
    ],
)
def test_a_long_description_does_not_carry_an_invented_event(ending: str, verdict: str) -> None:
    passage = "Maria Okonkwo is an English singer and guitarist from Luton. She joined the Hallin Boys in 1999."
    claim = f"Maria Okonkwo, an English singer and guitarist from Luton, joined the Hallin Boys {ending}."
    assert check(claim, passage).verdict == verdict


def test_half_a_name_does_not_join_two_people() -> None:
    album = Source(
        "Anders is the first album by Bo Ek, lead singer of Grey Tooth and the Hallin Boys.", "Anders (album)"
    )
    other = Source("He is married to actress and writer Maria Okonkwo.", "Peter Anders")
    claim = "Bo Ek, the lead singer of Grey Tooth and the Hallin Boys, married actress and writer Maria Okonkwo."
    assert judge(Reading(claim, [album, other])).verdict == "unconfirmed"
    assert judge(Reading(claim, [album, Source(other.text, "Bo Ek")])).verdict == "supported"
