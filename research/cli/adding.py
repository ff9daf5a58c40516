"""`research add`: files, folders and pages. One that fails doesn't stop the rest."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from research.captions import counted
from research.cli.backend import backend
from research.cli.terminal import note, progress, say
from research.errors import BadInputError, ResearchError
from research.events import Progress
from research.knowledge.readers import MAX_FILE_BYTES, SUFFIXES
from research.results import AddedFile, Source
from research.web.characters import clean


def _expanded(targets: Sequence[str]) -> Iterator[Path | str]:
    for target in targets:
        if "://" in target or target.startswith("www."):
            yield target
        elif (path := Path(target).expanduser()).is_dir():
            inside = (file for file in sorted(path.rglob("*")) if file.is_file())
            # Hidden files, and the lock files that Office leaves beside an open document.
            files = [f for f in inside if not any(part.startswith((".", "~$")) for part in f.relative_to(path).parts)]
            readable = [file for file in files if file.suffix.lower() in SUFFIXES]
            if len(readable) < len(files):
                types = ", ".join(sorted({file.suffix.lower() or "no suffix" for file in files} - set(SUFFIXES)))
                note(f"Skipping {counted(len(files) - len(readable), 'file')} of types that can't be read: {types}.")
            yield from readable
        else:
            yield path


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise BadInputError(f"It is over the limit of {MAX_FILE_BYTES // 2**20} MB. Split it and add the parts.")
        return path.read_bytes()
    except OSError as error:
        raise BadInputError(f"{error.strerror}. Check the path.") from error


def add_all(targets: Sequence[str]) -> int:
    """Return the number that failed."""
    items = list(_expanded(targets))
    if not items:
        raise BadInputError(f"There is nothing to add. These types can be read: {', '.join(SUFFIXES)}.")
    failures = 0
    with backend() as assistant, progress("Adding") as report:
        for position, item in enumerate(items, 1):
            report(Progress(text=f"Adding {position:,} of {len(items):,}"))
            try:
                if isinstance(item, str):
                    source = assistant.add_url(item)
                else:
                    name, path = (clean(text) for text in (item.name, str(item.resolve())))
                    source = assistant.add_file(name, _read(item), path, wait=False, report=report)
            except ResearchError as error:
                failures += 1
                note(f"Not stored: {item}: {error}", "red")
            else:
                _confirm(item, source)
        assistant.finish_indexing(report)
    return failures


def _confirm(item: Path | str, source: Source) -> None:
    if isinstance(source, AddedFile) and source.unchanged:
        say(f"Unchanged: {item}")
        return
    say(f"Stored {item} as “{source.title}” ({counted(source.passages, 'passage')})")
    for warning in source.warnings:
        note(f"  {warning}", "yellow")
