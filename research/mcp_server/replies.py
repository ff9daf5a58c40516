"""Results as an MCP client's model reads them. The whole of each goes beside that, as structured content."""

from pathlib import PurePosixPath

from mcp_types import CallToolResult, ImageContent, TextContent

from research import captions
from research.events import ToolReply
from research.results import PICTURES, Exhibit, FileExhibit, Passage, Result, TableExhibit


def refusal(text: str) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=text)], is_error=True)


def _passage(number: int, passage: Passage) -> str:
    about = " · ".join(filter(None, [passage.title, passage.url, *captions.details(passage)]))
    return f"[{number}] {about}\n{passage.text}"


def _exhibit(exhibit: Exhibit) -> str:
    if isinstance(exhibit, FileExhibit):
        return f"File: {exhibit.path}"
    if isinstance(exhibit, TableExhibit):
        return "\n".join(" | ".join(row) for row in (exhibit.columns, *exhibit.rows))
    return exhibit.text


def of_research(result: Result) -> CallToolResult:
    if not result.answer:
        return refusal(result.error or "The run was stopped.")
    doubts = [
        f"{captions.VERDICTS[claim.verdict].label}: {claim.text}"
        for claim in result.claims
        if claim.verdict not in ("supported", "computed")
    ]
    sources = [_passage(source.number, source.as_passage()) for source in result.sources]
    parts = [result.answer, *result.notices, captions.check_summary(result.claims), *doubts, *sources]
    whole = result.model_dump(mode="json", exclude={"trace"})
    return CallToolResult(content=[TextContent(text="\n\n".join(filter(None, parts)))], structured_content=whole)


def of_tool(reply: ToolReply) -> CallToolResult:
    passages = [_passage(item.number, item.passage) for item in reply.evidence]
    shown = (e for e in reply.exhibits if isinstance(e, FileExhibit) or not (passages or reply.reply))
    parts = dict.fromkeys(filter(None, [reply.message, reply.reply, *passages, *map(_exhibit, shown)]))
    pictures = (
        ImageContent(data=data, mime_type=PICTURES[PurePosixPath(path).suffix.lower()])
        for path, data in reply.pictures.items()
    )
    return CallToolResult(
        content=[TextContent(text="\n\n".join(parts) or "Nothing was found."), *pictures],
        structured_content=reply.model_dump(mode="json", include={"message", "evidence", "exhibits", "pages", "links"}),
        is_error=reply.failed,
    )
