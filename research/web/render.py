"""Writes trafilatura's tree as light Markdown. Its own writer escapes prose and keeps emphasis, which spoils quotes."""

import re
from collections.abc import Iterator

from lxml.etree import _Element as Element

from research.web.markdown import fence_for

_BLOCKS = {"body", "div", "p", "head", "list", "item", "table", "row", "cell", "quote"}


def render(body: Element) -> str:
    return "\n\n".join(_blocks(body))


def _blocks(element: Element) -> Iterator[str]:
    if _is_code(element):
        block = _fenced(element)
    elif element.tag == "head":
        level = element.get("rend", "")[1:]
        block = (words := _words(element)) and f"{'#' * (int(level) if level in tuple('123456') else 2)} {words}"
    elif element.tag == "list":
        block = _list(element)
    elif element.tag == "table":
        block = _table(element)
    else:
        yield from filter(None, _mixed(element))
        return
    if block:
        yield block


def _mixed(element: Element) -> Iterator[str]:
    """Running text becomes paragraphs, between the blocks that interrupt it."""
    run = [element.text or ""]
    for child in element:
        if child.tag in _BLOCKS or _is_code(child):
            yield _paragraph(run)
            yield from _blocks(child)
            run = []
        else:
            run.append(_inline(child))
        run.append(child.tail or "")
    yield _paragraph(run)


def _paragraph(run: list[str]) -> str:
    lines = (" ".join(line.split()) for line in "".join(run).split("\0"))
    return re.sub("\n{3,}", "\n\n", "\n".join(lines)).strip()


def _inline(element: Element) -> str:
    """The element's text, with NUL, which XML can't hold, for each line break."""
    text = (element.text or "") + "".join(_inline(child) + (child.tail or "") for child in element)
    return f"\0{text}" if element.tag == "lb" else f"\0{text}\0" if element.tag in _BLOCKS else text


def _words(element: Element) -> str:
    return " ".join(_inline(element).replace("\0", " ").split())


def _is_code(element: Element) -> bool:
    if element.tag == "quote":
        return element.get("rend") == "pre"
    if element.tag != "code":
        return False
    text = _inline(element).strip()
    return "\n" in text or "\0" in text


def _fenced(element: Element) -> str:
    code = _inline(element).replace("\0", "\n").rstrip().lstrip("\n")
    fence = fence_for(code)
    return code and f"{fence}\n{code}\n{fence}"


def _list(element: Element) -> str:
    lines = [" ".join((element.text or "").split())]
    for number, item in enumerate(element, 1):
        marker = f"{number}. " if element.get("rend") == "ol" else "- "
        if text := "\n".join(_blocks(item)):
            lines.append(marker + text.replace("\n", "\n" + " " * len(marker)))
        lines.append(" ".join((item.tail or "").split()))
    return "\n".join(filter(None, lines))


def _table(element: Element) -> str:
    rows = [[_words(cell).replace("|", "\\|") for cell in row] for row in element]
    rows = [row for row in rows if any(row)]
    if len(rows) < 2 or max(sum(map(bool, row)) for row in rows) < 2:  # a table used for layout
        return "\n\n".join(filter(None, _mixed(element)))
    rows[0] += [""] * (max(map(len, rows)) - len(rows[0]))
    rows.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)
