"""Times actions, and prints their medians."""

import statistics
import time
from collections.abc import Callable, Iterable, Sequence

Action = Callable[[], object]


def seconds_of(action: Action) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def show(label: str, seconds: Sequence[float]) -> None:
    p95 = sorted(seconds)[int(0.95 * len(seconds))]
    print(f"{label}: median {statistics.median(seconds) * 1000:.0f} ms, p95 {p95 * 1000:.0f} ms", flush=True)


def timed(label: str, actions: Iterable[Action]) -> None:
    show(label, [seconds_of(action) for action in actions])


def show_row(label: str, cells: Iterable[str]) -> None:
    print(f"{label:<28}" + "".join(f"{cell:>15}" for cell in cells), flush=True)
