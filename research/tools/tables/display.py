"""How a result's values are written. Child processes import this, so it imports little."""

MAX_ROWS = 200
MAX_COLUMNS = 50
MAX_CELL_CHARS = 500


def cell_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bytes):
        return f"({len(value):,} bytes)"
    if isinstance(value, float):
        return f"{without_noise(value):.15g}"
    text = str(value).encode(errors="replace").decode()
    return text if len(text) <= MAX_CELL_CHARS else f"{text[:MAX_CELL_CHARS]}…"


def without_noise(value: float) -> float:
    """In binary, 100.1 - 100 is 0.09999999999999432. A value that was written in decimal has no such tail."""
    if float(f"{value:.14g}") == value:
        return value
    short = round(value, 4)
    return short if abs(value - short) < min(1e-7, 1e-7 * abs(value)) else float(f"{value:.15g}")
