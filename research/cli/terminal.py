"""Writes to the terminal. Outside text gets no markup and no control codes."""

import json
import sys
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager

from rich.console import Console
from rich.live import Live
from rich.prompt import Confirm
from rich.spinner import Spinner
from rich.text import Text

from research import captions
from research.cli.layout import Line, result_lines, step_lines
from research.events import ApprovalDecision, ApprovalRequest, Event, Finished, Planned, Progress, Report, TextDelta
from research.results import Passage, Result
from research.web.characters import printable

stderr = Console(stderr=True, soft_wrap=True)
stdout = Console(soft_wrap=True)


def _text(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def say(text: str, style: str = "") -> None:
    stdout.print(_text(text, style))


def note(text: str, style: str = "dim") -> None:
    stderr.print(_text(text, style))


def plain(lines: Iterable[Line]) -> str:
    return printable("\n".join(text for text, _ in lines))


def follow(events: Iterable[Event], show_steps: bool = True) -> Result:
    """Show the steps on stderr as they happen, and return the result. Ctrl-C stops the run."""
    draft, announced, planned = "", set[str](), 0
    results = []
    with ExitStack() as stack:
        if isinstance(events, Generator):
            stack.callback(events.close)
        status = stack.enter_context(stderr.status("Working"))
        for event in events:
            draft = draft + event.text if isinstance(event, TextDelta) else ""
            status.update(_text(" ".join(draft.split())[-200:] or "Working"))
            for line in step_lines(event, planned) if show_steps else ():
                note(*line)
            match event:
                case Progress():
                    status.update(_text(event.text))
                    task = event.text.partition(":")[0]
                    if not stderr.is_terminal and event.fraction is not None and task not in announced:
                        announced.add(task)  # a log file gets one line for a download
                        note(event.text)
                case Planned():
                    planned += len(event.questions)
                case ApprovalRequest():
                    status.stop()  # the question comes next
                case ApprovalDecision():
                    status.start()
                case Finished():
                    results.append(event.result)
    return results[0]


def _exactly(value: object) -> str:
    """Characters that can't be seen are spelt out, and a bar marks each further line as part of the value."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    lines = ("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in text.split("\n"))
    return "\n    │ ".join(lines)


def approve(request: ApprovalRequest) -> bool:
    note(request.effect, "bold yellow")
    note(f"Tool: {_exactly(request.tool)}", "")
    for name, value in request.arguments.items():
        note(f"  {_exactly(name)}: {_exactly(value)}", "")
    if not sys.stdin.isatty():
        note("Not approved, as there is no terminal to ask at.")
        return False
    try:
        return Confirm.ask("Approve?", default=False, console=stderr)
    except EOFError:
        return False


@contextmanager
def progress(start: str) -> Iterator[Report]:
    """What `say` prints meanwhile goes above the spinner at a terminal, and still to stdout where that is a file."""
    spinner = Spinner("dots", start, style="status.spinner")
    with Live(spinner, console=stderr, transient=True, redirect_stdout=stdout.is_terminal):
        yield lambda step: spinner.update(text=_text(step.text))


def failure(result: Result) -> str | None:
    return (result.error or "The run was stopped.") if result.status in ("failed", "stopped") else None


def show_result(result: Result) -> None:
    for line in result_lines(result):
        say(*line)


def show_passages(passages: list[Passage]) -> None:
    for passage in passages:
        say(f"{passage.score:.2f}  {passage.title}", "bold")
        say(" · ".join(filter(None, [passage.url, *captions.details(passage)])), "dim")
        say(f"{passage.text}\n")
    if not passages:
        note("Nothing relevant is stored.")
