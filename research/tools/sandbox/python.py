"""Runs code on a temporary copy of some files, and collects what it printed, drew and wrote."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path
from pydantic import BaseModel, ValidationError

from research.results import TableExhibit
from research.tools.sandbox.folders import regular_files, scratch_folder
from research.tools.sandbox.jobs import Job, JobEndedError, printed, run_job
from research.tools.tables.loading import Loaded

INTERPRETER = "research.tools.sandbox.interpreter"

_font_cache: dict[str, bytes] = {}


class Reply(BaseModel):
    """The code could have written this itself, so it is checked."""

    error: str = ""
    table: TableExhibit | None = None


@dataclass(frozen=True)
class Execution:
    output: str
    error: str = ""
    table: TableExhibit | None = None
    files: dict[str, bytes] = field(default_factory=dict)  # new or changed
    charts: list[bytes] = field(default_factory=list)


@dataclass(frozen=True)
class Script:
    code: str
    files: Mapping[str, bytes]
    tables: Loaded
    seconds: float
    confined: bool
    private: Sequence[Path] = ()

    def run(self, folder: Path, stop: threading.Event) -> Execution:
        workspace = folder / "workspace"
        workspace.mkdir()
        for path, data in self.files.items():
            with suppress(OSError):  # one file's name may be another's folder, or too long for this system
                (workspace / path).parent.mkdir(parents=True, exist_ok=True)
                (workspace / path).write_bytes(data)
        for name, data in {"tables.db": self.tables.database, **load_font_cache(stop)}.items():
            (folder / name).write_bytes(data)
        arguments = {"code": self.code, "table_names": [table.name for table in self.tables.tables]}
        job = Job("The code", f"{INTERPRETER}:run_code", arguments, self.seconds, self.confined, self.private)
        try:
            reply = Reply.model_validate(run_job(job, folder, stop))
        except JobEndedError as error:
            reply = Reply(error=str(error))
        except ValidationError:
            reply = Reply(error="The code's result could not be read.")
        if reply.error:
            return Execution(printed(folder), reply.error)
        after = ((path, file.read_bytes()) for path, file in regular_files(workspace).items())
        changed = {path: data for path, data in after if data != self.files.get(path)}
        charts = [file.read_bytes() for file in regular_files(folder / "charts").values()]
        return Execution(printed(folder), "", reply.table, changed, charts)


def load_font_cache(stop: threading.Event) -> dict[str, bytes]:
    """matplotlib's list of fonts. It is built once, apart from any model's code, and each run gets a copy."""
    if _font_cache:
        return _font_cache
    kept = user_cache_path("research-assistant", appauthor=False) / f"matplotlib-{version('matplotlib')}"
    with suppress(OSError):
        _font_cache.update({file.name: file.read_bytes() for file in kept.glob("fontlist*.json")})
    if not _font_cache:
        with scratch_folder() as folder:
            run_job(Job("Listing the fonts", f"{INTERPRETER}:build_font_cache", seconds=120), folder, stop)
            _font_cache.update({file.name: file.read_bytes() for file in folder.glob("fontlist*.json")})
        with suppress(OSError):  # without a cache folder, it is built once a process
            kept.mkdir(parents=True, exist_ok=True)
            for name, data in _font_cache.items():
                (draft := kept / f"{folder.parent.name}.partial").write_bytes(data)
                draft.replace(kept / name)
    return _font_cache
