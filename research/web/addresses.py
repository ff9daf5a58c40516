"""Reads and compares web addresses."""

import re
from urllib.parse import urlsplit

from yarl import URL

from research.errors import BadInputError

MAX_URL_CHARS = 4000
TRACKING = re.compile(
    r"utm_\w+|mc_[ce]id|_hs\w+|_gl?|_ga|(fb|g|d|ms|y|tt|tw)clid|[gw]braid|igshid|ref_src|srsltid", re.I
)
TYPED = re.compile(
    r"https?://[^\s<>\"`]+|(?<![\w@./-])(?:[a-z0-9-]{1,63}\.){1,6}[a-z]{2,24}(?![\w@])(?:/[^\s<>\"`]*)?", re.I
)


def parse(address: str) -> URL:
    """An http(s) address, with or without its scheme."""
    address = address.strip()
    try:
        url = URL(address if "://" in address else f"https://{address}")
        usable = url.scheme in ("http", "https") and url.host and url.port and " " not in url.host
    except ValueError:
        usable = False
    if not usable or len(address) > MAX_URL_CHARS:
        raise BadInputError(f"{address[:200]} is not a web address. Give one that starts with http:// or https://.")
    if url.user or url.password:
        raise BadInputError("An address with a user name or password is not read, as it would be stored. Remove them.")
    return url


def site_of(address: str | None) -> str:
    return (urlsplit(address or "").hostname or "").removeprefix("www.")


def without_tracking(address: str) -> str:
    url = parse(address).with_fragment(None)
    tracking = [name for name in url.query if TRACKING.fullmatch(name)]
    return str(url.without_query_params(*tracking) if tracking else url)


def page_key(address: str) -> str:
    """The same for every spelling of one page's address."""
    url = URL(without_tracking(address))
    site = (url.host_port_subcomponent or "").removeprefix("www.")
    return f"{site}{url.path.rstrip('/')}?{URL.build(query=sorted(url.query.items())).raw_query_string}"


def typed_in(text: str) -> list[str]:
    """The addresses and domains in a person's text, without the punctuation of the sentence around them."""
    found = []
    for match in TYPED.finditer(text):
        address = match.group()[:MAX_URL_CHARS].rstrip(".,;:!?'”’]")
        surplus = address.count(")") - address.count("(")
        closing = len(address) - len(address.rstrip(")"))
        try:
            found.append(str(parse(address[: len(address) - max(0, min(surplus, closing))].rstrip(".,;:!?"))))
        except BadInputError:
            continue
    return found
