"""What a page states about itself: its title, its publication date and its links."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta

from dateutil.parser import parse as parse_date
from lxml.html import HtmlElement

from research.web.characters import one_line
from research.web.links import web_addresses

MAX_TITLE = 300
_DATE_NAMES = (
    "article:published_time",
    "og:article:published_time",
    "og:published_time",
    "datepublished",
    "citation_publication_date",
    "citation_date",
    "dc.date.issued",
    "dcterms.issued",
    "parsely-pub-date",
    "article.published",
    "publish_date",
    "publishdate",
    "pubdate",
)
_SEPARATOR = re.compile(r" [|·•–—-] ")
_JSON_DATE = re.compile(r'"datePublished"\s*+:\s*+"([^"]{8,40})"')


def page_title(tree: HtmlElement) -> str:
    meta = _meta(tree)
    headings = [one_line(heading.text_content()).rstrip("¶#").strip() for heading in tree.xpath("(//h1)[position()<4]")]
    tab = one_line(tree.xpath("string((//title[not(ancestor::svg)])[1])"))
    # A tab usually reads "Heading | Site", and some sites give their own name as every page's og:title.
    agreed = [heading for heading in headings if tab.startswith(heading) and _SEPARATOR.match(tab, len(heading))]
    shared = meta.get("og:title", "")
    candidates = [meta.get("citation_title"), *agreed, "" if tab.endswith(shared) else shared, tab, *headings]
    site = meta.get("og:site_name")
    return next((title for title in candidates if title and title != site), tab)[:MAX_TITLE]


def page_links(tree: HtmlElement, url: str | None) -> tuple[str, ...]:
    base = next(iter(web_addresses(tree.xpath("//base/@href")[:1], url)), url)
    return web_addresses(tree.xpath("//a/@href"), base)


def stated_date(tree: HtmlElement) -> date | None:
    """Only markup that says "published" counts: other dates on a page belong to comments, teasers or the footer."""
    return next(filter(None, map(whole_date, _date_statements(tree))), None)


def whole_date(text: str) -> date | None:
    """Return None for a date that lacks a part, can be read two ways (01/02/2024), or is a placeholder."""
    text = text.strip()[:60]
    try:
        day_first = not text[:4].isdigit()
        first = parse_date(text, default=datetime(1, 1, 1, tzinfo=UTC), ignoretz=True).date()
        second = parse_date(text, default=datetime(4, 3, 2, tzinfo=UTC), ignoretz=True, dayfirst=day_first).date()
    except (ValueError, ArithmeticError):
        return None
    tomorrow = datetime.now(UTC).date() + timedelta(days=1)
    return first if first == second and date(1600, 1, 1) < first <= tomorrow and first != date(1970, 1, 1) else None


def _date_statements(tree: HtmlElement) -> Iterator[str]:
    meta = _meta(tree)
    yield from (meta[name] for name in _DATE_NAMES if name in meta)
    for script in tree.xpath("//script[@type='application/ld+json']/text()"):
        yield from _JSON_DATE.findall(script)[:1]
    marked = "(//*[@itemprop='datePublished'] | //time[@pubdate or contains(@class, 'published')])[1]"
    for element in tree.xpath(marked):
        yield element.get("datetime") or element.get("content") or element.text_content()


def _meta(tree: HtmlElement) -> dict[str, str]:
    tags = reversed(tree.xpath("//meta[@content]"))  # so that the first of a name wins
    return {(tag.get("property") or tag.get("name") or "").lower(): one_line(tag.get("content")) for tag in tags}
