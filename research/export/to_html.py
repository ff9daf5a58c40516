"""A report as one HTML file that loads nothing. Answers are drawn as on the page, so citations open their passages."""

import re
from collections.abc import Sequence
from html import escape
from importlib.resources import files

from research.export.files import web_address
from research.export.markup import answer_html, link
from research.export.report import citation
from research.export.tree import Node
from research.results import Result
from research.web.characters import printable

POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
_TAGS = {"title": "h1", "quote": "blockquote", "strong": "strong", "good": "strong", "bad": "strong"}
_FACE = re.compile(r'(?<=<span class="ra-face">)\[(\d+)\]')


def write(nodes: Sequence[Node], title: str, results: Sequence[Result]) -> str:
    css = "".join((files("research.export") / name).read_text("utf-8") for name in ("answer.css", "report.css"))
    body = "\n".join(_answer(results, node) if node.kind == "answer" else _html(node) for node in nodes)
    return (
        '<!doctype html>\n<html><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>{escape(title)}</title>\n<style>\n{css}</style></head>\n"
        f'<body><main class="ra">\n{body}\n</main></body></html>\n'
    )


def _answer(results: Sequence[Result], answer: Node) -> str:
    turn = answer.number
    result = results[turn - 1]
    sources = [source.model_copy(update={"url": web_address(source.url)}) for source in result.sources]
    html = answer_html(result.model_copy(update={"sources": sources}), lambda passage: passage.url)
    # In a file, any other link would lead into the reader's own disk or programs.
    html = re.sub(r'<a href="(?!https?://)[^>]*', "<a", html)
    html = _FACE.sub(lambda face: citation(int(face[1]), turn, len(results) > 1).text, html)
    html = re.sub(r"<(p|ul|ol|table|h\d)(?=[ >])", r'<\1 dir="auto"', html)
    names = iter([f' id="{node.target}"' * bool(node.target) for node in answer.walk() if node.kind == "heading"])
    html = re.sub(r"<h\d", lambda tag: tag[0] + next(names, ""), html)
    return f'<div class="ra-answer">{printable(html)}</div>'


def _html(node: Node) -> str:
    inner = "".join(map(_html, node.children))
    name = f' id="{node.target}"' if node.target else ""
    match node.kind:
        case "contents":
            lines = (f'<li><a href="#{line.target}">{escape(line.plain())}</a></li>' for line in node.children)
            return f'<nav aria-label="Contents" dir="auto"><strong>Contents</strong><ol>{"".join(lines)}</ol></nav>'
        case "text":
            return escape(node.text)
        case "break":
            return "<br>"
        case "link":
            return link(node.plain(), node.target)
        case "cite":
            return f'<a class="cite" href="#{node.target}">{node.text}</a>'
        case "entry":
            return f'<div class="entry"{name}><b class="{node.style}">{node.text}</b><div>{inner}</div></div>'
        case "notice" | "warning":
            return f'<div class="ra-notice ra-{node.kind}" dir="auto">{inner}</div>'
    tag = f"h{node.number}" if node.kind in ("heading", "label") else _TAGS.get(node.kind, "p")
    direction = "" if tag == "blockquote" else ' dir="auto"'
    return f'<{tag} class="{node.kind}"{name}{direction}>{inner}</{tag}>'
