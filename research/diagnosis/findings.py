"""Runs checks, and turns whatever happens into a finding."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from research.errors import ResearchError
from research.events import Progress, Report
from research.logs import without_secrets
from research.settings import Settings


class CaveatError(ResearchError):
    """Worth knowing, and no failure."""


class Check(NamedTuple):
    """`attempt` returns what it found, or raises a ResearchError that says what to do."""

    subject: str
    attempt: Callable[[Report], Awaitable[str]]


class Finding(NamedTuple):
    subject: str
    state: Literal["ok", "warning", "failed"]
    text: str


def diagnose(settings: Settings, checks: Iterable[Check], report: Report) -> Iterator[Finding]:
    with asyncio.Runner() as runner:
        for subject, attempt in checks:
            report(Progress(text=f"Trying {subject}"))
            finding = runner.run(_finding(subject, attempt(report)))
            yield finding._replace(text=without_secrets(finding.text, settings.secrets))


async def _finding(subject: str, attempt: Awaitable[str]) -> Finding:
    try:
        return Finding(subject, "ok", await attempt)
    except ResearchError as error:
        return Finding(subject, "warning" if isinstance(error, CaveatError) else "failed", str(error))
    except TimeoutError:
        return Finding(subject, "failed", "It did not reply in time. Check its address and the network connection.")
    except Exception as error:  # noqa: BLE001 - a broken part is what this looks for, and must not hide the others
        return Finding(subject, "failed", f"It failed unexpectedly: {type(error).__name__}: {error}")


def progress_only(report: Report) -> Callable[[object], None]:
    return lambda event: report(event) if isinstance(event, Progress) else None
