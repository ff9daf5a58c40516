import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from research.agent.live import LiveText
from research.agent.steps import read_arguments, read_step

QUERY = {"query": "tides"}


@pytest.mark.parametrize(
    "reply",
    [
        'Thought: x\nAction: search_web\nAction Input: {"query": "tides"}',
        'Action: search_web({"query": "tides"})',
        'Thought: x\nAction: search_web(query="tides")',
        "Thought: x\nAction: `search_web`\nAction Input: {'query': 'tides',}",
        'Thought: x\nAction: search_web\nAction Input:\n```json\n{"query": "tides"}\n```',
        '```\nThought: x\nAction: search_web\nAction Input: {"query": "tides"}\n```',
        '**Thought:** x\n**Action:** search_web\n**Action Input:** {"query": "tides"}',
        '<think>Answer: no</think>Thought: x Action: functions.search_web Action Input: {"query": "tides"}',
        'I will search.\n\nAction: search_web\nAction Input: {"query": "tides"}\nObservation: {"a": 1}\nAnswer: b',
    ],
)
def test_forms_of_one_action(reply):
    step = read_step(reply)
    [action] = step.actions
    assert (action.tool, read_arguments(action.argument_text), step.answer) == ("search_web", QUERY, None)


@pytest.mark.parametrize(
    "opening",
    ["", "Answer: ", "Thought: x\nAnswer: ", "Thought: x. Final Answer: ", "Thought: x\nAction: None\nAnswer:\n"],
)
def test_an_answer_arrives_whole(opening):
    text = "The form has two fields [1].\nAction: call your bank\nAnswer: within a day"
    assert read_step(opening + text).answer == text


ARGUMENTS = st.dictionaries(st.text(min_size=1), st.text() | st.integers() | st.lists(st.text()))


@given(st.lists(ARGUMENTS, min_size=1, max_size=4), st.sampled_from(["\n", "\n\n", "\nThought: and this\n"]))
def test_every_action_of_a_step_keeps_its_json_arguments(calls, separator):
    lines = (f"Action: tool{index}\nAction Input: {json.dumps(arguments)}" for index, arguments in enumerate(calls))
    step = read_step(f"Thought: x\n{separator.join(lines)}\nObservation: made up\nAction: late\nAction Input: {{}}")
    expected = [(f"tool{index}", arguments) for index, arguments in enumerate(calls)]
    assert [(action.tool, read_arguments(action.argument_text)) for action in step.actions] == expected


FRAGMENTS = [
    "Thought:",
    "Action:",
    " Action Input:",
    "Answer:",
    "\n",
    "```",
    "{",
    "}",
    "(",
    ")",
    "'",
    '"',
    "a",
    ":",
    " ",
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=25).map("".join))
def test_any_reply_gives_a_step_or_a_value_error(reply):
    step = read_step(reply)
    assert not step.actions or step.answer is None
    try:
        assert all(isinstance(read_arguments(action.argument_text), dict) for action in step.actions)
    except ValueError as error:
        assert "JSON" in str(error)


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("<think>a b</think>\nThought: I know it.\nAnswer: It is 5 [1].", ["I know it.", "It is 5 [1]."]),
        ('Thought: Look it up.\nAction: search_web\nAction Input: {"query": "x"}', ["Look it up.", ""]),
        ("Just prose.", ["", "Just prose."]),
    ],
)
@given(size=st.integers(1, 9))
def test_no_scaffolding_streams_wherever_the_chunks_break(reply, shown, size):
    deltas = []
    live = LiveText(deltas.append, show_answer=True)
    for end in range(size, len(reply) + size, size):
        live.watch(reply[:end])
    assert ["".join(d.text for d in deltas if d.part == part) for part in ("thought", "answer")] == shown


def test_prose_that_starts_like_a_keyword_is_an_answer():
    assert read_step("Action potentials are spikes [1].").answer == "Action potentials are spikes [1]."
