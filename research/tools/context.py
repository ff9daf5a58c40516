"""What the tools of one run share."""

import asyncio
import math
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

import httpx

from research.citations.evidence import EvidenceBook
from research.errors import BadInputError
from research.events import ApprovalDecision, ApprovalRequest, Channel
from research.knowledge.base import KnowledgeBase
from research.knowledge.freshness import MAX_REUSE_AGE
from research.knowledge.pages import PageReader
from research.knowledge.ranking import FAINT, FLOOR
from research.knowledge.scope import Scope
from research.models.chat import Fallback
from research.questions import Question, on_site
from research.results import Evidence, Kind, Passage, Source, TableExhibit, Usage
from research.settings import Settings
from research.storage.tables import now
from research.tools.clocks import Clocks
from research.tools.remote.servers import Servers
from research.tools.workspace import Workspace
from research.web import addresses
from research.web.search import WebSearch

PASSAGES = 8
EVIDENCE_TOKENS = 2000
SLOW_EVIDENCE_TOKENS = 700
READING_SHARE = 0.6  # of the context window, for text that is read in document order
SLOW_READING_SHARE = 0.35
WEB_IS_OFF = "Web is off, because of attached files or a tag filter. Send this to the web?"

current_call_id: ContextVar[str | None] = ContextVar("current_call_id", default=None)


class DeclinedError(BadInputError):
    pass


@dataclass(frozen=True)
class Services:
    """What one user's runs work with."""

    settings: Settings
    knowledge: KnowledgeBase
    pages: PageReader
    web: WebSearch
    http: httpx.AsyncClient  # for the services that the settings name. Any other address goes through `pages`
    servers: Servers
    may_change: bool  # false for a key that may only ask
    is_operator: bool  # an administrator, or the only user
    is_shared: bool  # the server has accounts


class Permits:
    """The addresses that a run may read. The model can't post private text to one that it made up."""

    def __init__(self, user_texts: Sequence[str]) -> None:
        self.user_texts = user_texts
        self.urls: set[str] = set()
        self._sites: set[str] = set()
        for address in (address for text in user_texts for address in addresses.typed_in(text)):
            self.urls.add(address)
            url = addresses.parse(address)
            if url.path_qs == "/":
                self._sites.add((url.host or "").removeprefix("www."))

    def allow(self, address: str) -> bool:
        if any(on_site(addresses.parse(address).host or "", site) for site in self._sites):
            return True
        key = addresses.page_key(address)
        return any(_key(known) == key for known in self.urls)


def _key(address: str) -> str | None:
    try:
        return addresses.page_key(address)
    except BadInputError:
        return None


@dataclass
class ToolContext:
    services: Services
    question: Question
    query: str  # ranks passages where a tool has no query of its own
    permits: Permits
    channel: Channel
    models: Fallback
    workspace: Workspace
    files: Sequence[str] = ()  # ids of the conversation's attached sources
    web: bool = False  # whether tools may reach the network without approval
    context_tokens: int = 16_000  # the context window of the model in use
    unsearched_files: set[str] = field(default_factory=set)  # attached sources that the prompt covers already
    evidence: EvidenceBook = field(default_factory=EvidenceBook)
    result_tables: dict[int, TableExhibit] = field(default_factory=dict)  # by passage number, oldest first
    started_at: datetime = field(default_factory=now)
    clocks: Clocks = field(default_factory=Clocks)

    @property
    def settings(self) -> Settings:
        return self.services.settings

    @property
    def usage(self) -> Usage:
        return self.channel.usage

    @property
    def remaining_tokens(self) -> float:
        """Of the user's quota."""
        limit = self.channel.token_limit
        return math.inf if limit is None else max(limit - self.channel.spent_tokens, 0)

    @property
    def evidence_tokens(self) -> int:
        """The prompt budget for the ranked passages of one call."""
        default = SLOW_EVIDENCE_TOKENS if self.models.current.is_slow else EVIDENCE_TOKENS
        return self.settings.research_evidence_tokens or default

    @property
    def reading_tokens(self) -> int:
        """The prompt budget for a whole file or a section. Each later step resends it, so it gets part of the quota."""
        share = SLOW_READING_SHARE if self.models.current.is_slow else READING_SHARE
        return int(min(share * self.context_tokens, self.remaining_tokens / 3))

    def get_fresh_after(self, fresh: bool = False, max_age: timedelta = MAX_REUSE_AGE) -> datetime:
        """A page that was fetched before this time is fetched again."""
        return self.started_at if fresh or self.question.fresh else self.started_at - max_age

    def list_attached_sources(self) -> list[Source]:
        """Queries the database, so async code calls it in a thread."""
        return list(filter(None, map(self.services.knowledge.sources.find, self.files)))

    def find_source(self, name: str) -> Source | None:
        """By workspace path, id, address or title; attached sources first. Async code calls it in a thread."""
        matches = self.services.knowledge.sources.called(self.workspace.attachments.get(name, name))
        return min(matches, key=lambda source: source.id not in self.files, default=None)

    def kind_of(self, text: str) -> Kind:
        """Only the user's own words can later support a claim."""
        return "text" if text.strip().rstrip(".").casefold() in self.question.question.casefold() else "note"

    async def ask_user(self, request: ApprovalRequest) -> ApprovalDecision:
        request.call_id = current_call_id.get()
        async with self.clocks.pause():
            with self.services.knowledge.chores.let_through():
                return await self.channel.approve(request)

    async def require_web(self, tool: str, arguments: dict[str, Any]) -> None:
        """Where `web` was left unset and defaults to off, the user may approve one call at a time."""
        if self.question.web is False:
            raise BadInputError("The web is off. Switch it on to read a page that is not stored.")
        if not self.web:
            await self.require_approval(tool, arguments, WEB_IS_OFF, "nothing was sent to the web, which is off")

    async def require_approval(
        self, tool: str, arguments: dict[str, Any], effect: str, otherwise: str = "nothing was changed"
    ) -> None:
        if not (await self.ask_user(ApprovalRequest(tool=tool, arguments=arguments, effect=effect))).approved:
            raise DeclinedError(f"That was not approved, so {otherwise}.")

    def cite_computed(
        self, title: str, text: str, location: str | None = None, table: TableExhibit | None = None
    ) -> list[Evidence]:
        """A result that the answer may cite. The check reads what follows the last "=" as the result.

        `location` says which rows it was computed from. `table` is the same result, for draw_chart.
        """
        attached = tuple(self.workspace.attached)
        passage = Passage(
            text=text, title=title, location=location, kind="computed", fetched_at=now(), score=1, derived_from=attached
        )
        evidence = self.evidence.add([passage], "computed")
        if table:
            self.add_result_table(evidence[0].number, table)
        return evidence

    def add_result_table(self, number: int, table: TableExhibit) -> None:
        self.result_tables.pop(number, None)  # a repeated result becomes the newest
        self.result_tables[number] = table

    async def search(
        self, query: str, scope: Scope, excerpts: Sequence[Passage] = (), floor: float = FLOOR
    ) -> list[Passage]:
        return await asyncio.to_thread(self.services.knowledge.search, query, PASSAGES, scope, excerpts, floor)

    async def search_or_skim(self, query: str, source_ids: Sequence[str]) -> tuple[list[Passage], bool]:
        """The user chose these sources, so when no passage stands out, take some from all through them."""
        knowledge, scope = self.services.knowledge, Scope(source_ids=source_ids)
        if found := await self.search(query, scope, floor=FAINT):
            return found, False
        return await asyncio.to_thread(knowledge.sample, source_ids, 3 * PASSAGES), True
