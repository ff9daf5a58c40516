"""Shows a line for each check."""

from collections.abc import Iterable

from research.cli.terminal import progress, say
from research.diagnosis.findings import Check, diagnose
from research.settings import Settings

MARKS = {"ok": ("✓", "green"), "warning": ("!", "yellow"), "failed": ("✗", "red")}


def examine(settings: Settings, checks: Iterable[Check]) -> bool:
    """Return whether nothing failed."""
    states = set()
    with progress("Checking") as report:
        for subject, state, text in diagnose(settings, checks, report):
            mark, style = MARKS[state]
            say(f"{mark} {subject}: {' '.join(text.split())}", style)
            states.add(state)
    return "failed" not in states
