"""Words the warnings about pages, slides and pictures that were left out."""

from itertools import groupby

MAX_RANGES = 12
SMALLEST_PICTURE = 2  # in square inches. Below that are logos and icons


def left_out(noun: str, numbers: list[int], cause: str) -> tuple[str, ...]:
    """One sentence, such as "Pages 2, 5–7 were left out: …", or none."""
    return (f"{_named(noun, numbers)} {'were' if numbers[1:] else 'was'} left out: {cause}.",) if numbers else ()


def pictures_unread(place: str = "in the file") -> tuple[str]:
    return (f"Pictures {place} were not read, so any text or figures in them are missing.",)


def pictures_unread_on(noun: str, numbers: list[int]) -> tuple[str, ...]:
    return pictures_unread(f"on {_named(noun, numbers)}") if numbers else ()


def _named(noun: str, numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(sorted(numbers)), lambda x: x[1] - x[0])]
    named = ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs[:MAX_RANGES])
    if more := sum(map(len, runs[MAX_RANGES:])):
        named += f" and {more:,} more"
    return f"{noun}s {named}" if numbers[1:] else f"{noun} {named}"
