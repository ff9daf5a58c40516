"""Picks the web addresses out of a document's links."""

from collections.abc import Iterable
from urllib.parse import urljoin, urlsplit

from research.web.characters import one_line


def web_addresses(targets: Iterable[str], base: str | None = None) -> tuple[str, ...]:
    """The distinct absolute http(s) addresses, in order and without fragments."""
    pages = dict.fromkeys(target.partition("#")[0] for target in targets)
    return tuple(dict.fromkeys(address for page in pages if page and (address := _absolute(page, base))))


def _absolute(target: str, base: str | None) -> str | None:
    try:
        address = urljoin(base or "", one_line(target).replace(" ", "%20"))
        parts = urlsplit(address)
    except ValueError:
        return None
    return address if parts.scheme in ("http", "https") and parts.hostname else None
