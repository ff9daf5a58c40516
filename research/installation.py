"""What one process holds for all its users: the data, the models, the connections, and the loop that runs questions."""

import asyncio
import threading
from collections.abc import Coroutine
from contextlib import ExitStack, nullcontext, suppress
from functools import cache
from typing import Any, Self, TypeVar

import httpx

from research.access import Changes, checked_changes
from research.accounts.credentials import Credentials
from research.accounts.users import Users
from research.knowledge.base import KnowledgeBase
from research.knowledge.library import Library
from research.knowledge.pages import PageReader
from research.logs import Logs, log_file
from research.models.chat import ChatModels
from research.models.entailment import entailment
from research.models.loading import Loader
from research.runs.erasure import erase_source
from research.runs.queue import Lane
from research.runs.replicas import Replicas
from research.runs.responder import agent
from research.runs.runner import Runner
from research.runs.store import RunStore
from research.settings import Settings, load_settings, save_settings
from research.storage.database import Database
from research.storage.folder import DataFolder, FolderBusyError
from research.storage.owners import Owner
from research.tools.remote.servers import Servers
from research.web import providers
from research.web.fetcher import Fetcher

T = TypeVar("T")
DIRECT_CALLS_AT_ONCE = 4


class Installation:
    """Every method may be called from any thread."""

    def __init__(self, settings: Settings, held: DataFolder | None = None) -> None:
        self.folder = held or DataFolder(settings)
        with ExitStack() as opened:  # undone at once if a part fails to open
            with suppress(FolderBusyError) if self.folder.is_replica else nullcontext():  # replicas may share one
                self.folder.hold()
            opened.callback(self.folder.release)
            self.logs = Logs(self.folder.path)
            opened.callback(self.logs.close)
            if endpoint := settings.otel_exporter_otlp_endpoint:
                from research.telemetry import Telemetry

                opened.callback(Telemetry(endpoint).stop)
            self.database = Database(self.folder.database_place)
            opened.callback(self.database.close)
            self.users, self.credentials = Users(self.database), Credentials(self.database)
            chroma = settings.research_chroma_url or self.folder.index
            self.library = Library(self.database, chroma, settings.research_embedding_model, erase_source)
            opened.callback(self.library.close)
            self.loaders: list[Loader[Any]] = [*self.library.loaders, entailment, agent]

            self._loop = asyncio.new_event_loop()
            threading.Thread(target=self._loop.run_forever, name="runs", daemon=True).start()
            opened.callback(self._loop.call_soon_threadsafe, self._loop.stop)
            self.http = httpx.AsyncClient(timeout=30)
            self._fetcher = Fetcher(settings.research_allow_hosts, settings.research_fetch_timeout)
            self.servers = Servers(settings, log_file(self.folder.path).parent)
            self.direct_calls = Lane(DIRECT_CALLS_AT_ONCE, settings.research_max_queue)
            self.is_wanted = threading.Event()
            self._readers: dict[Owner, PageReader] = {}
            self._providers_made: list[providers.Provider] = []
            self._use(settings)

            replicas = Replicas(self.database, self.folder.is_replica) if self.database.is_postgres else None
            if replicas:
                opened.callback(replicas.close)
            self.runner = Runner(RunStore(self.database), self._loop, settings, replicas)
            opened.callback(lambda: self.on_loop(self._wind_down()))
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._opened.close()

    def warm_up(self, patience: float = 0) -> None:
        """Load the models in the background. The chat model's large download waits for a question.

        Loading slows the first page down, so for `patience` seconds it waits for that page, or for a question.
        """

        def load_in_turn() -> None:
            self.is_wanted.wait(patience)
            for loader in self._to_warm():
                loader.start().exception()  # a failure is tried again, and reported, where the model is needed

        asyncio.run_coroutine_threadsafe(self.servers.ready(patience=0), self._loop)
        threading.Thread(target=load_in_turn, name="warm-up", daemon=True).start()

    @property
    def ready(self) -> bool:
        return all(loader.ready for loader in self._to_warm())

    def change_settings(self, changes: Changes) -> None:
        """Save them, and use them from the next question on."""
        self.folder.require_own_settings()
        self._use(save_settings(self.settings, checked_changes(self.settings, changes)))
        self.warm_up()

    def page_reader(self, owner: Owner) -> PageReader:
        """One for each user, so that their parallel runs fetch a page once."""
        if owner not in self._readers:
            self._readers.setdefault(owner, PageReader(KnowledgeBase(self.library, owner), self._fetcher))
        return self._readers[owner]

    def settle(self, seconds: float) -> None:
        """Give pages that are still loading, and the work behind them, a while to finish."""
        for reader in list(self._readers.values()):
            self.on_loop(reader.finish(seconds))
        self.library.chores.finish(seconds)

    def on_loop(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def _use(self, settings: Settings) -> None:
        self.logs.formatter.secrets = [*self.logs.formatter.secrets, *settings.secrets]
        self.search_providers = providers.configured(settings, self.http)
        self._providers_made += self.search_providers  # runs under way may still use the earlier ones
        self.models = ChatModels(settings)
        self.settings = settings

    def _to_warm(self) -> list[Loader[Any]]:
        model = self.models.default
        return self.loaders + ([] if model.pending_download else [model.loader])

    async def _wind_down(self) -> None:
        await self.runner.close()
        for reader in self._readers.values():
            reader.close()
        await self.servers.close()
        await self._fetcher.close()
        for provider in self._providers_made:
            await provider.close()
        await self.http.aclose()
        await self._loop.shutdown_default_executor()


@cache
def served() -> Installation:
    """The one installation that a server's pages and API share."""
    return Installation(load_settings())
