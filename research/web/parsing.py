"""Parses HTML whole. Left alone, libxml2 stops in silence at 256 levels of nesting or at a value of 10 MB."""

from collections.abc import Callable
from functools import cache
from html import escape
from types import ModuleType

from lxml.etree import HTMLParser
from lxml.html import HtmlElement

from research.models.loading import importing
from research.web.characters import clean, decode

MAX_DEPTH = 120
_LARGE = 2_500_000  # characters that may take 10 MB as UTF-8
_TOO_DEEP = f"boolean({'/*' * 200})"
_INLINE = {"a", "b", "code", "em", "font", "i", "small", "span", "strong", "u"}


@cache
def trafilatura() -> ModuleType:
    with importing:  # a start needn't wait for it
        import trafilatura as module
    return module


def parse_html(html: bytes | str) -> HtmlElement | None:
    load_html: Callable[[str], HtmlElement | None] = trafilatura().load_html
    text = clean(html if isinstance(html, str) else decode(html))
    # trafilatura refuses a fragment, and anything else that doesn't announce itself at once.
    if "<html" not in text[:50].lower():
        text = f"<!DOCTYPE html><html>{text}"
    if len(text) < _LARGE and ((tree := load_html(text)) is None or not tree.xpath(_TOO_DEEP)):
        return tree
    parser = HTMLParser(target=(simpler := _Simplifier()), huge_tree=True, encoding="utf-8")
    parser.feed(text.encode())
    parser.close()
    return load_html("".join(simpler.parts))


class _Simplifier:
    """Writes the page again without its embedded files, and without the tags that old pages open and never close."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self._open: list[tuple[str, bool]] = []  # each tag, and whether its text is wanted

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append((tag, tag not in ("script", "style") or attributes.get("type") == "application/ld+json"))
        if len(self._open) <= MAX_DEPTH or tag == "script":
            kept = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items() if len(value) < 10_000)
            self.parts.append(f"<{tag}{kept}>")
        elif tag not in _INLINE:
            self.parts.append("<br>")

    def end(self, tag: str) -> None:
        if (len(self._open) <= MAX_DEPTH or tag == "script") and tag != "br":
            self.parts.append(f"</{tag}>")
        del self._open[-1:]

    def data(self, text: str) -> None:
        tag, wanted = self._open[-1] if self._open else ("", True)
        if wanted:
            self.parts.append(text if tag == "script" else escape(text))

    def close(self) -> None:
        """lxml requires it of a target."""
