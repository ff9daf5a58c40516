"""Native tool calls, for models that won't write a step as text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from research.models.replies import ToolSpec

ANSWER = re.compile(r"^\W{0,6}(Final )?Answer\W{0,2}:", re.M | re.I)
# The arguments are often not valid JSON, which is why the call failed. The step reader forgives more.
FAILED_CALLS = (
    re.compile(r'"name"\s*:\s*"(?P<name>[^"]+)"\s*,\s*"(arguments|parameters)"\s*:\s*(?P<arguments>.*)\}', re.S),
    re.compile(r"<function=(?P<name>[\w.-]+)[^{]{0,9}(?P<arguments>\{.*\})", re.S),
)


@dataclass(frozen=True)
class Call:
    name: str
    arguments: str

    def as_step(self, written: str) -> str:
        """What must follow the text written so far, to make this call a ReAct step."""
        if ANSWER.search(written):
            return ""
        name = self.name.partition("<|")[0].removeprefix("functions.")  # gpt-oss leaks its own markup into names
        thought = "" if written.strip() else f"Thought: I will use {name}."
        return f"{thought}\nAction: {name}\nAction Input: {self.arguments.strip() or '{}'}"


def failed_call(generation: str) -> Call | None:
    """The call in the `failed_generation` that Groq sends when it rejects one."""
    match = next(filter(None, (pattern.search(generation) for pattern in FAILED_CALLS)), None)
    return Call(match["name"], match["arguments"]) if match else None


def is_gpt_oss(model: str) -> bool:
    return "gpt-oss" in model.lower()


def declared(model: str, offered: Sequence[ToolSpec]) -> list[dict[str, Any]]:
    """The tools in OpenAI's form, which Ollama shares, for the model that calls natively whatever it is told."""
    return [_declaration(tool) for tool in offered] if is_gpt_oss(model) else []


def _declaration(tool: ToolSpec) -> dict[str, Any]:
    properties = {name: _plain(schema) for name, schema in tool.parameters.get("properties", {}).items()}
    parameters = _plain(tool.parameters) | {"properties": properties}
    return {
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": parameters},
    }


def _plain(schema: dict[str, Any]) -> dict[str, Any]:
    """Ollama's client drops `anyOf`, which would leave an optional parameter with no type. Titles only cost tokens."""
    first: dict[str, Any] = next((choice for choice in schema.get("anyOf", []) if choice.get("type") != "null"), {})
    return {name: value for name, value in (first | schema).items() if name not in ("anyOf", "title", "default")}
