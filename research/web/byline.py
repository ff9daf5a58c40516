"""An article's authors and date, for references. Slower than extraction, so it runs behind the answer."""

import re
import sys
import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache
from types import ModuleType

from lxml.html import HtmlElement

from research.models.loading import importing
from research.web.characters import one_line
from research.web.page_facts import stated_date, whole_date
from research.web.parsing import parse_html
from research.web.threads import thread_posts

MAX_AUTHORS = 10
NLTK = "nltk.tokenize"
# newspaper4k trusts the shape of a page's JSON-LD and dates.
_ODD_METADATA = (TypeError, AttributeError, ValueError, LookupError, ArithmeticError, RecursionError)
_NOT_A_NAME = re.compile(r"[/@<>{}]|^www\.|\.[a-z]{2,}$|^[a-z]++(?>(?:-[a-z]++)+)$|^[\W\d]*+$")


@dataclass(frozen=True)
class Byline:
    authors: tuple[str, ...] = ()
    published_at: date | None = None


def read_byline(html: bytes | str, url: str) -> Byline:
    tree = parse_html(html)
    if tree is None:
        return Byline()
    published_at = stated_date(tree)
    if thread_posts(tree, url) is not None:  # those who reply are not its authors
        return Byline((), published_at)
    # Article.parse() would also fetch images and load language data; these two extractors only read the tree.
    newspaper = _newspaper()
    extractor = newspaper.extractors.ContentExtractor(newspaper.Config())
    names: list[str] = tree.xpath("//meta[@name='citation_author']/@content")
    with suppress(*_ODD_METADATA):
        names = names or extractor.get_authors(tree)
    with suppress(*_ODD_METADATA):
        if not published_at and (found := extractor.get_publishing_date(url, tree)):
            published_at = _confirmed(found.date(), tree, url)
    return Byline(_people(names), published_at)


@cache
def _newspaper() -> ModuleType:
    """It is kept from nltk, which it can do without, and which brings SciPy, scikit-learn and pandas: 160 MB."""
    with importing:
        warnings.filterwarnings("ignore", "nltk is not installed")
        sys.modules.setdefault(NLTK, None)  # type: ignore[arg-type]  # None makes an import fail
        try:
            import newspaper.extractors
        finally:
            if sys.modules[NLTK] is None:
                del sys.modules[NLTK]
    return newspaper


def _people(names: list[str]) -> tuple[str, ...]:
    """newspaper4k also offers profile addresses, and the same person with and without a job title."""
    people: list[str] = []
    for name in map(one_line, names[:100]):
        repeated = any(_within(name, other) or _within(other, name) for other in people)
        if len(name) <= 80 and not _NOT_A_NAME.search(name) and not repeated:
            people.append(name)
    return tuple(people[:MAX_AUTHORS])


def _within(name: str, other: str) -> bool:
    return set(re.findall(r"\w+", name.lower())) <= set(re.findall(r"\w+", other.lower()))


def _confirmed(day: date, tree: HtmlElement, url: str) -> date | None:
    """newspaper4k fills a missing day from the calendar, and takes any teaser's date for the page's."""
    iso = day.isoformat()
    only_time = {stamp[:10] for stamp in tree.xpath("//article//time/@datetime")} == {iso}
    in_address = iso in url.replace("/", "-")
    return whole_date(iso) if in_address or (only_time and tree.xpath("//article//h1")) else None
