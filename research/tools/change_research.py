"""The tools that overwrite or delete. Each first asks the user, showing exactly what it would do."""

import asyncio

from research.errors import BadInputError
from research.events import Outcome
from research.knowledge.keywords import content_words
from research.knowledge.scope import Scope
from research.questions import Filters
from research.results import Source
from research.tools.context import ToolContext

KINDS_OF_SOURCE = ("note", "source", "file", "page")


async def _resolve(run: ToolContext, source: str, notes_only: bool) -> Source:
    """By a passage's number, by title, or else by the best match that shares a word with the description."""
    sources, name = run.services.knowledge.sources, source.strip().strip("[]")
    cited = run.evidence.by_number.get(int(name)) if name.isdecimal() and len(name) < 5 else None
    matches = await asyncio.to_thread(sources.called, (cited and cited.passage.source_id) or source.strip())
    if not matches and (words := [word for word in content_words(name) if word not in KINDS_OF_SOURCE]):
        found = await run.search(" ".join(words), Scope(Filters(kinds=("text", "note") if notes_only else ())), floor=0)
        sharing = (p for p in found if set(words).intersection(content_words(f"{p.title} {p.text}")))
        matches = [await asyncio.to_thread(sources.get, passage.source_id or "") for passage in list(sharing)[:1]]
    if len(matches) != 1:
        count, kind = "Several" if matches else "No", "notes" if notes_only else "sources"
        raise BadInputError(
            f"{count} stored {kind} match “{source}”. Describe it in other words, or use the Knowledge page."
        )
    return matches[0]


async def update_research(run: ToolContext, source: str, text: str) -> Outcome:
    """Replace a saved note's text, when the user asks. `source` is its title or a passage's number."""
    note, knowledge = await _resolve(run, source, notes_only=True), run.services.knowledge
    if not note.is_editable:
        raise BadInputError("Only a note can be changed. A page or a file keeps the words of its author.")
    arguments = {"source": note.id, "title": note.title, "text": text}
    await run.require_approval("update_research", arguments, f"Replace the text of the note “{note.title}”.")
    await asyncio.to_thread(knowledge.add_text, note.title, text, run.kind_of(text), replaces=note.id)
    return Outcome(message=(said := "I updated the note."), reply=said, changed_source=note.id)


async def forget_research(run: ToolContext, source: str) -> Outcome:
    """Delete a stored source, when the user asks. `source` is its title or a passage's number."""
    doomed = await _resolve(run, source, notes_only="note" in content_words(source))
    arguments = {"source": doomed.id, "title": doomed.title} | ({"url": doomed.url} if doomed.url else {})
    await run.require_approval("forget_research", arguments, f"Delete “{doomed.title}”. This can't be undone.")
    await asyncio.to_thread(run.services.knowledge.delete, [doomed.id])
    return Outcome(message=(said := "I deleted it from the knowledge base."), reply=said, changed_source=doomed.id)
