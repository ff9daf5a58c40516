"""The commands that take data out, and put it back."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from research.errors import BadInputError

app = typer.Typer()


@app.command()
def export(
    id: Annotated[
        str | None, typer.Argument(help="An answer's or a conversation's id. Default: the last answer.")
    ] = None,
    format: Annotated[
        Literal["md", "pdf", "docx", "html", "json", "bib"] | None,
        typer.Option("--format", "-f", help="Default: by the output's suffix, or md."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: stdout, or a new file for pdf and docx.")
    ] = None,
) -> None:
    """Export an answer or a conversation, with its references, quotes and verdicts."""
    from research.cli import terminal
    from research.cli.backend import backend
    from research.export.formats import LABELS

    suffix = output.suffix.lower().lstrip(".") if output else "md"
    if not (chosen := format or next((known for known in LABELS if known == suffix), None)):
        raise BadInputError(f"Name a format with --format: {', '.join(LABELS)}.")
    with backend() as assistant:
        if not (id := id or assistant.latest_run()):
            raise BadInputError("There is nothing to export yet. Ask a question first.")
        exported = assistant.export(id, chosen)
    if output is None and chosen not in ("pdf", "docx"):
        sys.stdout.buffer.write(exported.data)
        return
    with (output or Path(exported.filename)).open("wb" if output else "xb") as file:
        file.write(exported.data)
    terminal.say(f"Wrote {file.name}")


@app.command()
def backup(file: Annotated[Path | None, typer.Argument(help="Default: a dated file in this folder.")] = None) -> None:
    """Copy all data into one file. The server may keep running."""
    from research.cli import terminal
    from research.settings import load_settings
    from research.storage.backups import back_up
    from research.storage.folder import DataFolder

    terminal.say(f"Wrote {back_up(DataFolder(load_settings()), file)}")


@app.command()
def restore(file: Path) -> None:
    """Replace all data with a backup's. Stop the server first. The present data is kept beside it."""
    from research.cli import terminal
    from research.settings import load_settings
    from research.storage import backups
    from research.storage.folder import DataFolder

    folder = DataFolder(load_settings()).hold()
    kept = backups.restore(folder, file)
    terminal.say(f"Restored {file}." + (f" The data that it replaced is in {kept}." if kept else ""))


@app.command()
def reindex() -> None:
    """Embed every passage again, and rebuild the vector index."""
    from research.cli import terminal
    from research.cli.backend import backend

    with backend() as assistant, terminal.progress("Rebuilding the index") as report:
        assistant.reindex(report)
    terminal.say("The index is rebuilt.")
