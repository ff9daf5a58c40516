"""One tool call from outside, with no agent and no run: the way in for the API's and MCP's clients."""

import asyncio
import base64
import hashlib
import json
import uuid
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any

from research.errors import ForbiddenError, NotFoundError
from research.events import ApprovalDecision, ApprovalRequest, Channel, ToolReply
from research.knowledge.catalogue import Catalogue
from research.knowledge.scope import Scope
from research.models.chat import ChatModel, Fallback
from research.models.replies import ToolSpec
from research.questions import Filters, Question
from research.results import PICTURES, FileExhibit
from research.runs import ledger
from research.runs.queue import Lane
from research.storage.database import Database
from research.tools.context import Permits, Services, ToolContext
from research.tools.executor import ToolExecutor, list_offered_tools
from research.tools.registry import TOOLS
from research.tools.workspace import Workspace

MAX_PICTURE_BYTES = 5_000_000
NEWEST_FILES = 20
TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".sqlite", ".sqlite3", ".db")


def newest_tables(sources: Catalogue) -> list[str]:
    files = sources.newest(NEWEST_FILES, scope=Scope(Filters(kinds=("file",))))
    return [file.id for file in files if sources.filename(file.id).lower().endswith(TABLES)]


class DirectCall:
    def __init__(self, services: Services, models: Sequence[ChatModel], workspace: Workspace) -> None:
        self._approved: str | None = None
        self._asked: ApprovalRequest | None = None
        channel = Channel(lambda _: None, self._approve)
        question = Question(question="A tool call")
        self._run = ToolContext(services, question, "", Permits([]), channel, Fallback(models), workspace, web=True)

    def specs(self) -> list[ToolSpec]:
        return [tool.spec for tool in list_offered_tools(self._run)]

    def may_write_files(self, name: str) -> bool:
        return name in ("read_page", "write_file") or (name in TOOLS and TOOLS[name].uses_workspace)

    async def use_in_turn(self, lane: Lane, name: str, arguments: dict[str, Any], approved: str | None) -> ToolReply:
        """A call that needs approval does nothing, and returns the request. Call again with its id to go ahead."""
        place = lane.enter()
        try:
            await place.wait_for_turn(self._run.channel.emit)
            return await self._use(name, arguments, approved)
        finally:
            place.leave()

    async def _use(self, name: str, arguments: dict[str, Any], approved: str | None) -> ToolReply:
        run = self._run
        if not run.services.may_change and (approved or (name in TOOLS and TOOLS[name].changes)):
            raise ForbiddenError("That needs a key with the scope write.")
        executor = ToolExecutor(run, await asyncio.to_thread(list_offered_tools, run))
        if not (tool := executor.tools.get(name)):
            raise NotFoundError(f"There is no such tool. The tools are {', '.join(executor.tools)}.")
        self._approved, arguments = approved, tool.checked(arguments)
        run.query = str(arguments.get("query", ""))
        run.question = Question.of(run.query.strip() or name)
        run.permits = Permits(
            [str(arguments.get(name, "")) for name in ("url", "source", "points")]
        )  # here the caller is the user
        result = await executor.execute(tool, arguments, "")
        pictures = await asyncio.to_thread(self._pictures, [e for e in result.exhibits if isinstance(e, FileExhibit)])
        return ToolReply(**dict(result), approval=self._asked, pictures=pictures)

    def charge(self, database: Database, owner: str) -> None:
        if (usage := self._run.usage).model_calls or usage.searches:
            with database.writing() as connection:
                ledger.record(connection, owner, uuid.uuid4().hex, self._run.models.current.name, usage)

    async def _approve(self, request: ApprovalRequest) -> ApprovalDecision:
        # Its id is a digest of what it would do, so that an approval covers exactly what was shown.
        shown = json.dumps([request.tool, request.arguments, request.effect], sort_keys=True)
        request.id = hashlib.sha256(shown.encode()).hexdigest()
        self._asked = None if request.id == self._approved else request
        return ApprovalDecision(approved=self._asked is None)

    def _pictures(self, files: Sequence[FileExhibit]) -> dict[str, str]:
        shown = (
            f.path for f in files if PurePosixPath(f.path).suffix.lower() in PICTURES and f.size < MAX_PICTURE_BYTES
        )
        return {path: base64.b64encode(self._run.workspace.read(path)).decode() for path in shown}
