import pytest

from research.citations.answer import CitedAnswer
from tests.citations.conftest import Cite


def verdicts(result: CitedAnswer) -> list[str]:
    return [claim.verdict for claim in result.claims]


def titles(result: CitedAnswer) -> list[str]:
    return [source.title for source in result.sources]


def test_sources_are_those_cited_in_order_of_first_citation(answer: Cite) -> None:
    result = answer("Hello! Paris is the capital of France [3]. The Varden Bridge is in Norway.[1] Anything else?")
    assert result.text == "Hello! Paris is the capital of France [1]. The Varden Bridge is in Norway.[2] Anything else?"
    assert titles(result) == ["France", "Varden Bridge"]
    assert verdicts(result) == ["supported", "supported"]
    assert result.claims[0].text == result.claims[0].quote == "Paris is the capital of France."


def test_a_real_passage_cited_for_a_figure_it_lacks_is_no_support(answer: Cite) -> None:
    result = answer("The Varden Bridge cost $90 million [1].")
    assert verdicts(result) == ["unconfirmed"]
    assert result.claims[0].quote


@pytest.mark.parametrize("mark", [" [3]", " [99]", "", " 【2†L4】"])
def test_a_wrong_or_missing_citation_is_repaired(answer: Cite, mark: str) -> None:
    result = answer(f"The Varden Bridge is 1,380 metres long{mark}.")
    assert result.text == "The Varden Bridge is 1,380 metres long [1]."
    assert (titles(result), verdicts(result)) == (["Varden Bridge"], ["supported"])


def test_an_unrelated_passage_loses_its_citation(answer: Cite) -> None:
    assert titles(answer("The Varden Bridge is in Norway [1][3].")) == ["Varden Bridge"]


def test_an_uncited_claim_offers_a_passage_only_if_one_is_near(answer: Cite) -> None:
    result = answer("The Varden Bridge is painted red. Bananas are rich in potassium.")
    assert (verdicts(result), result.sources) == (["uncited", "uncited"], [])
    assert [claim.closest and claim.closest.title for claim in result.claims] == ["Varden Bridge", None]


def test_without_verification_claims_keep_their_marks_and_are_unchecked(answer: Cite) -> None:
    result = answer("The Varden Bridge is 900 metres long [1]. Bananas are rich in potassium.", verify=False)
    assert (verdicts(result), [claim.sources for claim in result.claims]) == (["unchecked"] * 2, [[1], []])


def test_a_mark_that_closes_a_paragraph_covers_its_sentences(answer: Cite) -> None:
    result = answer("The Varden Bridge is 900 metres long. Bananas are yellow. The bridge is in Norway. [1]")
    assert verdicts(result) == ["contradicted", "uncited", "supported"]


@pytest.mark.parametrize(
    ("raw", "supported"),
    [
        ("The Varden Bridge was designed by Ingrid Solheim [1]. She was born in Bergen [2].", True),
        ("The Varden Bridge is in Norway [1]. It was completed in 1992 [1].", True),
        ("The Oresund Tunnel is in Denmark. It is 1,380 metres long [1].", False),
        ("Ingrid Solheim, who was born in Bergen, designed the Varden Bridge [1][2].", True),
        ("Ingrid Solheim, who was born in Bergen, designed the Varden Bridge.", True),
        ("Ingrid Solheim, who was born in Oslo, designed the Varden Bridge [1][2].", False),
        ("According to the search results, the Varden Bridge is in Norway [1].", True),
        ("The Varden Bridge:\n\n- **Length:** 1,380 metres [1]", True),
        ("The Varden Bridge:\n\n- **Length:** 1,992 metres [1]", False),
    ],
)
def test_sentences_are_read_in_context(answer: Cite, raw: str, supported: bool) -> None:
    assert (verdicts(answer(raw))[-1] == "supported") == supported


@pytest.mark.parametrize(
    ("question", "right", "wrong"),
    [
        ("What is the capital of France?", "Paris.", "Bergen."),
        ("When was the Battle of Hastings fought?", "In 1066.", "In 1067."),
        ("In what year was the Varden Bridge completed?", "1992.", "1987."),
        ("Who designed the Varden Bridge?", "Ingrid Solheim", "William of Normandy"),
        ("How long is the Varden Bridge?", "1,380 metres.", "1,380 feet."),
        ("Who won the Battle of Hastings?", "William of Normandy.", "Ingrid Solheim."),
        ("Where was Ingrid Solheim born?", "The answer is Bergen.", "Paris."),
    ],
)
def test_a_fragment_is_judged_as_the_answer_to_the_question(
    answer: Cite, question: str, right: str, wrong: str
) -> None:
    assert verdicts(answer(right, question)) == ["supported"]
    assert verdicts(answer(f"{wrong} [1][2][3]", question)) in (["unconfirmed"], ["contradicted"])


def test_table_rows_are_claims_that_end_inside_their_last_cell(answer: Cite) -> None:
    rows = "| Varden Bridge | 1,380 m | 1992 |\n| Varden Bridge | 1,500 m | 1992 [1] |"
    result = answer(f"| Name | Length | Completed |\n|---|---|---|\n{rows}")
    assert verdicts(result)[0] == "supported" != verdicts(result)[1]
    assert result.text[result.claims[0].start : result.claims[0].end] == "Varden Bridge | 1,380 m | 1992 [1]"
    assert result.text[result.claims[1].end :] == " |"


@pytest.mark.parametrize(
    ("raw", "verdict"),
    [
        ("15% of 340 is 51 [4].", "computed"),
        ("The result is 51.", "computed"),
        ("Each of the 7 spans is about 197.1 metres long [5].", "computed"),
        ("15% of 340 is 52 [4].", "contradicted"),
        ("15% of 340 is 15 [4].", "unconfirmed"),
        ("Each span is 198 metres long [5].", "unconfirmed"),
        ("The Battle of Waterloo lasted 51 days.", "uncited"),
        ("Otters hold hands while they sleep [6].", "unconfirmed"),
        ("Otters hold hands while they sleep.", "uncited"),
        ("Die Brücke ist 1380 Meter lang und wurde 1992 fertig [1].", "unchecked"),
        ("パリはフランスの首都です[3]。", "unchecked"),
    ],
)
def test_calculations_notes_and_other_languages_are_never_supported(answer: Cite, raw: str, verdict: str) -> None:
    assert verdicts(answer(raw)) == [verdict]


@pytest.mark.parametrize(
    ("other", "disagrees"),
    [
        ("We drove north. The Varden Bridge is 1,410 metres long.", True),
        ("The Varden Bridge is about 1,400 metres long.", False),
        ("The Varden Bridge is 4,528 feet long.", False),
        ("The Askoy Bridge is 1,057 metres long.", False),
        ("The Varden Bridge is 20 metres wide.", False),
        ("The main span of the Varden Bridge is 850 metres long.", False),
    ],
)
def test_only_a_clear_conflict_between_sources_is_reported(answer: Cite, other: str, disagrees: bool) -> None:
    result = answer("The Varden Bridge is 1,380 metres long [1].", other=other)
    assert verdicts(result) == ["supported"]
    assert len(result.disagreements) == disagrees
    assert all("Travel blog" in one and "is 1,410 metres long." in one for one in result.disagreements)


def test_scaffolding_words_and_code_arrive_whole(answer: Cite) -> None:
    raw = "Action: pick a tool.\nAnswer: give the result.\n\nUse `x[3]`:\n\n```python\ny = x[0] + x[1]\n```"
    result = answer(raw)
    assert (result.text, result.sources) == (raw, [])
