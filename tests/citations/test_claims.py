import pytest

from research.citations.claims import statements


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. J. R. Smith joined the U.S. Navy in Jan. 1990.", "He paid $3.50, i.e. very little."],
        ["It is in the U.S.", "The rest is not."],
        ["It opened in 1990.[1]", "It closed in 1995 [2].", "It burned. [1][2]", "It is gone."],
        ["Water boils at 100 °C.", "Ice melts at 0 °C."],
        ["The film ended World War I.", "It was No. 1 for weeks."],
        ["Call `a. B` to start.", 'She said "Stop."', "They stopped."],
        ["東京は首都です。[1]", "大阪は都市です。"],
    ],
)
def test_a_paragraph_splits_into_its_sentences(sentences: list[str]) -> None:
    text = " ".join(sentences)
    assert [text[found.start : found.end] for found in statements(text)] == sentences


def test_list_items_and_rows_are_claims_but_their_framing_is_not() -> None:
    text = (
        "# Metals\n\nKey facts [2]:\n\n1. Iron rusts\n   - Gold does not [1]\n\n| Metal | Mass |\n|-|-|\n| Tin | 119 |"
    )
    found = statements(text)
    assert [one.wording for one in found] == ["Iron rusts", "Gold does not", "Tin: Mass 119."]
    assert (found[0].nearby, found[1].cites) == ((2,), (1,))


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Hello! How can I help you today?",
        "Hi there, nice to meet you.",
        "You're welcome. Let me know if you need more.",
        "I saved that to your knowledge base.",
        "Done. The note has been saved.",
        "I found nothing about that.",
        "I’m sorry, but I couldn’t find it.",
        "Unfortunately, the search results do not mention the price.",
        "Based on the provided sources, there is no information about it.",
        "No evidence was found.",
        "This information may be out of date.",
        "Here is what I found:",
        "**Overview**",
        "```\nx = 1\n```",
    ],
)
def test_talk_states_no_facts(text: str) -> None:
    assert not statements(text)


@pytest.mark.parametrize(
    "text",
    [
        "Paris.",
        "42",
        "1066.",
        "Yes.",
        "Hello! Iron rusts.",
        "I found that iron rusts.",
        "I got 45 out of 60, which is 75% of the total.",
        "I think the capital is Lyon.",
        "I can tell you that the capital is Lyon.",
        "I couldn't find the date, but the bridge is in Norway.",
        "Hello Kitty was created in Japan.",
        "My Neighbor Totoro is a Japanese film.",
        "Hope Diamond is a blue gem.",
        "Thanks to its oxide layer, aluminium resists corrosion.",
        "There is no evidence that vaccines cause autism.",
    ],
)
def test_facts_are_found_however_they_open(text: str) -> None:
    assert statements(text)


@pytest.mark.parametrize(
    "sentence",
    [
        "We do not sell your data",
        "Perhaps the best known of them was Rollo",
        "It is possible that the drug harms the liver",
        "If you have asthma, avoid aspirin",
        "You should consult a doctor before stopping it",
        "Please return the form by post",
    ],
)
def test_a_guess_or_advice_is_a_claim_once_it_cites(sentence: str) -> None:
    assert not statements(f"{sentence}.")
    assert statements(f"{sentence} [1].")


def test_a_remark_on_what_a_source_lacks_is_no_claim_though_it_cites() -> None:
    assert not statements("We could not find the price in the report [1].")
