"""The front door for the pages, the API, the command line and Python programs: one user's view of an installation."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from research.accounts.quotas import Quotas
from research.accounts.shares import Shares
from research.accounts.users import OPERATOR, User
from research.citations.check import check
from research.errors import BadInputError, ForbiddenError, NotFoundError
from research.events import ApprovalRequest, Event, PageRead, Report, ToolReply, unreported
from research.export.formats import Exported, Format, export
from research.installation import Installation
from research.knowledge.base import KnowledgeBase
from research.knowledge.freshness import MAX_REUSE_AGE
from research.knowledge.scope import Scope
from research.models.chat import ChatModel
from research.models.prices import Prices
from research.models.replies import ToolSpec
from research.questions import EVERYTHING, MAX_PASSAGES, PASSAGES, Filters, Question
from research.results import AddedFile, Passage, Source, Verdict
from research.runs.conversations import Conversations
from research.runs.execution import Job
from research.runs.ledger import Spent, spent_since
from research.runs.memory import Memory
from research.runs.own import Runs
from research.runs.responder import Responder, agent
from research.runs.store import Run
from research.storage.tables import now
from research.tools.context import Services
from research.tools.workspace import Workspace
from research.web.characters import clean
from research.web.search import PROVIDER_SECONDS, WebSearch

if TYPE_CHECKING:
    from research.runs.direct import DirectCall

AWAITED_PASSAGES = 2500


class Assistant:
    """It is cheap to make, and every method may be called from any thread."""

    def __init__(self, installation: Installation, user: User = OPERATOR) -> None:
        database = installation.database
        self.installation = installation
        self.user = user
        self.settings, self.models = installation.settings, installation.models
        self.quotas = Quotas(database, self.settings, user)
        self.knowledge = KnowledgeBase(installation.library, self.quotas.owner)
        self.sources = self.knowledge.sources
        self.conversations = Conversations(database, user.id)
        self.memory = Memory(database, user.id, self.knowledge.embedder)
        self.runs = Runs(installation.runner, user.id)
        self.shares = Shares(database, self.runs, user.id)

    def start(self, question: Question, attended: bool = True) -> Run:
        """`attended` says whether someone follows the run, and can approve what it asks."""
        self.installation.is_wanted.set()
        self.quotas.count_request()
        for source_id in question.attachments:
            self.sources.get(source_id)
        if question.resumes:
            self.runs.get(question.resumes)
        if question.conversation and not question.model:
            question = question.model_copy(update={"model": self.runs.chosen_model(question.conversation)})
        chain, token_limit = self.quotas.affordable(self.models.chain(question.model))
        first = chain[0]
        question = question.model_copy(update={"model": question.model and first.name})
        responder = Responder(self.services(), self.runs, self.memory, self.workspace, self.installation.loaders)
        job = Job(partial(responder.respond, chain), first.name, first.is_slow, attended, token_limit)
        return self.installation.runner.start(self.user.id, question, job, self.quotas.admit_run)

    def ask(
        self, question: Question | str, approve: Callable[[ApprovalRequest], bool] | None = None, **options: Any
    ) -> Iterator[Event]:
        """Follow a new run to its result. Leaving early stops it. Without `approve`, nothing is approved."""
        run = self.start(Question.of(question, **options), attended=approve is not None)
        try:
            for event in run.log.follow():
                yield event
                if approve and isinstance(event, ApprovalRequest) and run.log.pending == event:
                    approved = approve(event)
                    with suppress(BadInputError):  # it gave up waiting, and the next event says so
                        self.runs.decide(run.id, approved, event.id)
        finally:
            if run.log.result is None:
                self.runs.stop(run.id)

    def ask_again(self, run_id: str, resume: bool = False) -> Run:
        """The same question, with every web page read anew. If the web was off, it stays off.

        A run that gave no answer reuses what it read.
        With `resume`, a deep run keeps its plan and its finished branches instead.
        """
        run = self.runs.get(run_id)
        attachments = tuple(source_id for source_id in run.question.attachments if self.sources.find(source_id))
        changes = {
            "fresh": not resume and bool(run.log.result and run.log.result.answer),
            "resumes": run.id if resume else None,
            "repeats": run.question.repeats or run.id,
            "conversation": run.conversation,
            "attachments": attachments,
        }
        return self.start(run.question.model_copy(update=changes))

    def latest_run(self) -> str | None:
        return next((run.id for run in self.conversations.runs("", 1)), None)

    def delete_conversation(self, conversation: str) -> None:
        self.runs.end_all_in(conversation)
        self.conversations.delete(conversation)

    def export(self, run_or_conversation: str, format: str) -> Exported:
        self.quotas.count_request()
        try:
            runs, title = [self.runs.get(run_or_conversation)], None
        except NotFoundError:
            if not (runs := self.runs.in_conversation(run_or_conversation)):
                raise NotFoundError("There is no answer or conversation with that id.") from None
            title = self.conversations.get(run_or_conversation).title
        if not (results := [result for run in runs if (result := run.log.result)]):
            raise BadInputError("The run has not ended, so there is nothing to export yet.")
        cited = {source.source_id for result in results for source in result.sources}
        authors = {source.id: source.authors for id_ in cited if id_ and (source := self.sources.find(id_))}
        return export(results, cast(Format, format), title=title, authors=authors)  # it refuses any other

    def add_text(self, title: str, text: str, tags: Sequence[str] = (), replaces: str | None = None) -> Source:
        self.quotas.count_request()
        return self._indexed(self.knowledge.add_text(title, text, tags=tags, replaces=replaces))

    def add_file(
        self, name: str, data: bytes, path: str | None = None, wait: bool = True, report: Report = unreported
    ) -> AddedFile:
        """Without `wait`, the file is stored and found by keyword on return, and its vectors follow."""
        self.quotas.count_request()
        source_id, was_read = self.knowledge.add_file(name, data, path, report)
        source = self._indexed(source_id, report) if wait else self.sources.get(source_id)
        return AddedFile(**source.model_dump(), unchanged=not was_read)

    def add_url(self, url: str) -> Source:
        """Read the page now, even if it is stored: this is also how a page is refreshed."""
        self.quotas.count_request()
        return self._indexed(self.installation.on_loop(self.services().pages.read(url, now())).source_id)

    def refresh(self, source_id: str) -> Source:
        if not (url := self.sources.get(source_id).url):
            raise BadInputError("Only a web page can be refreshed. To update a file, add it again.")
        return self.add_url(url)

    def finish_indexing(self, report: Report = unreported) -> None:
        self.knowledge.finish_indexing(None, report)

    def reindex(self, report: Report = unreported) -> None:
        self.require_admin()
        self.installation.library.reindex(report)

    def collect(self, query: str, filters: Filters = EVERYTHING) -> list[PageRead]:
        """Search the web and store what it finds."""
        self.quotas.count_request()
        services = self.services()

        async def gather() -> list[PageRead]:
            searched = await services.web.search(query, filters)
            harvest = services.pages.read_hits(searched.hits, now() - MAX_REUSE_AGE)
            await harvest.wait(None)
            return harvest.report()

        pages = self.installation.on_loop(gather())
        self.finish_indexing()
        return pages

    def search(self, query: str, count: int = PASSAGES, filters: Filters = EVERYTHING) -> list[Passage]:
        if not 1 <= count <= MAX_PASSAGES:
            raise BadInputError(f"Ask for 1 to {MAX_PASSAGES} passages.")
        self.quotas.count_request()
        return self.knowledge.search(query, count, Scope(filters))

    def check(self, claim: str, passage: str) -> tuple[Verdict, str]:
        """The verdict, and the passage's words that decide it."""
        self.quotas.count_request()
        judgement = check(clean(claim), clean(passage))
        return judgement.verdict, judgement.quote

    def tools(self) -> list[ToolSpec]:
        return self._direct_call([self.models.default]).specs()

    def use_tool(self, name: str, arguments: dict[str, Any], approved: str | None = None) -> ToolReply:
        """Call one of the agent's tools. Files go to one conversation, which also has the newest stored tables."""
        self.quotas.count_request()
        call = self._direct_call(self.quotas.affordable(self.models.chain(None))[0])
        if call.may_write_files(name):
            self.conversations.open(self._tool_files, "Files from outside tool calls")
        reply = self.installation.on_loop(call.use_in_turn(self.installation.direct_calls, name, arguments, approved))
        call.charge(self.installation.database, self.user.id)
        return reply

    def spent(self, days: int, by_everyone: bool = False) -> list[Spent]:
        if by_everyone:
            self.require_admin()
        first_day, owner = now().date() - timedelta(days - 1), None if by_everyone else self.user.id
        return spent_since(self.installation.database, Prices(self.settings), first_day, owner)

    def workspace(self, conversation: str, attached: Sequence[str] = ()) -> Workspace:
        own = self.conversations.get(conversation).id
        return Workspace(self.installation.database, self.quotas.owner, own, self.sources, attached)

    def services(self) -> Services:
        installation, settings = self.installation, self.settings
        search_seconds = min(PROVIDER_SECONDS, settings.research_tool_timeout / 2)
        return Services(
            settings,
            self.knowledge,
            installation.page_reader(self.quotas.owner),
            WebSearch(installation.search_providers, installation.database, self.user.id, search_seconds),
            installation.http,
            installation.servers,
            may_change=self.user.may("write"),
            is_operator=self.user.is_admin,
            is_shared=installation.users.exist(),
        )

    def require_admin(self) -> None:
        if not self.user.is_admin:
            raise ForbiddenError("Only an administrator may do that.")

    @property
    def _tool_files(self) -> str:
        return f"tools.{self.user.id}"  # no name that a user may choose has a dot

    def _direct_call(self, models: Sequence[ChatModel]) -> "DirectCall":
        agent.get()  # it imports what tools need
        from research.runs.direct import DirectCall, newest_tables

        database, tables = self.installation.database, newest_tables(self.sources)
        workspace = Workspace(database, self.quotas.owner, self._tool_files, self.sources, tables)
        return DirectCall(self.services(), models, workspace)

    def _indexed(self, source_id: str, report: Report = unreported) -> Source:
        """A very long source is found by keyword at once, and its vectors would take minutes, so they follow."""
        if (source := self.sources.get(source_id)).passages <= AWAITED_PASSAGES:
            self.knowledge.finish_indexing(source_id, report)
        return source
