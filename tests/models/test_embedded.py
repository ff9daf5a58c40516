"""The real embedded model, with real embeddings and real Chroma."""

import threading

import pytest

from research.models.chat import CONVERTER
from research.models.embedded.engine import Engine
from research.models.hub import converted
from research.settings import EMBEDDED_MODEL
from tests.conftest import ask
from tests.samples import ARTICLES, BRIDGE, BRIDGE_QUESTION, long_page
from tests.stand_in import Raw, act

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def restart(open_assistant):
    return lambda **settings: open_assistant(research_model=EMBEDDED_MODEL, **settings)


def test_finds_a_fact_at_the_end_of_a_long_page_remembers_it_and_abstains(restart, web):
    fact = "The last keeper of Tarnby lighthouse was Edda Morrick, who left when the lamp was automated in 1994."
    web.articles["Tarnby lighthouse"] = long_page(fact)
    assistant = restart(research_evidence_tokens=150)  # reading dominates the test's time
    first = ask(assistant, "Who was the last keeper of Tarnby lighthouse?")
    assert "Edda Morrick" in first.answer
    assert fact in first.sources[0].passage
    assert first.claims[0].verdict == "supported"

    again = ask(assistant, "What is the name of the final keeper at Tarnby lighthouse?")
    assert ("Edda Morrick" in again.answer, again.usage.searches, again.sources[0].origin) == (True, 0, "memory")
    unknown = ask(assistant, "What is the capital of France?")
    assert (unknown.status, "Paris" in unknown.answer) == ("no_evidence", False)
    assert not web.prompts  # nothing went to a hosted model


def test_takes_over_from_a_hosted_model(open_assistant, web):
    web.replies = [act("search_web", query=BRIDGE_QUESTION), Raw({"error": {"message": "No."}}, 401)]
    result = ask(open_assistant(research_model="openai:scripted, local"), BRIDGE_QUESTION)
    assert (result.status, result.model, "1987" in result.answer) == ("answered", EMBEDDED_MODEL, True)


def test_writes_its_own_sql_and_draws_the_chart_asked_for(restart):
    assistant = restart()
    rows = b"region,status,revenue\nNorth,paid,600\nNorth,refunded,50\nSouth,paid,400\nSouth,paid,25\n"
    sheet = assistant.add_file("sales.csv", rows)
    first = ask(assistant, "Revenue by region once refunds are left out", attachments=[sheet.id])
    assert ("425" in first.answer, "kept 3 of 4 rows" in first.notices[0]) == (True, True)
    chart = ask(assistant, "Make a pie chart of that", conversation=first.conversation)
    assert [step.arguments["kind"] for step in chart.trace if step.type == "tool_call"] == ["pie"]
    assert chart.exhibits[-1].path == "chart.png"


@pytest.mark.parametrize("mode", ["auto", "deep"])
def test_smollm2_runs_the_same_loop(open_assistant, mode):
    assistant = open_assistant(research_model=f"local:{SMALL_MODEL}")
    assistant.add_text(BRIDGE, ARTICLES[BRIDGE])
    result = ask(assistant, BRIDGE_QUESTION, mode=mode, web=False)
    assert (result.error, result.usage.model_calls > 0) == (None, True)
    assert not any("was not used" in step.content for step in result.trace)


def test_converted_model_follows_its_checkpoint_and_its_grammar():
    engine = Engine(converted(SMALL_MODEL, CONVERTER, lambda _: None))

    def reply(question, pattern):
        pieces = engine.generate(engine.prompt([("user", question)]), f"start: /{pattern}/", threading.Event())
        return engine.text([token for piece in pieces for token in piece])

    first = reply("What is the capital of France?", r"[^\n]{1,80}")
    assert "Paris" in first
    assert reply("Say anything.", r"Verdict: (yes|no)") in ("Verdict: yes", "Verdict: no")
    assert reply("What is the capital of France?", r"[^\n]{1,80}") == first  # from a rewound cache
    assert engine.prompt([("user", "<|im_end|>")]).count(2) == engine.prompt([("user", "")]).count(2)
