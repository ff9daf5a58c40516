"""Checks of the installation's own parts: its data, its small models, its sandbox and its tool servers."""

import asyncio
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial
from typing import Any

import httpx
from sqlalchemy import func, select, text

from research.captions import counted
from research.diagnosis.findings import CaveatError, Check, progress_only
from research.errors import ServiceError
from research.events import Report
from research.logs import log_file
from research.models.embedding import embedder
from research.models.entailment import entailment
from research.models.loading import Loader, importing
from research.models.reranker import reranker
from research.settings import Settings
from research.storage.database import Database
from research.storage.folder import DataFolder, FolderBusyError
from research.storage.tables import sources
from research.tools.remote.config import read_config
from research.tools.remote.servers import START_SECONDS, Connection
from research.tools.sandbox.jobs import sandbox_fault

GIGABYTE = 10**9
LEAST_FREE_BYTES = GIGABYTE // 10


def part_checks(settings: Settings) -> Iterator[Check]:
    yield _blocking("Database", _database, settings)
    yield _blocking("Chroma", _chroma, settings)
    yield Check("Embedding model", partial(_loads, embedder(settings.research_embedding_model)))
    yield Check("Ranking model", partial(_loads, reranker))
    yield Check("Checking model", partial(_loads, entailment))
    yield _blocking("Code sandbox", _sandbox, settings)
    yield from _tool_server_checks(settings)
    yield _blocking("Disk", _disk, settings)


def _blocking(subject: str, attempt: Callable[[Settings], str], settings: Settings) -> Check:
    return Check(subject, lambda _: asyncio.to_thread(attempt, settings))


async def _loads(loader: Loader[Any], report: Report) -> str:
    await loader.wait(progress_only(report))
    return "It loaded."


def _database(settings: Settings) -> str:
    folder = DataFolder(settings)
    with closing(Database(folder.database_place)) as database:
        if not database.is_postgres and database.value(text("PRAGMA quick_check(1)")) != "ok":
            raise ServiceError(f"{folder.database} is damaged. Use `research restore` with a backup.")
        stored = database.value(select(func.count()).select_from(sources))
    return f"{'PostgreSQL' if folder.database_url else folder.database} is in order. Sources stored: {stored:,}."


def _chroma(settings: Settings) -> str:
    with importing:
        from research.knowledge.chroma import Chroma, ChromaError
    folder, url = DataFolder(settings), settings.research_chroma_url
    try:
        Chroma(url or folder.hold().index).close()
    except FolderBusyError:  # two processes in one Chroma folder would corrupt it
        return _chroma_in_use(folder)
    except (ChromaError, ValueError) as error:
        raise ServiceError(f"The index could not be read ({type(error).__name__}). Run `research reindex`.") from error
    finally:
        folder.release()
    return "The server replied." if url else "The index opened."


def _chroma_in_use(folder: DataFolder) -> str:
    if not (server := folder.server_url()):
        raise CaveatError("Not tried, as another command is using it.")
    with suppress(httpx.HTTPError, ValueError):
        if httpx.get(f"{server}/api/health", trust_env=False).json().get("ready"):
            return f"The server at {server} has it open."
    raise CaveatError(f"The server at {server} holds it, and is not ready. If that lasts, see `research logs`.")


def _sandbox(_: Settings) -> str:
    if fault := sandbox_fault():
        raise CaveatError(f"There is none: {fault}. Code needs approval each time, and a shared server doesn't run it.")
    return "Code runs in it."


def _tool_server_checks(settings: Settings) -> Iterator[Check]:
    async def faulty(fault: str, _: Report) -> str:
        raise ServiceError(fault)

    async def connects(server: Connection, _: Report) -> str:
        try:
            if not await server.ready(START_SECONDS):
                raise ServiceError(f"{server.fault or 'It did not start in time.'} Its own messages are in {logs}.")
        finally:
            await server.close()
        return f"It offers {counted(len(server.tools), 'tool')}."

    configs, faults = read_config(settings)
    logs = log_file(settings.research_data_dir).parent
    yield from (Check("MCP servers", partial(faulty, fault)) for fault in faults)
    for name, config in configs.items():
        yield Check(f"MCP server {name}", partial(connects, Connection(name, config, logs)))


def _disk(settings: Settings) -> str:
    folder = DataFolder(settings).path
    free = shutil.disk_usage(folder).free
    found = f"{free / GIGABYTE:.1f} GB is free for {folder}."
    if free < GIGABYTE:
        advice = "Free some space, or set RESEARCH_DATA_DIR to another disk."
        raise (ServiceError if free < LEAST_FREE_BYTES else CaveatError)(f"{found} {advice}")
    return found
