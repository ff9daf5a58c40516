"""Which tools the next reply may call. This depends on the run's state, and never on the question's wording."""

from research.agent.state import RunState
from research.tools.tool import Tool
from research.web.addresses import typed_in

QUICK_TOOLS = ("store_research", "update_research", "forget_research", "calculate")
# The embedded model is told of these only where they have something to work on.
SITUATIONAL_TOOLS = ("query_table", "read_file", "summarize")
# After a call that failed or found nothing, the embedded model gets one more, to one of these.
RECOVERY_TOOLS = {
    "search_wikipedia": ("search_web",),
    "search_arxiv": ("search_web",),
    "search_knowledge": ("search_web", "query_table"),
    "query_table": ("query_table",),
    "draw_chart": ("draw_chart",),
    "run_python": ("run_python",),
    "calculate": ("calculate", "solve_math", "query_table"),
}


def list_described_tools(state: RunState) -> list[Tool]:
    """The tools in the prompt. The embedded model's stay the same from step to step, to keep its prefix cached."""
    tools = _list_applicable_tools(state) if state.is_embedded else select_tools(state)[0]
    return [tool for name, tool in tools.items() if name not in state.executor.unlisted]


def select_tools(state: RunState) -> tuple[dict[str, Tool], bool]:
    """The tools that the next reply may call, and whether the embedded model has to call one."""
    tools = {} if state.limit_reached else _list_applicable_tools(state)
    if state.is_quick:
        names = [*QUICK_TOOLS, *["search_web"] * _may_search_once(state)]
        tools = {name: tool for name, tool in tools.items() if name in names}
    if not state.is_embedded or not state.step_count:
        return tools, False
    # Left free after its first step, this model calls tools that nobody asked for.
    names, is_required = _select_continuation(state)
    tools = {name: tool for name, tool in tools.items() if name in names}
    return tools, is_required and bool(tools)


def is_reading_step(state: RunState) -> bool:
    """Whether all that is left for the embedded model is to answer from search results."""
    calls = [completed for completed in state.visible_calls if completed.result.evidence]
    has_only_excerpts = bool(calls) and all(completed.call.call_id in state.excerpts for completed in calls)
    return state.is_embedded and has_only_excerpts and not state.tool_replies and not select_tools(state)[0]


def _may_search_once(state: RunState) -> bool:
    return state.context.web and not state.executor.has_called("search_web")


def _list_applicable_tools(state: RunState) -> dict[str, Tool]:
    if not state.is_embedded:
        return dict(state.executor.tools)
    context, has_address = state.context, bool(typed_in(state.question))
    has_unread_files = bool(set(context.files) - context.unsearched_files)
    is_applicable = {
        "query_table": state.has_tables,
        "read_file": bool(state.workspace_description or context.files),
        "summarize": has_unread_files or has_address or state.has_tables,
    }
    return {name: tool for name, tool in state.executor.tools.items() if is_applicable.get(name, True)}


def _select_continuation(state: RunState) -> tuple[list[str], bool]:
    if state.required_tools:
        return list(state.required_tools), True
    calls = [completed for completed in state.executor.completed if completed.step is not None]
    results = [completed.result for completed in calls if completed.step == state.step_count]
    if not results:  # the last reply was invalid, or stored passages made its search unnecessary
        return (
            ([state.planned_tool or ""], True) if calls or state.has_evidence else (list(state.executor.tools), False)
        )
    if any(result.declined for result in results):
        return [], False
    if results[0].tool == "search_knowledge" and state.has_evidence:  # the attached files may be shown already
        return [state.planned_tool or ""], True
    if not any((result.evidence and not result.empty) or result.reply for result in results):
        is_first_failure = not any(c.result.failed or c.result.empty for c in calls if c.step != state.step_count)
        # A count of zero may be the right answer, so there a second query is optional.
        has_value = any(any(row) for table in results[0].exhibits if table.type == "table" for row in table.rows)
        is_invented_address = results[0].tool == "read_page" and not typed_in(state.question)
        names = ("search_web",) if is_invented_address else RECOVERY_TOOLS.get(results[0].tool, ())
        return list(names * is_first_failure), not has_value
    if results[0].tool == "find_tools":
        return list(state.executor.tools), True
    if results[0].tool == "read_file" and state.has_tables and state.step_count == 1:
        return ["query_table", "draw_chart"], True  # it would add up the rows in its head
    if state.planned_tool:
        return [state.planned_tool], True
    if results[0].tool in ("read_file", "summarize"):
        return ["send_email", "write_file"], False
    return ["query_table"] * (results[0].tool == "read_page"), False  # it may have downloaded a table
