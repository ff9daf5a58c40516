"""Starts a job's process, watches it, and ends it at a limit or on cancellation."""

import asyncio
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from research.errors import BadInputError
from research.tools.sandbox.folders import entries, scratch_folder
from research.tools.sandbox.grants import grants

T = TypeVar("T")

MEMORY_MB = 2048
DISK_MB = 300
MAX_ENTRIES = 2000
MAX_OUTPUT_BYTES = 2_000_000
MAX_REPLY_BYTES = 20_000_000
POLL_SECONDS = 0.02
TRIAL_SECONDS = 30
CHILD = Path(__file__).with_name("child.py")
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")

# Also the cap on jobs at once. The rest wait.
_watchers = ThreadPoolExecutor(4, thread_name_prefix="job")


class JobEndedError(BadInputError):
    """The job met a limit, or crashed."""


class JobTimeoutError(JobEndedError):
    """It may pass when the machine is less busy."""


@dataclass(frozen=True)
class Job:
    subject: str  # what messages call it, such as "The query"
    function: str  # as "module:name". Its arguments and its value travel as JSON
    arguments: Mapping[str, Any] = field(default_factory=dict)
    seconds: float = 30
    confined: bool = False  # if so, the function runs in the sandbox or not at all
    private: Sequence[Path] = ()  # to hide, even if they lie among Python's own files


async def stoppable(work: Callable[[Path, threading.Event], T]) -> T:
    """Do `work` in a thread, with a scratch folder. On cancellation, set its event and wait until it has cleared up."""

    def in_folder() -> T:
        with scratch_folder() as folder:
            return work(folder, stop)

    stop = threading.Event()
    future = asyncio.wrap_future(submitted := _watchers.submit(in_folder))
    try:
        return await asyncio.shield(future)
    except asyncio.CancelledError:
        stop.set()
        submitted.cancel()
        await asyncio.gather(future, return_exceptions=True)
        raise


def run_job(job: Job, folder: Path, stop: threading.Event) -> Any:
    """The function's value. What it printed is left for `printed`."""
    limits = {"RLIMIT_AS": MEMORY_MB << 20, "RLIMIT_FSIZE": DISK_MB << 20, "RLIMIT_NOFILE": 256, "RLIMIT_CORE": 0}
    orders = {
        "function": job.function,
        "arguments": job.arguments,
        "path": [str(CHILD.parents[3]), *filter(None, sys.path)],
        "limits": limits | {"RLIMIT_CPU": int(job.seconds) + 5},  # in case this process dies first
        "grants": grants(job.private) if job.confined else None,
    }
    (folder / "orders.json").write_text(json.dumps(orders), encoding="utf-8")
    with _output(folder).open("wb") as output:
        process = subprocess.Popen(
            [sys.executable, "-I", "-u", "-X", "utf8", str(CHILD)],
            cwd=folder,
            env=_environment(folder),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        _watch(job, process, folder, stop)
    finally:
        _kill(process)
    return _reply(job, folder, process.returncode)


def printed(folder: Path) -> str:
    with _output(folder).open("rb") as output:
        return output.read(MAX_OUTPUT_BYTES).decode(errors="replace")


def sandbox_fault() -> str | None:
    """Why there is no sandbox here, or None if there is one. It starts a process, until that gives a clear answer."""
    try:
        return _lasting_fault()
    except JobTimeoutError:
        return "its trial took too long, so try again when the machine is less busy"
    except OSError as error:
        return f"its trial could not start ({error.strerror})"


@cache
def _lasting_fault() -> str | None:
    if sys.platform != "linux":
        return "it needs Linux"
    with scratch_folder() as folder:
        try:
            run_job(Job("The trial", "os:getcwd", seconds=TRIAL_SECONDS, confined=True), folder, threading.Event())
        except JobTimeoutError:
            raise
        except JobEndedError as error:
            return (printed(folder).strip() or str(error)).splitlines()[-1].split("Error: ")[-1]
    return None


def sandbox_available() -> bool:
    return sandbox_fault() is None


def _output(folder: Path) -> Path:
    return folder.with_name("output")  # where the job can't replace it


def _environment(folder: Path) -> dict[str, str]:
    own = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP", "MPLCONFIGDIR"), str(folder))
    if sys.platform == "win32":  # Python can't start without it
        import ctypes

        ctypes.windll.kernel32.GetSystemWindowsDirectoryW(windows := ctypes.create_unicode_buffer(260), 260)
        own |= dict.fromkeys(("SYSTEMROOT", "WINDIR"), windows.value)
    return own | ONE_THREAD | {"MPLBACKEND": "Agg"}


def _watch(job: Job, process: subprocess.Popen[bytes], folder: Path, stop: threading.Event) -> None:
    deadline, given = time.monotonic() + job.seconds, _on_disk(folder)
    while True:
        has_ended = process.poll() is not None
        if _output(folder).stat().st_size > MAX_OUTPUT_BYTES:
            raise JobEndedError(f"{job.subject} printed more than {MAX_OUTPUT_BYTES // 10**6} MB. Print a summary.")
        if max(_on_disk(folder) - given, 0 if has_ended else _written(process.pid)) >= DISK_MB << 20:
            raise JobEndedError(f"{job.subject} went over the disk limit of {DISK_MB} MB and {MAX_ENTRIES:,} files.")
        if has_ended:
            return
        if stop.wait(POLL_SECONDS) or time.monotonic() > deadline:
            raise JobTimeoutError(f"{job.subject} did not finish within {job.seconds:g} s. Try something simpler.")


def _on_disk(folder: Path) -> float:
    size = 0
    try:
        for number, (_, facts) in enumerate(entries(folder)):
            if number > MAX_ENTRIES:
                return float("inf")
            size += facts.st_size
    except OSError:  # what can't be measured could hide any amount
        return float("inf")
    return size


def _written(pid: int) -> int:
    """Linux's count, which includes files that were deleted and are still open."""
    with suppress(OSError):
        if count := re.search(r"wchar: (\d+)", Path(f"/proc/{pid}/io").read_text()):
            return int(count[1])
    return 0


def _kill(process: subprocess.Popen[bytes]) -> None:
    """With its children, which only unconfined code can have."""
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _reply(job: Job, folder: Path, status: int) -> Any:
    reply: object = None
    with suppress(OSError, ValueError, RecursionError), (folder / "reply.json").open("rb") as file:
        reply = json.loads(file.read(MAX_REPLY_BYTES))
    match reply:
        case {"value": value}:
            return value
        case {"error": str(message)}:
            raise BadInputError(message[:4000])
        case {"out_of_memory": True}:
            raise JobEndedError(f"{job.subject} went over the memory limit of {MEMORY_MB:,} MB. Work on less at once.")
    raise JobEndedError(f"{job.subject} ended without a result (exit status {status}).")
