"""One request to a model, and the passages that fit in it."""

import re

from llama_index.core.llms import ChatMessage

from research.agent.steps import read_step
from research.citations.evidence import for_model
from research.models.replies import Caller, estimate_tokens
from research.results import Evidence


async def ask(caller: Caller, system: str, request: str, grammar: str) -> str:
    """The reply without scaffolding or a truncated last line. `grammar` constrains only the embedded model."""
    messages = [ChatMessage(role="system", content=system), ChatMessage(role="user", content=request)]
    reply = await caller.reply(messages, grammar=grammar)
    text = read_step(reply.text).answer or ""
    if not re.search(r"```(?!markdown|md|text|json)\w", text):  # a fence around prose would hide it from the check
        text = re.sub(r"(?m)^ *```\w* *$\n?", "", text).strip("\n")
    return text[: max(text.rfind("\n"), text.rfind("].") + 2, 0)] if reply.truncated else text


def fitting(lines: list[str], tokens: int) -> list[str]:
    """The first line, and as many more as fit."""
    return [line for place, line in enumerate(lines) if (tokens := tokens - estimate_tokens(line)) >= 0 or not place]


def shown(evidence: list[Evidence], tokens: int) -> str:
    return "\n".join(fitting([for_model(item) for item in evidence], tokens))
