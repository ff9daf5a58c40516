"""Rewrites the standard markup that trafilatura would drop, garble or mistake for text."""

import re
from math import prod

from lxml.html import HtmlElement

MAX_SPANNED_CELLS = 20_000
_FURNITURE_ROLES = {"navigation", "contentinfo", "search", "dialog", "alertdialog"}
_EXPONENT = re.compile(r"[-−–+]?\d{1,3}")
_NOTE_MARK = re.compile(r"\[[^\[\]]{1,30}\]|[\d,–\- ]{1,12}")
_PERMALINK = {"¶", "#", "§", "🔗", "edit", "[edit]"}


def prepare(tree: HtmlElement) -> None:
    _limit_spans(tree)
    for element in list(tree.iterdescendants()):
        tag = element.tag
        if tag == "nav" or element.get("role") in _FURNITURE_ROLES:
            if not _holds(element, "h1", "main"):  # an unclosed tag can swallow the page
                _replace(element, "")
        elif tag == "a":
            _link(element)
        elif tag == "sup":
            _superscript(element)
        elif tag == "math":
            formula = element.get("alttext") or element.findtext(".//annotation") or element.text_content()
            _replace(element, formula)
        elif (tag == "figure" and _holds(element, "table", "pre")) or (tag == "form" and _holds(element, "h1")):
            element.tag = "div"
        elif tag == "div":  # trafilatura strips the tag, which would run the words around it together
            element.text, element.tail = f" {element.text or ''}", f" {element.tail or ''}"
    _mark_plain_page(tree)


def _mark_plain_page(tree: HtmlElement) -> None:
    """A page of bare headings and paragraphs is all content. Unless told so, trafilatura flattens a short one."""
    body = tree.find("body")
    if body is not None and not _holds(body, "div", "main", "article", "section"):
        article = body.makeelement("article")
        article.text, body.text = body.text, None
        article.extend(body)
        body.append(article)


def _limit_spans(tree: HtmlElement) -> None:
    """trafilatura writes out every cell that a span covers, so a small table could take minutes."""
    room = MAX_SPANNED_CELLS
    for cell in tree.xpath("//*[@rowspan or @colspan]"):
        rows, columns = (cell.get(name, "").strip()[:6] for name in ("rowspan", "colspan"))
        covered = prod(max(int(span), 1) for span in (rows, columns) if span.isdecimal())
        if covered <= room:
            room -= covered
        else:
            cell.attrib.clear()


def _link(element: HtmlElement) -> None:
    if _holds(element, "p", "h2", "h3", "h4"):  # a card, whose text would count as a menu's
        element.tag = "div"
    elif "#" in element.get("href", "") and element.text_content().strip() in _PERMALINK:
        _replace(element, "")


def _superscript(element: HtmlElement) -> None:
    """Run together with its neighbour, 10<sup>6</sup> would read 106, and a footnote's [2] like a citation."""
    text = element.text_content().strip()
    linked = _holds(element, "a") or bool(element.xpath("parent::a"))
    if linked and _NOTE_MARK.fullmatch(text):
        _replace(element, "")
    elif _EXPONENT.fullmatch(text):
        _replace(element, f"^{text}")


def _holds(element: HtmlElement, *tags: str) -> bool:
    return next(element.iterdescendants(*tags), None) is not None


def _replace(element: HtmlElement, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = "span", text
