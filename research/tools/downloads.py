"""Saves a data file that read_page met in the workspace, where the other tools can work on all of it."""

import asyncio
from pathlib import PurePosixPath

from yarl import URL

from research.errors import ResearchError
from research.knowledge.readers import SUFFIXES, reading
from research.knowledge.readers.file import File
from research.knowledge.readers.formats import CSV, JSON
from research.results import FileExhibit, Source
from research.tools.context import ToolContext
from research.tools.tables.catalogue import may_hold_tables
from research.tools.tables.finding import FORMATS
from research.tools.workspace import Workspace, safe_name
from research.tools.workspace_summary import describe_table, workspace_tables
from research.web.characters import decode
from research.web.fetcher import Fetched

MAX_DESCRIBED_TABLES = 5


async def save_download(
    run: ToolContext, url: str, source: Source, fetched: Fetched | None
) -> tuple[str, list[FileExhibit]]:
    """What to tell the model, and the file. Nothing for any other kind of page."""
    if not fetched and not _may_be_data(source):
        return "", []
    try:
        if not fetched:
            fetched = await run.services.pages.download(url)
            run.usage.pages_fetched += 1
        return await asyncio.to_thread(_save, run.workspace, fetched)
    except ResearchError as error:
        return f"The file itself could not be saved in the workspace. {error}", []


def _name(url: str) -> str:
    return URL(url).name or URL(url).host or "download"


def _may_be_data(source: Source) -> bool:
    """A data file has no title of its own, so it is stored under its name."""
    name = _name(source.url or "")
    return may_hold_tables(name) or (source.title == name and not name.lower().endswith(SUFFIXES))


def _save(workspace: Workspace, page: Fetched) -> tuple[str, list[FileExhibit]]:
    name, data = _name(page.url), page.body
    with reading(File(data, name, page.charset, page.url), page.media_type) as kind:
        if kind not in FORMATS:
            return "", []
    path = safe_name(name)
    if PurePosixPath(path).suffix.lower() not in kind.suffixes:
        path += kind.suffixes[0]
    if kind in (CSV, JSON):  # the header and the address, which tell the encoding, won't be there later
        data = decode(data, page.charset, page.url).encode()
    (file,) = workspace.add([(path, data)])
    tables = [table for table in workspace_tables(workspace) if table.file == file.path][:MAX_DESCRIBED_TABLES]
    use = "query_table and run_python" if tables else "run_python"
    return " ".join([f"Saved as {file.path}, for {use}.", *map(describe_table, tables)]), [file]
