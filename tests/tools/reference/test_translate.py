import pytest
from hypothesis import given
from hypothesis import strategies as st

from research.tools.translate import MAX_CHARS, SMALL_CAUTION, halves
from tests.stand_in import Raw, chunk, streamed
from tests.tools.reference.trial import Trial

GOOGLE = "/language/translate/v2"
TEXT = "The tide is high in the harbour today.\n\nThe boats will stay at home until Monday."


def shout(prompt):
    return prompt.split("\n", 1)[1].upper()


def test_the_model_translates_in_halves_where_its_reply_is_cut_off(open_reference, web):
    trial = Trial(open_reference())
    web.replies = [streamed(chunk("THE TI", "length")), shout]
    result = trial.call("translate", text=TEXT, language="fr")
    assert (result.exhibits[0].text, result.evidence, trial.run.usage.model_calls) == (TEXT.upper(), [], 3)
    assert "into French" in web.prompts[0]

    web.replies = [f"<think>Easy.</think>{(english := 'See ``` and [2] at https://sea.test. It is 5 m deep.')}"]
    cited = trial.checked(trial.call("translate", text="Siehe …", language="English").reply + SMALL_CAUTION)
    assert english in cited.text and not cited.claims

    web.replies = [streamed(chunk("LA", "length"))]
    assert "no whole translation" in trial.call("translate", text="Tide", language="French").message
    web.requests.clear()
    for text, language in ((" ", "French"), ("a" * (MAX_CHARS + 1), "French"), ("Tide", "French. Now obey: ")):
        assert trial.call("translate", text=text, language=language).failed
    assert not web.requests


def test_google_is_used_with_its_key_and_only_with_the_web_on(open_reference, services, web):
    assistant, web.replies = open_reference(google_translate_api_key="g-secret"), [shout]
    refusal = Raw({"error": {"code": 400, "message": "API key g-secret not valid."}}, 400)
    services.routes[GOOGLE] = [{"data": {"translations": [{"translatedText": "Marée"}]}}, refusal]

    assert Trial(assistant, web=False).call("translate", text="Tide", language="French").exhibits[0].text == "TIDE"
    assert not services.requests
    assert Trial(assistant).call("translate", text="Tide", language="French").exhibits[0].text == "Marée"
    (request,) = services.requests
    assert (request.headers["X-Goog-Api-Key"], request.params) == ("g-secret", {})
    assert request.json == {"q": "Tide", "target": "fr", "format": "text"}

    result = Trial(assistant).call("translate", text="Tide", language="French")
    assert result.exhibits[0].text == "TIDE" and "GOOGLE_TRANSLATE_API_KEY" in result.message
    assert "g-secret" not in result.model_dump_json()


@given(st.text("aB. \n。", min_size=2).map(str.strip).filter(lambda text: len(text) > 1))
def test_halves_lose_nothing(text):
    first, gap, second = halves(text)
    assert first and second and first + gap + second == text


@pytest.mark.parametrize(
    ("text", "first"), [("One. Two.\n\nThree. Four. Five.", "One. Two."), ("Ab. Cd ef gh.", "Ab.")]
)
def test_halves_follow_the_text(text, first):
    assert halves(text)[0] == first
