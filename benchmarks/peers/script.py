"""The scripted model's replies to the peers: the shortest that each prompt's reader accepts."""

import json
import re

from benchmarks.data import Row
from benchmarks.scripted import prompt_of

ANSWER = (
    "The sources agree on the main point of the question, and the first of them states it directly [1]. "
    "A second source adds the date and the place, which fit the first account [2]. "
    "None of the other results contradicts this, although they give less detail on the matter [3]."
)
ANGLES = ("background", "details", "history")


def reply(request: Row, asked: Row) -> str:
    prompt, question = prompt_of(request), asked["question"]
    if request.get("tools") and request["messages"][-1]["role"] != "tool":
        return json.dumps({"name": "web_search", "arguments": json.dumps({"query": question})})
    if "agent_role_prompt" in prompt:
        return json.dumps({"server": "Research Agent", "agent_role_prompt": "You are a careful research assistant."})
    if "search queries to research the following task" in prompt:
        return json.dumps([f"{question} {angle}" for angle in ANGLES])
    if "Q: question1" in prompt:  # it skips a query that it has already made
        return f"Q: {question} {next((angle for angle in ANGLES if f'{question} {angle}' not in prompt), 'sources')}"
    if re.search("JSON array of indices|0-based indices", prompt):
        return "[0, 1, 2, 3, 4]"
    return ANSWER
