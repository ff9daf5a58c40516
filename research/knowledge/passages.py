"""Cuts a document into passages that follow its structure and fit the embedding model's window."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from research.documents import Document

MAX_PIECES = 190  # leaves room for the title in a window of 256 tokens
ENOUGH_PIECES = 60  # a paragraph this long stands alone
MAX_HEADING_CHARS = 120
# About one token each for a WordPiece tokenizer, whatever the script.
PIECE = re.compile(r"[A-Za-z]{1,7}|\d{1,2}|\S")
HEADING = re.compile(r"#{1,6} +(\S.*)")
TABLE_HEAD = re.compile(r"\|.*\n\|[ :|-]*-[ :|-]*\n")
FENCE = re.compile(r" {0,3}(```|~~~)")
# Where to cut, best first: after a line, a sentence, a word, or anywhere.
CUTS = [re.compile(cut) for cut in (r"(?<=\n)", r"(?<=[^A-Z\s][.!?] )(?=[^a-z])|(?<=[。！？])", r"(?<= )", r"(?<=.)")]


@dataclass(frozen=True)
class Chunk:
    text: str
    heading: str
    location: str | None


def size(text: str) -> int:
    return len(PIECE.findall(text))


def with_title(title: str, heading: str, text: str) -> str:
    """A passage as the retrieval models read it."""
    return f"{label(title[:MAX_HEADING_CHARS], heading)}: {text}"


def label(title: str, heading: str) -> str:
    return title if heading in title else f"{title}, {heading}"


def split(document: Document) -> list[Chunk]:
    chunks: list[Chunk] = []
    heading = ""
    for section in document.sections:
        run: list[str] = []  # the blocks under the current heading
        for block in [*_blocks(section.text), None]:
            title = HEADING.fullmatch(block) if block and len(block) <= MAX_HEADING_CHARS else None
            # A heading that has no text of its own stays, as text, with what follows.
            if block is None or (title and any(not HEADING.fullmatch(earlier) for earlier in run)):
                location = section.location or (None if heading in document.title else heading)
                chunks += [Chunk(text, heading, location) for text in _pack(run)]
                run = []
            if title:
                heading = title.group(1).strip()
            if block:
                run.append(block)
    return chunks


def _blocks(text: str) -> Iterator[str]:
    """Paragraphs, lists, tables, headings and code. A blank line inside code doesn't end it."""
    lines: list[str] = []
    in_code = False
    for line in text.split("\n"):
        in_code ^= bool(FENCE.match(line))
        is_heading = not in_code and HEADING.fullmatch(line)
        if is_heading or not (in_code or line.strip()):
            yield from filter(None, ["\n".join(lines).rstrip(), line.strip()])
            lines = []
        else:
            lines.append(line)
    if rest := "\n".join(lines).rstrip():
        yield rest


def _pack(blocks: list[str]) -> list[str]:
    """Join short blocks and cut long ones."""
    if len(blocks) > 1 and HEADING.fullmatch(blocks[0]) and not HEADING.fullmatch(blocks[1]):
        blocks = blocks[1:]  # the passage carries it as its heading
    packed: list[str] = []
    last_size = 0
    for part in (part for block in blocks for part in _cut_block(block)):
        part_size = size(part)
        belongs = packed and (min(last_size, 2 * part_size) < ENOUGH_PIECES or packed[-1].endswith(":"))
        if belongs and last_size + part_size <= MAX_PIECES:
            packed[-1] += f"\n\n{part}"
            last_size += part_size
        else:
            packed.append(part)
            last_size = part_size
    return packed


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in re.split(r"(?<!\\)\|", row.strip().removeprefix("|").removesuffix("|"))]


def _cut_block(block: str) -> list[str]:
    head = TABLE_HEAD.match(block)
    if head:  # a row means little without its column names
        names, rows = _cells(head.group().partition("\n")[0]), block[head.end() :]
        if (room := MAX_PIECES - size(head.group())) > MAX_PIECES // 2:
            return [head.group() + part.strip() for part in _cut(rows, room)]
        # Too wide to repeat its header, so each value goes beside its name.
        named = (zip(names, _cells(row), strict=False) for row in rows.split("\n") if row)
        block = "\n".join("; ".join(f"{name}: {cell}" for name, cell in row if cell) for row in named) or block
    return [part.strip("\n").rstrip() for part in _cut(block, MAX_PIECES) if part.strip()]


def _cut(text: str, limit: int, level: int = 0) -> list[str]:
    """Cut into parts of about equal size."""
    if len(text) <= limit or (total := size(text)) <= limit:
        return [text]
    target = total / math.ceil(total / limit)
    parts, filled = [""], 0
    for unit in (piece for whole in CUTS[level].split(text) for piece in _cut(whole, limit, level + 1)):
        unit_size = size(unit)
        if filled and (filled >= target or filled + unit_size > limit):
            parts.append("")
            filled = 0
        parts[-1] += unit
        filled += unit_size
    return parts
