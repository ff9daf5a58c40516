"""A scripted model that tells a deep run's prompts apart, and cites passages by the numbers that it is shown."""

import re
from dataclasses import dataclass, field

from tests.samples import BRIDGE_QUESTION
from tests.stand_in import answer

REQUEST = "Write a report on the Ondra coast"
BRIDGE, MAKER, FRUIT = BRIDGE_QUESTION, "Who runs Vellmar Instruments?", "What is the quillfruit used for?"
SECTIONS = {
    BRIDGE: "# The bridge\n\nIn 1987 the Karsel Bridge was opened to traffic {traffic}. "
    "The Karsel Bridge has a main span of 412 metres {412}.",
    MAKER: "# The maker\n\nIlka Dorran is the chief executive of Vellmar Instruments {Dorran}.",
    FRUIT: "# The fruit\n\nOil pressed from the quillfruit waterproofs sailcloth {sailcloth}.",
}


def with_numbers(text, prompt):
    """{word} becomes the mark of the first line of the prompt that holds the word and a mark."""

    def mark(wanted):
        marks = (re.search(r"\[\d+\]", line) for line in prompt.splitlines() if wanted[1] in line)
        return next((found[0] for found in marks if found), "")

    return re.sub(r'\{([^"{}]+)\}', mark, text)


@dataclass
class Script:
    plan: list = field(default_factory=lambda: [BRIDGE, MAKER])
    gaps: str = "NONE"
    agents: dict = field(default_factory=dict)  # by sub-question; a reply, or a function of the prompt
    sections: dict = field(default_factory=lambda: dict(SECTIONS))
    summary: str = "The Karsel Bridge, opened in 1987, has a main span 412 metres long {1987}."
    rewrite: str = ""
    rows: str = ""
    table: str = ""
    layout: str = "{}"

    def __call__(self, prompt):
        reply = self.choose(prompt)
        reply = reply(prompt) if callable(reply) else reply
        return with_numbers(reply, prompt) if isinstance(reply, str) and "Action Input" not in reply else reply

    def choose(self, prompt):
        if section := re.search(r"Write the section that answers: (.*)", prompt):
            return self.sections.get(section[1], "Missing: none")
        by_words = {
            "Break this request": "\n".join(f"- {question}" for question in self.plan) + f"\nLayout: {self.layout}",
            "What important gap": self.gaps,
            "Write the report's summary": self.summary,
            "A check could not find": self.rewrite,
            "distinct items": self.rows,
            "Write only a Markdown table": self.table,
        }
        replies = (reply for words, reply in (by_words | self.agents).items() if words in prompt)
        return next(replies, answer("I have what I need."))


def sections_of(result):
    return {
        part.partition("\n")[0]: part.partition("\n")[2].strip() for part in f"\n{result.answer}".split("\n## ")[1:]
    }
