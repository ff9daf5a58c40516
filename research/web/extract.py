"""Turns a web page into a Document: its main text as light Markdown, with its title, date and links."""

from lxml.html import HtmlElement

from research.documents import Document, Section
from research.errors import BadInputError
from research.web.characters import clean
from research.web.page_facts import page_links, page_title, stated_date
from research.web.parsing import parse_html, trafilatura
from research.web.prepare import prepare
from research.web.render import render
from research.web.threads import thread_posts


def extract_page(html: bytes | str, url: str | None) -> Document:
    """The title is empty only for a page with no title, no heading and no address."""
    tree = parse_html(html)
    if tree is not None:
        title, published_at, links = page_title(tree), stated_date(tree), page_links(tree, url)
        if text := _main_text(tree, url):
            return Document(title or url or "", (Section(text),), published_at, links=links)
    raise BadInputError(
        f"{url or 'The page'} has no text to read. It may need JavaScript: print it to PDF in a browser and add that."
    )


def _main_text(tree: HtmlElement, url: str | None) -> str:
    prepare(tree)
    posts = thread_posts(tree, url)
    # A stray line of furniture only loses in the ranking, while a dropped paragraph can never be cited.
    found = trafilatura().bare_extraction(
        tree if posts is None else posts, include_comments=False, include_formatting=True, favor_recall=True
    )
    return "" if found is None or isinstance(found, dict) else clean(render(found.body))
