import asyncio
from typing import Annotated

from pydantic import BeforeValidator

from research.citations.marks import without_marks
from research.events import Outcome
from research.questions import Tags
from research.tools.context import ToolContext

TagList = Annotated[Tags, BeforeValidator(lambda tags: tags.split(",") if isinstance(tags, str) else tags)]


async def store_research(run: ToolContext, text: str, tags: TagList = ()) -> Outcome:
    """Save a note, when the user asks for that. Pages that you read are saved already."""
    text = without_marks(text).strip()  # passage numbers mean nothing outside this run
    note = await asyncio.to_thread(run.services.knowledge.add_text, "", text, run.kind_of(text), tags)
    return Outcome(message=(said := "I saved that as a note."), reply=said, changed_source=note)
