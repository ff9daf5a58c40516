import asyncio

from research.errors import BadInputError
from research.events import Outcome
from research.results import PICTURES
from research.tools.context import ToolContext
from research.tools.formulas import defused
from research.tools.workspace import tidy_path

MAX_CHARS = 2_000_000
NOT_TEXT = (".pdf", ".docx", ".doc", ".pptx", ".xlsx", ".xls", ".epub", ".zip", ".sqlite", ".db", *PICTURES)


async def write_file(run: ToolContext, path: str, text: str) -> Outcome:
    """Save text as a file that the user can download, such as notes.md or data.csv."""
    path, workspace = tidy_path(path), run.workspace
    if len(text) > MAX_CHARS:
        raise BadInputError(f"The text is longer than the limit of {MAX_CHARS:,} characters. Split it.")
    if path.lower().endswith(NOT_TEXT):
        raise BadInputError(f"{path} would not open, since this writes only text. Use .md, .txt, .csv or .json.")
    data = defused(path, text.encode(errors="replace"))
    exists = path in await asyncio.to_thread(workspace.paths) and path not in workspace.attachments
    if exists and await asyncio.to_thread(workspace.read, path) != data:
        effect = f"Replace the file {path}. What it holds now will be lost."
        await run.require_approval("write_file", {"path": path, "text": text}, effect)
    files = await asyncio.to_thread(workspace.write, {path: data})
    name = path.replace("`", "'")
    return Outcome(message=f"Saved {path}.", reply=f"I saved `{name}`.", exhibits=[*files])
