"""When a request that failed is worth making again."""

from research.models.retry_after import retry_after

PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
PAUSES = (0.25, 1.0)  # before the second try and the third
LONGEST_PAUSE = 5


def pause_after(attempt: int, header: str | None = None) -> float | None:
    """The seconds to wait after the try with this index, or None to give up."""
    if attempt >= len(PAUSES):
        return None
    pause = max(PAUSES[attempt], retry_after(header) or 0)
    return pause if pause <= LONGEST_PAUSE else None
