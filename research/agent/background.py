"""The conversation that precedes a question."""

from collections.abc import Sequence
from dataclasses import dataclass

from research.events import Event
from research.results import CitedSource, Passage, TableExhibit
from research.tools.workspace import Workspace


@dataclass(frozen=True)
class EarlierTurn:
    question: str
    answer: str
    sources: Sequence[CitedSource] = ()
    tables: Sequence[tuple[Passage, TableExhibit]] = ()  # its query results, cited or not


@dataclass(frozen=True)
class Background:
    workspace: Workspace
    earlier: Sequence[EarlierTurn] = ()  # in this conversation
    files: Sequence[str] = ()  # ids of the sources attached to this question or an earlier one
    has_attachments: bool = False  # true even if they were deleted since
    recalled: Sequence[tuple[str, str]] = ()  # questions and answers from other conversations
    resumed: Sequence[Event] = ()  # the log of the deep run that this one takes over
