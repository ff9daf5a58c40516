"""Steps and answers as lines of text, for the terminal and for a batch's results."""

import textwrap
from collections.abc import Iterator
from itertools import zip_longest
from urllib.parse import quote

from rich.cells import cell_len, set_cell_size

from research import captions
from research.events import (
    ApprovalDecision,
    BranchEnded,
    Event,
    Notice,
    Planned,
    Recalled,
    Thought,
    ToolCall,
    ToolResult,
)
from research.results import Exhibit, FileExhibit, Result, TableExhibit

Line = tuple[str, str]  # its text and its style
STEP_ROWS = 8


def step_lines(event: Event, planned: int) -> Iterator[Line]:
    """`planned` counts the sub-questions so far. Branches run side by side, so each line names its own."""
    branch = getattr(event, "branch", None)
    part = "" if branch is None else f"({branch + 1}) "
    match event:
        case Thought() | Notice():
            yield part + event.text, "dim"
        case ToolCall():
            yield f"{part}→ {captions.call_summary(event)}", "cyan"
        case ToolResult():
            found = f"{captions.counted(len(event.evidence), 'passage')} in" if event.evidence else "Took"
            message = textwrap.shorten(event.message, 400, placeholder="…")
            yield f"{part}  {found} {event.seconds:.1f} s. {message}", "red" if event.failed else "dim"
            for exhibit in event.exhibits:
                lines = _exhibit(exhibit)
                shown = lines if len(lines) <= STEP_ROWS else [*lines[:STEP_ROWS], "…"]
                yield from ((f"{part}  {line}", "dim") for line in shown)
        case Recalled():
            yield f"Recalled {captions.counted(len(event.runs), 'earlier exchange')} as context.", "dim"
        case ApprovalDecision():
            yield "Approved." if event.approved else "Not approved.", "dim"
        case Planned():
            yield "More to find out:" if planned else "The plan:", "bold"
            yield from ((f"({number}) {text}", "") for number, text in enumerate(event.questions, planned + 1))
        case BranchEnded():
            yield (f"{part}Failed: {event.error}", "red") if event.error else (f"{part}Done.", "green")


def result_lines(result: Result) -> Iterator[Line]:
    yield result.answer, ""
    for exhibit in result.exhibits:
        yield "\n".join(["", *_exhibit(exhibit)]), ""
        if isinstance(exhibit, FileExhibit):
            path = f"/api/conversations/{result.conversation}/files/{quote(exhibit.path)}"
            yield f"  Download it from `research serve`: GET {path}", "dim"
    for notice in result.notices:
        yield f"\nNote: {notice}", "yellow"
    if result.sources:
        yield "", ""
    for source in result.sources:
        yield " · ".join(filter(None, [f"[{source.number}] {source.title}", source.url, *captions.details(source)])), ""
    if summary := "; ".join(filter(None, [captions.check_summary(result.claims), captions.provenance(result)])):
        yield f"\n{summary}", "bold"
    for claim in result.claims:
        mark, label = captions.VERDICTS[claim.verdict]
        yield f"{mark} {label}: {textwrap.shorten(claim.text, 100, placeholder='…')}", "red" * (mark == "!")
        if claim.quote:
            yield f"    “{' '.join(claim.quote.split())}”", "dim"


def _exhibit(exhibit: Exhibit) -> list[str]:
    if isinstance(exhibit, FileExhibit):
        return [f"File: {exhibit.path} ({captions.counted(exhibit.size, 'byte')})"]
    body = _table(exhibit) if isinstance(exhibit, TableExhibit) else exhibit.text.splitlines()
    return [exhibit.title, *body] if exhibit.title else body


def _table(table: TableExhibit) -> list[str]:
    rows = [[" ".join(cell.split()) for cell in row] for row in (table.columns, *table.rows)]
    widths = [max(map(cell_len, column)) for column in zip_longest(*rows, fillvalue="")]
    rows.insert(1, ["─" * width for width in widths])
    lines = ["  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows]
    left_out = table.total_rows - len(table.rows)
    return [*lines, f"… and {captions.counted(left_out, 'more row')}"] if left_out > 0 else lines
