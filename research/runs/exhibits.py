"""Which of the things that tools showed belong under the answer."""

from collections.abc import Sequence

from research.events import Event, ToolResult
from research.results import Exhibit, FileExhibit, TableExhibit

COMPUTING = ("run_python", "query_table")


def exhibits_of(events: Sequence[Event], answer: str) -> list[Exhibit]:
    """Every file that was made, and the last computed table of several rows, unless the answer has a table."""
    results = [event for event in events if isinstance(event, ToolResult) and not event.failed]
    files = {file.path: file for result in results for file in result.exhibits if isinstance(file, FileExhibit)}
    tables = (table for result in results if result.tool in COMPUTING for table in result.exhibits)
    worth_showing = [table for table in tables if isinstance(table, TableExhibit) and table.total_rows > 1]
    return [*([] if "\n|" in answer else worth_showing[-1:]), *files.values()]
