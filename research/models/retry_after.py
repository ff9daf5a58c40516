import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def retry_after(header: str | None) -> float | None:
    """Seconds to wait, from a number of them or a date."""
    if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", header := (header or "").strip()):
        return float(header)
    try:
        return max(0, round((parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds()))
    except (ValueError, TypeError, OverflowError):
        return None
