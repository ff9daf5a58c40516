"""The manual's example, run as it is written."""

import re
from pathlib import Path

from research.tools import registry
from tests.conftest import ask
from tests.stand_in import act, answer

QUESTION = "How often does the letter r occur in the word strawberry?"


def test_one_function_and_one_line(open_assistant, web, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "tools.md").read_text(encoding="utf-8")
    function, line = re.findall(r"```python\n(.*?)```", manual, re.S)
    exec(function, names := {"Tool": registry.Tool})
    monkeypatch.setitem(registry.TOOLS, "count_letter", eval(line, names))

    counting = [act("count_letter", letter=letter, word="strawberry") for letter in ("rr", "r")]
    web.replies = [*counting, answer("The letter r occurs 3 times in strawberry [1].")]
    assistant = open_assistant()
    assert ask(assistant, QUESTION).claims[0].verdict == "computed"
    assert "count_letter(letter, word): Count how often" in web.prompts[0]
    assert "Error: Give exactly one letter." in web.prompts[1]
    assert (
        assistant.use_tool("count_letter", {"letter": "a", "word": "banana"}).evidence[0].passage.text.endswith("= 3")
    )
