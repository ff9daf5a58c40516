"""How often the model's first tool call has an acceptable tool and usable arguments, on model-labelled requests.

A case maps each acceptable tool, or "none", to its checks:

- {"argument": name, "matches": pattern}: the argument matches the regular expression, ignoring case.
- {"argument": name, "parses": "python"}: the argument is valid Python. It is not executed.
- {"runs": true}: the call succeeds when repeated through `Assistant.use_tool`.
- {"value": number} or {"result": pattern}: the call succeeds, and its result has that value or matches.
"""

import ast
import re
import time
from contextlib import closing

from benchmarks import harness
from benchmarks.data import Row
from research.assistant import Assistant
from research.errors import ResearchError
from research.events import Finished, ToolCall
from research.results import Result

AUTOMATIC_SEARCH_REASON = "First, check"


def is_automatic(call: ToolCall) -> bool:
    """Whether code made the call, before any model call."""
    is_initial_search = call.tool == "search_knowledge" and call.reason.startswith(AUTOMATIC_SEARCH_REASON)
    return is_initial_search or call.tool == "read_attachments"


def run_first_step(assistant: Assistant, request: str, attachments: list[str]) -> ToolCall | Result:
    """Return the model's first call, or the result if it made none. Closing the generator stops the run."""
    with closing(assistant.ask(request, attachments=attachments)) as events:
        for event in events:
            if isinstance(event, ToolCall) and not is_automatic(event):
                return event
            if isinstance(event, Finished):
                return event.result
    raise RuntimeError(f"The run for {request!r} ended without a Finished event.")


def passes_check(assistant: Assistant, call: ToolCall, check: Row) -> bool:
    try:
        if "argument" in check:
            argument = str(call.arguments.get(check["argument"], ""))
            if "parses" in check:
                return bool(ast.parse(re.sub(r"(?m)^```\w*$", "", argument)).body)
            return bool(re.search(check["matches"], argument, re.IGNORECASE))
        reply = assistant.use_tool(call.tool, call.arguments)
    except (SyntaxError, ResearchError):
        return False
    if reply.failed:
        return False
    output = " ".join(item.passage.text for item in reply.evidence)
    if "value" in check:
        return harness.contains_number(output.rpartition("=")[2], check["value"])
    return bool(re.search(check.get("result", ""), output))


def run_case(assistant: Assistant, index: int, case: Row, files: dict[str, str]) -> tuple[bool, bool]:
    """Return whether the tool is acceptable, and whether its arguments are usable too."""
    for title, text in case.get("notes", {}).items():
        assistant.add_text(title, text)
    name = case.get("attached")
    attachments = [assistant.add_file(name, files[name].encode()).id] if name else []
    started = time.monotonic()
    step = run_first_step(assistant, case["request"], attachments)
    seconds = time.monotonic() - started
    if isinstance(step, ToolCall):
        is_acceptable, fields = step.tool in case["tools"], [harness.format_calls([step])]
        failed = [check for check in case["tools"].get(step.tool, []) if not passes_check(assistant, step, check)]
    else:
        is_acceptable = "none" in case["tools"] and step.status != "failed"
        fields, failed = ["none", harness.format_answer(step)], []
    if not is_acceptable:
        fields.append(f"expected {' or '.join(case['tools'])}")
    if failed:
        fields.append(f"failed {failed}")
    is_right = is_acceptable and not failed
    harness.print_case(index, is_right, seconds, case["request"], *fields)
    return is_acceptable, is_right


def main() -> None:
    options = harness.build_parser(__doc__.splitlines()[0]).parse_args()
    data = harness.load_split("tool_choice", options.split)
    selected, acceptable_count, right_count = harness.select_cases(data["cases"], options), 0, 0
    with harness.open_assistant(options.model) as (assistant, _):
        for index, case in selected:
            is_acceptable, is_right = run_case(assistant, index, case, data["files"])
            acceptable_count += is_acceptable
            right_count += is_right
            harness.clear_state(assistant)
    print(f"{right_count} of {len(selected)} right; {acceptable_count} with an acceptable tool", flush=True)


if __name__ == "__main__":
    main()
