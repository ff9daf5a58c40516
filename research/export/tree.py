"""The one form of a document that every format is written from, and the parser that turns an answer into it."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.token import Token

from research.citations.marks import MARK
from research.export.files import web_address
from research.web.characters import printable

Inline = Literal["text", "break", "code", "strong", "emphasis", "strike", "link", "cite", "good", "bad"]
Block = Literal["title", "heading", "paragraph", "listing", "rule", "quote", "bullets", "numbers", "item"]
Grid = Literal["table", "row", "cell"]
# What a report puts around an answer. An entry is a reference or a checked claim, with a mark in its margin.
# Each line of the contents has the target of its heading.
Frame = Literal["byline", "answer", "label", "aside", "notice", "warning", "entry", "contents"]
Kind = Inline | Block | Grid | Frame

# Deeper nesting is flattened: no page has room for it, and the PDF engine limits recursion.
MAX_DEPTH = 12
_CONTAINERS: dict[str, Kind] = {
    "heading": "heading",
    "paragraph": "paragraph",
    "blockquote": "quote",
    "bullet_list": "bullets",
    "ordered_list": "numbers",
    "list_item": "item",
    "table": "table",
    "tr": "row",
    "th": "cell",
    "td": "cell",
    "strong": "strong",
    "em": "emphasis",
    "s": "strike",
    "link": "link",
}
_NESTING = ("quote", "bullets", "numbers", "strong", "emphasis", "strike")
_parser = MarkdownIt("js-default", {"maxNesting": 400}).disable(["image", "reference", "lheading"])


@dataclass
class Node:
    kind: Kind
    children: list["Node"] = field(default_factory=list)
    text: str = ""  # of text, code and a listing; the mark of a citation or an entry
    target: str = ""  # a link's address, or the name of an entry or a heading that is linked to
    number: int = 0  # a heading's level, a list's first number, or an answer's place in its conversation
    style: str = ""  # a cell's alignment, a listing's language, or an entry's tone

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def plain(self, marks: bool = True) -> str:
        return "".join(node.text for node in self.walk() if marks or node.kind != "cite")

    def right_to_left(self) -> bool:
        """By its first letter, as browsers decide."""
        directions = (unicodedata.bidirectional(char) for node in self.walk() for char in node.text)
        return next((direction != "L" for direction in directions if direction in ("L", "R", "AL")), False)


def words(text: str) -> list[Node]:
    """Outside text, in which nothing is markup."""
    parts = re.split(r"(\n)", printable(text))
    return [Node("break" if part == "\n" else "text", text=part) for part in parts if part]


def parse(markdown: str, cites: Mapping[str, Node] = {}) -> list[Node]:
    """`cites` holds the citation that each mark stands for. Other marks stay text."""
    root = Node("answer")
    _build(_parser.parse(printable(markdown)), [root], cites)
    return root.children


def column_shares(table: Node) -> list[float]:
    """How to divide a table's width: by the length of its text, but with room for each column's longest word."""
    needs = []
    for cells in zip(*(row.children for row in table.children), strict=True):
        texts = [cell.plain() for cell in cells]
        word = max((len(word) for text in texts for word in text.split()), default=1)
        needs.append(3 + max(min(word, 18), min(max(map(len, texts)), 120) ** 0.75))
    return [need / sum(needs) for need in needs]


def east_asian_language(text: str) -> str:
    """Chinese, Japanese and Korean draw the same characters differently. Kana or Hangul tells them apart."""
    if re.search("[\u3040-\u30ff]", text):
        return "ja"
    return "ko" if re.search("[\uac00-\ud7af]", text) else "zh" if re.search("[\u3400-\u9fff]", text) else ""


def _build(tokens: Sequence[Token], path: list[Node], cites: Mapping[str, Node]) -> None:
    for token in tokens:
        siblings = path[-1].children
        if token.nesting == 1:
            node = _container(token, path)
            siblings += [node] if node else []
            path.append(node or path[-1])
        elif token.nesting == -1:
            path.pop()
        elif token.type == "inline":
            _build(token.children or [], path, cites)
        elif token.type in ("fence", "code_block"):
            language = re.match(r"[\w+#-]*", token.info.strip())
            siblings.append(Node("listing", text=token.content.rstrip("\n"), style=language[0] if language else ""))
        elif token.type == "hr":
            siblings.append(Node("rule"))
        elif token.type.endswith("break"):
            siblings.append(Node("break", text="\n"))
        elif token.type == "code_inline":
            siblings.append(Node("code", text=token.content))
        else:
            # A character reference can hide a line end, which would split a table's row.
            for part in re.split(f"({MARK})", printable(token.content).replace("\n", " ")):
                siblings += [cites[part]] if part in cites and path[-1].kind != "link" else words(part)


def _container(token: Token, path: Sequence[Node]) -> Node | None:
    """None where the children belong to the node above."""
    kind = _CONTAINERS.get(token.type.removesuffix("_open"))
    if kind is None or (kind in _NESTING and len(path) > MAX_DEPTH):
        return None
    if kind == "item" and path[-1].kind not in ("bullets", "numbers"):
        return None
    if kind == "link":
        address = web_address(str(token.attrs["href"]))
        return Node("link", target=address) if address else None
    number = int(token.tag[1]) if kind == "heading" else int(token.attrs.get("start", 1))
    return Node(kind, number=number, style=str(token.attrs.get("style", "")).removeprefix("text-align:"))
