"""Validates a model's reply as a ReAct step, which may hold several calls."""

from typing import Any

from llama_index.core.agent.react.output_parser import ReActOutputParser
from llama_index.core.agent.react.types import ActionReasoningStep, BaseReasoningStep, ResponseReasoningStep

from research.agent.state import RunState
from research.agent.steps import NO_ACTION, PLANNED_TOOL, Action, read_arguments, read_step
from research.errors import BadInputError
from research.events import Notice, Thought
from research.tools.executor import get_call_key
from research.tools.tool import Tool

MAX_CALLS = 20  # in one step


class StepParser(ReActOutputParser):
    """A ValueError from `parse` makes the agent take another step."""

    def __init__(self, state: RunState) -> None:
        self._state = state
        self.tools: dict[str, Tool] = {}  # the agent sets this before each step
        self.thought = ""
        self.calls: list[tuple[str, dict[str, Any]]] = []  # all valid calls of the last reply

    def parse(self, output: str, is_streaming: bool = False) -> BaseReasoningStep:
        state, step = self._state, read_step(output)
        self.thought, state.correction = step.thought, ""
        if step.answer:
            if step.thought:
                state.context.channel.emit(Thought(text=step.thought))
            state.draft.text, state.draft.is_small_talk = (
                step.answer,
                output.startswith(NO_ACTION) and state.is_embedded,
            )
            return ResponseReasoningStep(thought=step.thought, response=step.answer)
        state.draft.text = ""
        errors = self._validate_actions(step.actions)
        if not self.calls:
            error = errors or "It held neither an Action with its Action Input, nor an Answer."
            state.parse_error_count += 1
            state.correction = f"Your last reply was not used. {error}"
            state.context.channel.emit(Notice(text=f"The model's reply was not used. {error}"))
            raise ValueError(error)
        if planned := PLANNED_TOOL.search(output):
            state.planned_tool = planned[1]
        elif state.planned_tool in dict(self.calls):
            state.planned_tool = None
        if errors:
            state.correction = f"Some calls were not run. {errors}"
            state.context.channel.emit(Notice(text=state.correction))
        return ActionReasoningStep(thought=step.thought, action=self.calls[0][0], action_input=self.calls[0][1])

    def _validate_actions(self, actions: tuple[Action, ...]) -> str:
        """Set `calls` to the distinct valid actions, and return the errors of the others."""
        calls, errors = {}, []
        for action in actions[:MAX_CALLS]:
            try:
                arguments = self._validate_arguments(action)
                calls[get_call_key(action.tool, arguments)] = (action.tool, arguments)
            except (ValueError, BadInputError) as error:
                errors.append(str(error))
        self.calls = list(calls.values())
        if len(actions) > MAX_CALLS:
            errors.append(f"A step runs at most {MAX_CALLS} calls, and this one had {len(actions)}.")
        searches = [call for call in self.calls if call[0] == "search_web"]
        if self._state.is_quick and len(searches) > 1:
            self.calls = [call for call in self.calls if call not in searches[1:]]
            errors.append("Quick mode searches only once.")
        return " ".join(dict.fromkeys(errors))

    def _validate_arguments(self, action: Action) -> dict[str, Any]:
        if action.tool not in self.tools:
            advice = f"The tools are {', '.join(self.tools)}." if self.tools else "Answer now."
            raise ValueError(f"{action.tool} is not available. {advice}")
        arguments = self.tools[action.tool].checked(read_arguments(action.argument_text))
        if self._state.executor.is_repeat(action.tool, arguments):
            raise ValueError(f"It repeated a call to {action.tool}, whose result is above.")
        return arguments
