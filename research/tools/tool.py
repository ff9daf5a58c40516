"""A tool is an async function whose first parameter is the run's `ToolContext`. Its docstring is its prompt."""

import inspect
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel, ValidationError, create_model

from research.errors import BadInputError
from research.events import Outcome
from research.models.replies import ToolSpec
from research.questions import explain
from research.tools.context import ToolContext


def encodable(arguments: dict[str, Any]) -> dict[str, Any]:
    """JSON can spell half of a surrogate pair, which no page, database or reply can hold."""
    return json.loads(json.dumps(arguments, ensure_ascii=False).encode(errors="replace"))


def _always(_: ToolContext) -> bool:
    return True


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Awaitable[Outcome]]
    uses_network: bool = False
    uses_workspace: bool = False
    finds_evidence: bool = False
    changes: bool = False  # it stores, overwrites, deletes or sends, at the user's request
    is_long_running: bool = False  # within a run, the run's time limit applies and RESEARCH_TOOL_TIMEOUT does not
    offered: Callable[[ToolContext], bool] = _always  # false where it isn't set up

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @cached_property
    def schema(self) -> type[BaseModel]:
        _, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters
        }
        return create_model(self.name, __config__={"coerce_numbers_to_str": True}, **fields)

    @cached_property
    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, self.schema.model_json_schema())

    @property
    def summary(self) -> str:
        """One line for the prompt: far shorter than a JSON schema."""
        names = (name if field.is_required() else f"{name}?" for name, field in self.schema.model_fields.items())
        return f"{self.name}({', '.join(names)}): {self.description}"

    def checked(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments in their plain form. A lone argument under a wrong name is taken as the first."""
        given = {name: value for name, value in encodable(arguments).items() if value is not None and value != ""}
        if len(given) == 1 and not given.keys() & self.schema.model_fields:
            given = dict(zip(self.schema.model_fields, given.values(), strict=False))
        try:
            return self.schema(**given).model_dump(mode="json", exclude_defaults=True)
        except ValidationError as error:
            raise BadInputError(f"{explain(error.errors())} The tool is {self.summary}") from None
