"""What every export shares: the file that is handed over, its name, and the addresses that it may link to."""

import re
import unicodedata
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from research.web.characters import one_line, printable

NAME_BYTES = 80
_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)[\d¹²³]")


@dataclass(frozen=True)
class Exported:
    data: bytes
    media_type: str
    filename: str


def web_address(url: str | None) -> str:
    """The address, without a character that could end it in any format. Empty unless it is http(s)."""
    address = quote(one_line(url or ""), safe="/:?#@!$&'()*+,;=%~[]")
    try:
        parts = urlsplit(address)
    except ValueError:
        return ""
    return address if parts.scheme in ("http", "https") and parts.hostname else ""


def filename(title: str, suffix: str) -> str:
    """Words of any script joined by hyphens, which every file system takes."""
    kept = (char if unicodedata.category(char)[0] in "LMN" else " " for char in printable(title).lower())
    stem = "-".join("".join(kept).split())
    if len(stem.encode()) > NAME_BYTES:
        stem = stem.encode()[:NAME_BYTES].decode(errors="ignore").rsplit("-", 1)[0]
    if not stem or _DEVICES.fullmatch(stem):
        stem = f"research-{stem}".strip("-")
    return f"{stem}.{suffix}"
