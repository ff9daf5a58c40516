"""What a Python program may rely on, with a server and without one."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from research.events import ApprovalRequest, Event, PageRead, Report, ToolReply, unreported
from research.export.files import Exported
from research.models.replies import ToolSpec
from research.questions import EVERYTHING, PASSAGES, Filters, Question
from research.results import AddedFile, Passage, Source, Verdict


class Connection(Protocol):
    def ask(
        self, question: Question | str, approve: Callable[[ApprovalRequest], bool] | None = None, **options: Any
    ) -> Iterator[Event]:
        """The run's events, ending in `Finished`. Leaving early stops it. Without `approve`, nothing is approved."""

    def search(self, query: str, count: int = PASSAGES, filters: Filters = EVERYTHING) -> list[Passage]:
        """Stored passages, best first."""

    def collect(self, query: str, filters: Filters = EVERYTHING) -> list[PageRead]:
        """Search the web, and store what it finds."""

    def add_text(self, title: str, text: str, tags: Sequence[str] = ()) -> Source: ...

    def add_file(
        self, name: str, data: bytes, path: str | None = None, wait: bool = True, report: Report = unreported
    ) -> AddedFile:
        """A later file with the same `path` replaces it. Without `wait`, its vectors follow in the background."""

    def add_url(self, url: str) -> Source: ...

    def export(self, run_or_conversation: str, format: str) -> Exported:
        """`format` is md, pdf, docx, html, json or bib."""

    def check(self, claim: str, passage: str) -> tuple[Verdict, str]:
        """The verdict, and the passage's words that decide it."""

    def tools(self) -> list[ToolSpec]: ...

    def use_tool(self, name: str, arguments: dict[str, Any], approved: str | None = None) -> ToolReply:
        """A call that needs approval does nothing until it is repeated with the id of the reply's `approval`."""

    def latest_run(self) -> str | None: ...

    def delete_conversation(self, conversation: str) -> None: ...

    def finish_indexing(self, report: Report = unreported) -> None: ...

    def reindex(self, report: Report = unreported) -> None: ...
