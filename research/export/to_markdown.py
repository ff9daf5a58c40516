"""A report as Markdown. It is written afresh from the tree, so no outside HTML or image can pass through."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

from research.export.tree import Node
from research.web.markdown import fence_for

# An underscore within a word is harmless. Dollars would start a formula on GitHub and in notebooks.
_SPECIAL = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])")
# What would begin a heading, list, quote or link definition at the start of a line.
_OPENER = re.compile(r"^(\d+(?=[.)](?:\s|$))|\[[\d.]+\](?=:)|(?=[#>+=-]|:-))", re.MULTILINE)
_WRAPS = {"strong": "**", "good": "**", "bad": "**", "emphasis": "*", "strike": "~~"}
_RULES = {"left": ":---", "center": ":---:", "right": "---:"}


def write(nodes: Sequence[Node]) -> str:
    anchors = _anchors(nodes)
    return "\n\n".join(_contents(node, anchors) if node.kind == "contents" else _block(node) for node in nodes) + "\n"


def _anchors(nodes: Sequence[Node]) -> dict[str, str]:
    """The names that GitHub and most viewers give the headings, by their targets."""
    anchors, seen = {}, Counter[str]()
    for node in (node for top in nodes for node in top.walk() if node.kind in ("title", "heading", "label")):
        name = re.sub(r"[^\w -]", "", node.plain().lower()).replace(" ", "-")
        anchors[node.target] = f"{name}-{seen[name]}" if seen[name] else name
        seen[name] += 1
    return anchors


def _contents(node: Node, anchors: Mapping[str, str]) -> str:
    links = (f"[{_inline(line.children)}](#{anchors[line.target]})" for line in node.children)
    return "**Contents**\n\n" + "\n".join(f"{place}. {link}" for place, link in enumerate(links, 1))


def _blocks(nodes: Sequence[Node]) -> str:
    return "\n\n".join(map(_block, nodes))


def _block(node: Node) -> str:
    match node.kind:
        case "title" | "heading" | "label":
            return "#" * (node.number or 1) + " " + re.sub(r"#$", r"\\#", _inline(node.children))
        case "answer":
            return _blocks(node.children)
        case "listing":
            fence = fence_for(node.text)
            return f"{fence}{node.style}\n{node.text}\n{fence}"
        case "rule":
            return "***"
        case "quote":
            return _indented(_blocks(node.children), "> ", "> ")
        case "notice" | "warning":
            return f"> **{'Note' if node.kind == 'notice' else 'Warning'}:** {_inline(node.children)}"
        case "bullets" | "numbers":
            marks = (f"{node.number + n}. " if node.kind == "numbers" else "- " for n in range(len(node.children)))
            return "\n".join(_item(mark, item) for mark, item in zip(marks, node.children, strict=True))
        case "entry":
            lines = [_block(child) for child in node.children if child.kind != "quote"]
            quotes = [_block(child) for child in node.children if child.kind == "quote"]
            return _indented("\n".join([f"{node.text} " + "  \n".join(lines), *quotes]), "- ", "  ")
        case "table":
            rows = [[_inline(cell.children, in_table=True) for cell in row.children] for row in node.children]
            rows.insert(1, [_RULES.get(cell.style, "---") for cell in node.children[0].children])
            return "\n".join(f"| {' | '.join(row)} |" for row in rows)
    lines = [line.strip() for line in _inline(node.children).split("\n")]
    return _OPENER.sub(r"\1\\", "  \n".join(filter(None, lines)))


def _item(mark: str, item: Node) -> str:
    tight = [child.kind for child in item.children] == ["paragraph", "bullets"]
    return _indented(("\n" if tight else "\n\n").join(map(_block, item.children)), mark, " " * len(mark))


def _indented(text: str, first: str, rest: str) -> str:
    head, *lines = text.split("\n")
    return "\n".join([first + head, *(rest + line if line else rest.rstrip() for line in lines)])


def _inline(nodes: Sequence[Node], in_table: bool = False) -> str:
    pieces = [""]
    for kind, group in groupby(nodes, lambda node: node.kind):
        alike = list(group)
        # Neighbours are joined first: two code spans side by side would run their fences together.
        if kind in ("text", "code"):
            alike = [Node(kind, text="".join(node.text for node in alike))]
        for node in alike:
            piece = _span(node, in_table)
            if piece.startswith("[") and pieces[-1].endswith("!"):
                pieces[-1] = pieces[-1][:-1] + "\\!"
            pieces.append("\\" + piece if piece.startswith("(") and pieces[-1].endswith("]") else piece)
    return "".join(pieces)


def _span(node: Node, in_table: bool) -> str:
    match node.kind:
        case "text":
            return re.sub(r"&(?=#?\w+;)", "&amp;", _SPECIAL.sub(r"\\\g<0>", node.text)).replace("<", "&lt;")
        case "code":
            fence, padding = fence_for(node.text, least=1), " " * ("`" in node.text)
            return fence + padding + (node.text.replace("|", "\\|") if in_table else node.text) + padding + fence
        case "link":
            address = re.sub(r"[()]|&(?=#?\w+;)", r"\\\g<0>", node.target)
            return f"[{_inline(node.children, in_table)}]({address})"
        case "cite" | "break":
            return node.text
    return _WRAPS[node.kind] + _inline(node.children, in_table) + _WRAPS[node.kind]
