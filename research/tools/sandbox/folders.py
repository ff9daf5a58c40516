"""Measures, reads and removes a folder that untrusted code has had its way with."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path


def entries(folder: Path) -> Iterator[tuple[Path, os.stat_result]]:
    """Everything below it. Links are not followed. Raises OSError for a folder that can't be listed."""
    waiting = [folder]
    while waiting:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(waiting.pop()) as listing:
            for path in map(Path, listing):
                with suppress(FileNotFoundError):  # the code may still be running
                    yield path, (facts := path.lstat())
                    if stat.S_ISDIR(facts.st_mode):
                        waiting.append(path)


def regular_files(folder: Path) -> dict[str, Path]:
    """By relative path, without links of either kind."""
    if folder.is_symlink():
        return {}
    found = (path for path, facts in entries(folder) if stat.S_ISREG(facts.st_mode) and facts.st_nlink == 1)
    return {path.relative_to(folder).as_posix(): path for path in sorted(found)}


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="research-", ignore_cleanup_errors=True) as name:
        (folder := Path(name).resolve() / "job").mkdir()
        try:
            yield folder
        finally:
            with suppress(OSError):
                _flatten(folder)


def _flatten(folder: Path) -> None:
    """Move every folder up beside this one, since `rmtree` fails on deep nesting."""
    waiting, numbers = [folder], count()
    while waiting:
        for path in list(waiting.pop().iterdir()):
            if stat.S_ISDIR(path.lstat().st_mode):
                path.chmod(0o700)
                waiting.append(path.rename(folder.with_name(str(next(numbers)))))
