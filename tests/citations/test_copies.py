import pytest

from research.citations.check import check
from tests.citations.conftest import Cite

PEAK = "Mount Varden, also known as Grey Tooth, is a mountain in the Hallin range of Norway."
SINGER = "Maria Okonkwo (born 2 October 1969, in Luton, Bedfordshire) is an English singer and guitarist."
TRIAL = "Of the patients, 211 (71%) received the new drug and 87 (29%) received the older drug."
FACT = "the Varden Bridge was designed by Ingrid Solheim"


@pytest.mark.parametrize(
    ("claim", "passage"),
    [
        ("Mount Varden is a mountain in the Hallin range of Norway.", PEAK),
        ("Maria Okonkwo is an English singer and guitarist.", SINGER),
        ("Of the patients, 211 received the new drug and 87 received the older drug.", TRIAL),
    ],
)
def test_an_aside_may_be_left_out(claim: str, passage: str) -> None:
    assert check(claim, passage).verdict == "supported"


@pytest.mark.parametrize(
    ("claim", "passage"),
    [
        ("Of the patients, 87 received the new drug and 211 received the older drug.", TRIAL),
        ("Anna Lind founded Kestrel Labs.", "Anna Lind, a chemist, founded Nordlys, and Bo Ek founded Kestrel Labs."),
    ],
)
def test_leaving_an_aside_out_does_not_hide_a_change(claim: str, passage: str) -> None:
    assert check(claim, passage).verdict != "supported"


@pytest.mark.parametrize(
    "frame",
    [
        "It is a myth that {}.",
        "It isn't true that {}.",
        "Nobody has shown that {}.",
        "Some say that {}.",
        "According to local legend, {}.",
        "Supposedly, {}.",
        "We asked whether {}.",
        "If {}, the plaque is right.",
        "If, as we hope, {}, the plaque is right.",
        "If the plaque is right, {}.",
        "Unless the plaque is forged, {}.",
        "So {}; this is untrue.",
    ],
)
def test_what_a_sentence_only_mentions_is_not_supported_unless_the_frame_is_kept(frame: str) -> None:
    passage = f"Ingrid Solheim often crossed the Varden Bridge. {frame.format(FACT)}"
    judgement = check(f"{FACT}.", passage)
    assert judgement.verdict != "supported"
    assert judgement.quote == frame.format(FACT)
    assert check(frame.format(FACT), passage).verdict == "supported"


@pytest.mark.parametrize(
    "passage",
    [
        f"We asked whether {FACT}. The archive shows that {FACT} and by her alone, as her own drawings confirm.",
        f"It is a myth that trolls built it; {FACT}.",
        f"Even if few know it, {FACT}.",
    ],
)
def test_what_is_asserted_beside_a_doubt_is_supported(passage: str) -> None:
    assert check(f"{FACT}.", passage).verdict == "supported"


def test_a_pronoun_copied_with_the_sentence_before_needs_no_guess(answer: Cite) -> None:
    text = "After securing northern China, Kublai turned south. He renewed a drive against the Song dynasty."
    assert [claim.verdict for claim in answer(f"{text} [8]", other=text).claims] == ["supported"] * 2


def test_copied_pronouns_after_another_subject_are_not_supported(answer: Cite) -> None:
    text = "It is 900 metres long. It was painted red by Bo Ek."
    claims = answer(f"Paris is in France [3]. {text} [8]", other=f"The Hallin Pier is old. {text}").claims
    assert [claim.verdict == "supported" for claim in claims] == [True, False, False]


def test_a_pronoun_may_join_passages_that_share_a_name(answer: Cite) -> None:
    [claim] = answer("Ingrid Solheim, who designed the Varden Bridge, was born in Bergen [1][2].").claims
    assert (claim.verdict, claim.sources) == ("supported", [1, 2])
