"""Finds the prose in a Markdown text, by position, so that edits leave code alone."""

import re
from collections import defaultdict, deque
from collections.abc import Callable
from itertools import accumulate
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt

CODE = "\ue000"  # a private-use character, which no pattern takes for a letter, a space or punctuation
_BACKTICKS = re.compile(r"\\[\\`]|`+")
_OPENER = re.compile(r"(?>(?:[ \t>]|[-*+][ \t]|\d{1,9}[.)][ \t])*)")
_KINDS: dict[str, "Kind"] = {"fence": "code", "code_block": "code", "heading_open": "heading", "tr_open": "row"}

Kind = Literal["paragraph", "item", "heading", "header", "row", "code"]


class Block(NamedTuple):
    kind: Kind
    start: int  # after any bullet
    end: int


def blocks(text: str) -> list[Block]:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["inline", "reference"])
    offsets = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    found, previous = [], ""
    for token in parser.parse(text.replace("\r", " ")):
        kind = _KINDS.get(token.type)
        if token.type == "paragraph_open":
            kind = "item" if previous == "list_item_open" else "paragraph"
        elif previous == "thead_open":
            kind = "header"
        if kind and token.map:
            start, end = offsets[token.map[0]], min(offsets[token.map[1]] - 1, len(text))
            if kind != "code" and (opener := _OPENER.match(text, start, end)):
                start = opener.end()
            found.append(Block(kind, start, end))
        previous = token.type
    return found


def masked(text: str) -> str:
    """The text with each character of code replaced, so that positions stay the same."""
    characters = list(text)
    for block in blocks(text):
        for start, end in [block[1:]] if block.kind == "code" else _code_spans(text, block):
            characters[start:end] = CODE * (end - start)
    return "".join(characters)


def _code_spans(text: str, block: Block) -> list[tuple[int, int]]:
    runs = [run for run in _BACKTICKS.finditer(text, block.start, block.end) if run[0][0] == "`"]
    waiting: dict[str, deque[int]] = defaultdict(deque)
    for run in runs:
        waiting[run[0]].append(run.end())
    spans = [(0, 0)]
    for run in runs:
        alike = waiting[run[0]]
        alike.popleft()
        if alike and run.start() >= spans[-1][1]:
            spans.append((run.start(), alike[0]))
    return spans[1:]


def rewrite(pattern: re.Pattern[str], change: Callable[[re.Match[str]], str], text: str) -> str:
    """Like `pattern.sub`, outside code. What is removed takes the space before it along."""
    if not pattern.search(text):
        return text
    pieces: list[str] = []
    position = 0
    for match in pattern.finditer(masked(text)):
        before, new = text[position : match.start()], change(match)
        if CODE in new:  # code that the change kept, such as a link's label
            code = iter([old for old, seen in zip(text[slice(*match.span())], match[0], strict=True) if seen == CODE])
            new = "".join(next(code, "") if character == CODE else character for character in new)
        position = match.end()
        if not new and not text[position : position + 1].isalnum() and not text.startswith("[", position):
            trimmed = before.rstrip(" \t")
            if trimmed.endswith("\n") or not (trimmed or pieces):
                position += text.startswith(" ", position)
            else:
                before = trimmed
        pieces += [before, new]
    return "".join([*pieces, text[position:]])
