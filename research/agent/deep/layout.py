"""The layout of a report: prose, a list or a comparison. The model states it in its plan."""

import re
from typing import Literal

from pydantic import BaseModel, Field

from research.agent.steps import read_arguments

MAX_ROWS = 50
LAYOUT_LINE = re.compile(r"^\W{0,4}Layout\W{0,4}:[*_` ]*(.*)$", re.MULTILINE | re.IGNORECASE)


class Layout(BaseModel, frozen=True):
    rows: int = Field(0, ge=0)  # how many items a list should have
    separate: Literal["occasions", "sources", ""] = ""  # what must differ between its rows
    compare: tuple[str, ...] = Field((), max_length=8)


def parse_layout(reply: str) -> Layout:
    """A missing or invalid layout means prose."""
    try:
        return Layout.model_validate(read_arguments(line[1])) if (line := LAYOUT_LINE.search(reply)) else Layout()
    except ValueError:
        return Layout()
