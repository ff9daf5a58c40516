"""The grammar of the embedded model's next reply: calls under their tools' JSON schemas, or an answer."""

from typing import Any

from llguidance import LLMatcher

from research.agent.prompts import EMBEDDED_TOOLS
from research.agent.state import RunState
from research.agent.steps import NO_ACTION
from research.agent.tool_selection import is_reading_step, select_tools
from research.models.grammars import build_json_rule, build_mark_pattern
from research.tools.tool import Tool

MAX_CALLS = 4
PARALLEL_TOOLS = ("search_web", "search_wikipedia", "get_weather", "read_page", "read_file")
LATER_TOOLS = ("send_email", "store_research", "write_file", "translate", "draw_chart", "calculate")
ALIASES = {"target_language": {"type": "string", "pattern": "^[A-Z][a-z]+( [A-Z][a-z]+)?$"}}


def build_step_grammar(state: RunState) -> str:
    if is_reading_step(state) and state.prompt_passages:
        return rf"start: /[^\s\[<]([^\[<\n]+({build_mark_pattern(sorted(state.prompt_passages))})*)*\n?/"
    available, is_call_required = select_tools(state)
    tools = [tool for name, tool in available.items() if name not in state.executor.unlisted]
    rules, calls = [], []
    for index, tool in enumerate(tools):
        rules.append(f'call{index}: "Action: {tool.name}\\nAction Input: " {_build_arguments_rule(tool)}')
        repeat_count = MAX_CALLS - 1 if tool.name in PARALLEL_TOOLS and not state.is_quick else 0
        calls.append(f"call{index}" + f' ("\\n" call{index}){{0,{repeat_count}}}' * bool(repeat_count))
    later_tools = "|".join(tool.name for tool in tools if tool.name in LATER_TOOLS and not state.step_count)
    # The model often ends its calls with a blank line or an observation. Denied those, it would add more calls.
    endings = "|".join([r"\n", "Observation", *[f"Then: ({later_tools})"] * bool(later_tools)])
    alternatives = [rf"({' | '.join(calls)}) /\n({endings})/?"] * bool(calls)
    alternatives += [] if is_call_required else _list_answer_alternatives(state)
    return "\n".join([f"start: {' | '.join(alternatives)}", *rules])


def _list_answer_alternatives(state: RunState) -> list[str]:
    """Until a tool has run, an answer must cite a passage or be declared as small talk."""
    if state.tool_replies:
        return ['"Answer: Done."']  # the replies replace it
    numbers = {item.number for turn in state.history for item in turn.evidence} | state.prompt_passages
    mark = build_mark_pattern(sorted(numbers)) if numbers else ""
    text = rf"[^\[<\n]+({mark})*" if mark else r"[^\[<\n]+"  # a line that starts with a mark is an echoed passage
    opening, rest = r"Answer:[ \n][^\s\[<]", rf"({text}|\n)*"
    alternatives = [] if state.step_count > state.parse_error_count else [rf"/{NO_ACTION}\n{opening}[^\[<\n]{{0,300}}/"]
    if state.has_used_tools or state.has_evidence or state.limit_reached:
        return [*alternatives, f"/{opening}{rest}/"]
    return alternatives + [rf"/{opening}{rest}[^\[<\n]({mark})+{rest}/"] * bool(mark)


def _build_arguments_rule(tool: Tool) -> str:
    schema: dict[str, Any] = tool.spec.parameters | {"additionalProperties": False}
    if tool.name in EMBEDDED_TOOLS:
        names = EMBEDDED_TOOLS[tool.name][0].split()
        properties = {name.rstrip("?"): (schema["properties"] | ALIASES)[name.rstrip("?")] for name in names}
        return build_json_rule(schema | {"properties": properties, "required": [n for n in names if n[-1] != "?"]})
    rule = build_json_rule(schema)
    # An MCP server's schema may use features that llguidance lacks. The arguments are validated afterwards anyway.
    is_invalid, _ = LLMatcher.validate_grammar_with_warnings(LLMatcher.grammar_from_lark(f"start: {rule}"))
    return build_json_rule({"type": "object"}) if is_invalid else rule
