"""What a tool call's panel holds."""

from html import escape
from typing import Any

from research.events import ToolCall, ToolResult
from research.export.markup import link, passage_html
from research.results import Passage
from research.ui.exhibits import exhibits_html
from research.ui.safe_text import block, locate

SHOWN_PASSAGES = 60  # a summary reads whole files
ICONS = {
    "search_web": "travel_explore",
    "read_page": "article",
    "search_knowledge": "library_books",
    "store_research": "bookmark_add",
    "update_research": "edit_note",
    "forget_research": "delete",
    "calculate": "calculate",
    "search_wikipedia": "menu_book",
    "search_arxiv": "science",
    "solve_math": "function",
    "run_python": "code",
    "query_table": "table",
    "read_file": "description",
    "read_attachments": "attach_file",
    "summarize": "summarize",
    "draw_chart": "bar_chart",
    "write_file": "save",
    "get_weather": "partly_cloudy_day",
    "translate": "translate",
    "read_inbox": "inbox",
    "send_email": "mail",
}


def scored_html(passage: Passage) -> str:
    score = (
        f'<span class="ra-about">relevance {passage.score:.2f}</span>'
        if passage.kind != "computed" and passage.score
        else ""
    )
    return passage_html(passage, locate) + score


def _argument_html(name: str, value: Any) -> str:
    text = escape(", ".join(map(str, value)) if isinstance(value, list) else str(value))
    return f"<pre>{text}</pre>" if name in ("code", "sql") else text


def panel_html(call: ToolCall, result: ToolResult | None) -> str:
    rows = {"Why": escape(call.reason), "Tool": f"<code>{escape(call.tool)}</code>"}
    rows |= {escape(name.capitalize()): _argument_html(name, value) for name, value in call.arguments.items()}
    items = []
    if result is None:
        rows["Result"] = "None yet"
    else:
        pages = (f'{link(p.title, p.url)} <span class="ra-about">{escape(p.outcome)}</span>' for p in result.pages)
        rows |= {"Time": f"{result.seconds:.2f} s", "Result": escape(result.message), "Pages": "<br>".join(pages)}
        rows["Links"] = "<br>".join(link(address, address) for address in result.links)
        # A table or a program's output says the same as its passages, and better.
        passages = [item.passage for item in result.evidence if item.passage.source_id or not result.exhibits]
        items = [exhibits_html(result.exhibits)]
        items += [f'<div class="ra-item">{scored_html(passage)}</div>' for passage in passages[:SHOWN_PASSAGES]]
        if (more := len(passages) - SHOWN_PASSAGES) > 0:
            items.append(f'<div class="ra-item ra-about">And {more} more, which the source\'s own page shows.</div>')
    facts = "".join(f"<dt>{name}</dt><dd>{value}</dd>" for name, value in rows.items() if value)
    return block("ra-step", f"<dl>{facts}</dl>{''.join(items)}")
