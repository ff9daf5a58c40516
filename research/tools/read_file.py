import asyncio
from collections.abc import Sequence

from research.captions import counted
from research.errors import BadInputError
from research.events import Outcome
from research.knowledge.keywords import content_words
from research.knowledge.passages import split
from research.knowledge.readers import SUFFIXES, read_document
from research.results import PICTURES, Origin, Passage
from research.storage.tables import now
from research.tools.context import PASSAGES, ToolContext
from research.tools.sections import number_sections, split_sections
from research.tools.tables.catalogue import may_hold_tables
from research.tools.workspace import tidy_path

MAX_UNSTORED_BYTES = 10_000_000
MAX_SECTION_TOKENS = 30_000


async def read_file(context: ToolContext, path: str, question: str = "", section: int = 1) -> Outcome:
    """Read an attached or saved file. A long one gives its passages on `question`, or else one numbered `section`."""
    source_id, passages = await asyncio.to_thread(_load_passages, context, path)
    origin: Origin = "tool" if not source_id else "attachment" if source_id in context.files else "memory"
    sections = split_sections(passages, min(context.reading_tokens, MAX_SECTION_TOKENS)) or [[]]
    size = f"{path} has {counted(len(passages), 'passage')} in {counted(len(sections), 'section')}."
    advice = " Use query_table for sums and counts." * may_hold_tables(path)
    if question.strip() and len(sections) > 1:
        if source_id:
            found, _ = await context.search_or_skim(question, [source_id])
        else:
            found = await asyncio.to_thread(_select_by_keyword, passages, question)
        message = f"{size} These are the most relevant.{advice}"
        return Outcome(message=message, evidence=context.evidence.add(found, origin))
    if not 1 <= section <= len(sections):
        raise BadInputError(f"{size} There is no section {section}.")
    [evidence] = number_sections(context, [sections[section - 1]], origin)
    message = f"{size} This is section {section}.{advice}" if len(sections) > 1 else ""
    return Outcome(message=message, evidence=evidence, required_count=len(evidence))


def _load_passages(context: ToolContext, path: str) -> tuple[str | None, list[Passage]]:
    """The id of the stored source that the file is a copy of, if any, and the file's passages."""
    knowledge = context.services.knowledge
    if (source := context.find_source(path)) and source.id in context.workspace.attached:
        return source.id, knowledge.whole(source.id)
    data = context.workspace.read(path := tidy_path(path))
    if path.lower().endswith((*PICTURES, ".webp")):
        raise BadInputError(f"{path} is a picture, which has no text to read.")
    if len(data) > MAX_UNSTORED_BYTES:
        raise BadInputError(f"{path} is over {MAX_UNSTORED_BYTES // 10**6} MB. Use query_table or run_python on it.")
    document = read_document(data, path, media_type=None if path.lower().endswith(SUFFIXES) else "text/plain")
    for page in (page for name in (path, path.rpartition(".")[0]) for page in knowledge.sources.called(name)):
        if page.kind == "web" and knowledge.sources.with_text(page.id).text == document.text:
            return page.id, knowledge.whole(page.id)
    # The model may have written this file, and its own words are no evidence.
    return None, [
        Passage(text=one.text, title=path, location=one.location, kind=context.kind_of(one.text), fetched_at=now())
        for one in split(document)
    ]


def _select_by_keyword(passages: Sequence[Passage], query: str) -> list[Passage]:
    """The passages that contain the query's rarest words, best first."""
    words = set(content_words(query))
    matches = [words.intersection(content_words(passage.text)) for passage in passages]
    weights = {word: 1 / count for word in words if (count := sum(word in match for match in matches))}
    order = sorted(range(len(passages)), key=lambda index: -sum(weights[word] for word in matches[index]))
    return [passages[index] for index in order[:PASSAGES]]
