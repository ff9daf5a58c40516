"""Accuracy on the last turn of model-labelled conversations about invented facts on the loopback web."""

import time

from benchmarks import harness
from benchmarks.data import Row
from research.assistant import Assistant


def render_articles(topics: list[Row]) -> dict[str, str]:
    """Entities of one topic share a template, so each is a distractor for the others."""
    return {entity["name"]: topic["template"].format(**entity) for topic in topics for entity in topic["entities"]}


def run_conversation(assistant: Assistant, index: int, case: Row) -> bool:
    first, _ = harness.run_question(assistant, case["first"])
    if "interposed" in case:
        harness.run_question(assistant, case["interposed"], conversation=first.conversation)
    started = time.monotonic()
    result, calls = harness.run_question(assistant, case["follow_up"], conversation=first.conversation)
    seconds = time.monotonic() - started
    is_right = harness.contains_value(result.answer, case["gold"], allow_rounding=False)
    if case.get("must_be_shorter"):
        is_right = is_right and len(result.answer) < len(first.answer)
    turns = " → ".join(case[key] for key in ("first", "interposed", "follow_up") if key in case)
    fields = (harness.format_calls(calls), harness.format_answer(result), f"first: {harness.format_answer(first)}")
    harness.print_case(index, is_right, seconds, turns, f"expected {case['gold']}", *fields)
    return is_right


def main() -> None:
    options = harness.build_parser(__doc__).parse_args()
    data = harness.load_split("follow_ups", options.split)
    selected, right_count = harness.select_cases(data["cases"], options), 0
    with harness.open_assistant(options.model) as (assistant, web):
        web.articles = render_articles(data["topics"])
        for index, case in selected:
            for title in case["stored"]:
                assistant.add_url(web.link(title))
            right_count += run_conversation(assistant, index, case)
            harness.clear_state(assistant)
    print(f"{right_count} of {len(selected)} right", flush=True)


if __name__ == "__main__":
    main()
