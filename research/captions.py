"""The words that the page, the terminal and the exports share. A claim is "found in the source", never "true"."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from research.events import ToolCall
from research.results import CitedSource, Claim, Passage, Result, Verdict


class VerdictCaption(NamedTuple):
    mark: str
    label: str


VERDICTS: dict[Verdict, VerdictCaption] = {
    "supported": VerdictCaption("✓", "Found in the source"),
    "computed": VerdictCaption("=", "Computed, but check that it is the right calculation"),
    "unconfirmed": VerdictCaption("?", "Not confirmed by the automatic check"),
    "contradicted": VerdictCaption("!", "The source says otherwise"),
    "uncited": VerdictCaption("?", "No source given"),
    "unchecked": VerdictCaption("–", "Could not be checked"),
}
COMPUTED_MEANS = "“Computed” means only that the figure came from this calculation. Check that it is the one you meant."
TOOLS = {
    "search_web": "Searching the web",
    "read_page": "Reading the page",
    "search_knowledge": "Searching the knowledge base",
    "store_research": "Saving a note",
    "update_research": "Changing a note",
    "forget_research": "Deleting a source",
    "calculate": "Calculating",
    "search_wikipedia": "Searching Wikipedia",
    "search_arxiv": "Searching arXiv",
    "solve_math": "Solving",
    "run_python": "Running Python",
    "query_table": "Querying the table",
    "read_file": "Reading the file",
    "write_file": "Writing the file",
    "get_weather": "Checking the weather",
    "translate": "Translating",
    "read_inbox": "Reading the inbox",
    "send_email": "Preparing an email",
    "read_attachments": "Reading the attached files",
    "summarize": "Reading section by section",
    "draw_chart": "Drawing a chart",
    "find_tools": "Looking for a tool",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def doing(tool: str) -> str:
    return TOOLS.get(tool, f"Using {tool}")


def call_summary(call: ToolCall) -> str:
    subject = " ".join(str(next(iter(call.arguments.values()), "")).split())
    return f"{doing(call.tool)}: {subject[:110]}{'…' * (len(subject) > 110)}".removesuffix(": ")


def check_summary(claims: Sequence[Claim]) -> str:
    """Such as "5 of 6 statements found in sources"."""
    counts = Counter(claim.verdict for claim in claims)
    checkable = len(claims) - counts["computed"] - counts["unchecked"]
    parts = [
        checkable and f"{counts['supported']} of {counted(checkable, 'statement')} found in sources",
        counts["contradicted"] and f"{counts['contradicted']} contradicted",
        counts["computed"] and f"{counted(counts['computed'], 'statement')} computed",
        counts["unchecked"] and f"{counted(counts['unchecked'], 'statement')} could not be checked",
    ]
    return ", ".join(part for part in parts if part)


def provenance(result: Result) -> str:
    """Where the cited passages came from."""
    counts = Counter(source.origin for source in result.sources)
    places = {"memory": "from memory", "web": "from the web", "attachment": "from your files", "tool": "from tools"}
    parts = [f"{counted(counts[origin], 'passage')} {place}" for origin, place in places.items() if counts[origin]]  # type: ignore[index]
    if parts and not result.usage.searches and not counts["web"]:
        parts.append("no web search")
    return ", ".join(parts)


def details(passage: Passage | CitedSource) -> list[str]:
    """Where in its source a passage is, and how old."""
    if passage.kind == "computed":
        return []
    verb = {"web": "read", "mail": "read", "tool": "returned", "note": "written by the model"}.get(
        passage.kind, "added"
    )
    published = passage.published_at and f"published {passage.published_at}"
    return [part for part in (passage.location, published, f"{verb} {passage.fetched_at.date()}") if part]
