"""Reads each export back with a parser that had no part in writing it."""

import io
from typing import Any

import docx
import lxml.html
import pypdfium2
from markdown_it import MarkdownIt

from research.export.formats import Format, export
from research.results import Result

DOCUMENTS: list[Format] = ["md", "html", "docx", "pdf"]


def rendered(markdown: bytes) -> Any:
    """As a viewer that trusts raw HTML and every link would show it."""
    parser = MarkdownIt("commonmark", {"html": True}).enable(["table", "strikethrough"])
    parser.validateLink = lambda url: True
    return lxml.html.fragment_fromstring(parser.render(markdown.decode()), create_parent="div")


def page(html: bytes) -> Any:
    return lxml.html.document_fromstring(html.decode())


def word(data: bytes) -> Any:
    return docx.Document(io.BytesIO(data))


def text_of(results: list[Result], format: Format, **options: Any) -> str:
    """Without white space, which each format lays out in its own way."""
    data = export(results, format, **options).data
    if format == "pdf":
        with pypdfium2.PdfDocument(data) as pdf:
            return squeezed("".join(sheet.get_textpage().get_text_bounded() for sheet in pdf))
    if format == "docx":
        return squeezed("".join(word(data).element.xpath("//w:t/text()")))
    if format == "md":
        return squeezed(rendered(data).text_content())
    body = page(data).body
    for hidden in body.find_class("ra-card") + body.find_class("ra-check"):
        hidden.drop_tree()
    return squeezed(body.text_content())


def squeezed(text: str) -> str:
    return "".join(text.split())
