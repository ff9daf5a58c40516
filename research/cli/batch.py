"""`research batch`: asks each task in a file, and goes on from where the last try ended."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from research.captions import counted
from research.cli import terminal
from research.cli.backend import backend
from research.cli.layout import result_lines
from research.cli.tasks import Results, Task, read_tasks
from research.connection import Connection
from research.errors import BadInputError, LimitError, ResearchError
from research.questions import Question
from research.results import Result
from research.settings import load_settings


def _deserves_another_try(result: Result) -> bool:
    """Whether a passing cause, such as a quota or the clock, may have cut it short."""
    if result.status != "partial" or not result.notices:  # with no notice, the evidence fell short
        return False
    if result.mode == "deep":
        return True
    # The limit of steps would be met again, and the embedded model would write the same.
    return result.steps_used < load_settings().research_max_steps and not result.model.startswith("local:")


@contextmanager
def _sole_writer(output: Path) -> Iterator[None]:
    if not output.parent.is_dir() or (output.exists() and not output.is_file()):
        raise BadInputError(f"Results can't be written to {output}. Name a file in a folder that exists.")
    try:
        lock = FileLock(output.with_name(f".{output.name}.lock")).acquire(blocking=False)
    except Timeout:
        raise BadInputError(f"Another batch is writing {output}. Wait for it, or name another file with -o.") from None
    with lock:
        yield


class Batch:
    def __init__(self, output: Path, verbose: bool, **options: Any) -> None:
        self._output = output.resolve()
        self._log = self._output.with_name(f"{self._output.name}.log")
        self._verbose = verbose
        self._options = options

    def run(self, tasks_file: Path) -> int:
        """Return the number of tasks that failed or were cut short."""
        tasks = read_tasks(tasks_file)
        with _sole_writer(self._output):
            results = Results(self._output)
            left = [(number, task) for number, task in enumerate(tasks, 1) if not results.has_done(task)]
            self._tell(f"{counted(len(tasks), 'task')} in {tasks_file}, of which {len(tasks) - len(left)} done before.")
            try:
                if left:
                    with backend() as assistant:
                        for number, task in left:
                            self._do(assistant, task, f"[{number}/{len(tasks)}]", results)
            except (KeyboardInterrupt, ResearchError):
                self._tell("Interrupted. Run the same command to go on.", "yellow")
                raise
        failed = sum(not results.has_done(task) for task in tasks)
        advice = " Run the same command to try those again." if failed else ""
        self._tell(f"{len(tasks) - failed} done, {failed} failed.{advice} The results are in {self._output}.", "bold")
        return failed

    def _do(self, assistant: Connection, task: Task, place: str, results: Results) -> None:
        self._tell(f"{place} {' '.join(task.text.split())[:100]}", "bold")
        try:
            question = Question.of(task.text, **self._options)
        except BadInputError as error:
            failure: str | None = str(error)
        else:
            result = self._patiently(assistant, question)
            if not (failure := terminal.failure(result)):
                status = result.status.replace("_", " ")
                about = f"{status} in {result.usage.seconds:.1f} s · {result.model} · run {result.id}"
                is_done = not _deserves_another_try(result)
                results.add(task, f"{terminal.plain(result_lines(result))}\n\nStatus: {about}", is_done=is_done)
                self._tell(f"{place} {about}{'' if is_done else ' · cut short'}", "green" if is_done else "yellow")
        if failure:
            results.add(task, terminal.plain([(f"Failed: {failure}", "")]), is_done=False)
            self._tell(f"{place} failed: {failure}", "red")

    def _patiently(self, assistant: Connection, question: Question) -> Result:
        while True:
            try:
                return terminal.follow(assistant.ask(question), self._verbose)
            except LimitError as error:
                self._tell(f"{error} Waiting {(seconds := max(error.retry_after, 1)):,.0f} s.", "yellow")
                time.sleep(seconds)

    def _tell(self, text: str, style: str = "dim") -> None:
        terminal.note(text, style)
        with self._log.open("a", encoding="utf-8") as file:
            print(datetime.now().astimezone().isoformat(timespec="seconds"), terminal.plain([(text, "")]), file=file)
