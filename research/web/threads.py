"""Finds the posts of a forum thread. To an article extractor, replies look like comments to be thrown away."""

import re
from collections import defaultdict
from copy import deepcopy
from heapq import nlargest
from itertools import dropwhile, takewhile

from lxml.html import Element, HtmlElement

_THREAD_TYPE = re.compile(r"DiscussionForumPosting|QAPage")
_THREAD_ADDRESS = re.compile(
    r"//(?:forums?|community|discuss\w{0,4}|boards?)\.|/(?:forums?|threads?|topic|discussions?)/"
    r"|/(?:t|questions)/(?:[^/]{1,200}/)?\d|viewtopic|showthread|/comments/|/item\?id=",
    re.I,
)
# The names that forum software gives to the text of a post, as opposed to its author, buttons and signature.
_POST_TEXT = re.compile(
    r"(?:post|message|comment|comm|reply|answer|user(?:text)?)[-_]{0,2}(?:body|content|text|message)", re.I
)
_SIGNATURE = "contains(@class, 'signature') or contains(@class, 'Signature')"


def thread_posts(tree: HtmlElement, url: str | None) -> HtmlElement | None:
    """Return a page of nothing but the heading and the posts, or None if this is not a thread."""
    types = tree.xpath("//@itemtype | //script[@type='application/ld+json']/text()")
    if not (_THREAD_ADDRESS.search(url or "") or any(map(_THREAD_TYPE.search, types))):
        return None
    by_name: dict[str, list[HtmlElement]] = defaultdict(list)
    for element in tree.iter("div", "article", "section", "td", "blockquote", "span"):
        for name in _post_names(element):
            by_name[name].append(element)
    groups = [_outermost(elements) for elements in nlargest(12, by_name.values(), key=len)]
    sized = [(sum(map(_prose_length, posts)), posts) for posts in groups if len(posts) > 1]
    if not sized:
        return None
    # Wrappers nest, and the tightest one that still holds most of the prose has the least furniture.
    most = max(size for size, _ in sized)
    size, posts = min((group for group in sized if group[0] >= 0.6 * most), key=lambda group: group[0])
    if size < 0.15 * _prose_length(tree):  # teasers or comments beside something else
        return None
    return _page_of(_opening(tree, posts[0]) + posts)


def _opening(tree: HtmlElement, first_post: HtmlElement) -> list[HtmlElement]:
    """The heading and the text under it, since a question is often marked up unlike its replies."""
    before = takewhile(lambda element: element is not first_post, tree.iter())
    wrappers = set(first_post.iterancestors())
    found = [element for element in dropwhile(lambda element: element.tag != "h1", before) if element not in wrappers]
    return _outermost(found[:1] + [element for element in found if _is_content(element)])


def _is_content(element: HtmlElement) -> bool:
    if element.tag in ("p", "ul", "ol", "table") or _post_names(element):
        return _prose_length(element) >= 40
    return element.tag == "pre" or len((element.text or "").strip()) >= 100


def _post_names(element: HtmlElement) -> set[str]:
    names = {
        name for name in f"{element.get('class', '')} {element.get('data-role', '')}".split() if _POST_TEXT.search(name)
    }
    return names | {"text"} if element.get("itemprop") == "text" else names


def _outermost(elements: list[HtmlElement]) -> list[HtmlElement]:
    members = set(elements)
    return [element for element in elements if members.isdisjoint(element.iterancestors())]


def _prose_length(element: HtmlElement) -> int:
    texts = element.xpath(".//text()[not(ancestor::a or parent::script or parent::style or parent::option)]")
    return sum(len(text.strip()) for text in texts)


def _page_of(posts: list[HtmlElement]) -> HtmlElement:
    page, body, article = Element("html"), Element("body"), Element("article")
    page.append(body)
    body.append(article)
    for post in map(deepcopy, posts):
        for signature in post.xpath(f".//*[{_SIGNATURE}]"):
            signature.drop_tree()
        for element in post.iter():
            element.attrib.clear()  # or trafilatura would know them for comments again
        post.tag, post.tail = "h1" if post.tag == "h1" else "div", None
        article.append(post)
    return page
