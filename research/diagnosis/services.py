"""Checks of the chat models and the search providers, with each of their keys."""

import asyncio
from collections.abc import Iterator
from functools import partial

import httpx
from pydantic import SecretStr

from research.access import MODEL_SERVICES, SEARCH_SERVICES
from research.diagnosis.findings import CaveatError, Check, progress_only
from research.events import ApprovalDecision, ApprovalRequest, Channel, Report
from research.models.chat import ChatModel
from research.models.loading import importing
from research.questions import Filters
from research.settings import EMBEDDED_MODEL, SearchName, Settings
from research.web import providers
from research.web.search import PROVIDER_SECONDS


def service_checks(settings: Settings, download: bool) -> Iterator[Check]:
    for model in settings.offered_models:
        if model != EMBEDDED_MODEL or model in settings.chat_models:
            yield from model_checks(settings, model, download)
    for search in settings.searches:
        yield from search_checks(settings, search)


def model_checks(settings: Settings, model: str, download: bool = False) -> Iterator[Check]:
    for which, narrowed in _with_each_key(settings, MODEL_SERVICES[model.partition(":")[0]].key):
        yield Check(f"Model {model}{which}", partial(_replies, narrowed, model, download))


def search_checks(settings: Settings, search: SearchName) -> Iterator[Check]:
    service = SEARCH_SERVICES[search]
    for which, narrowed in _with_each_key(settings.model_copy(update={"research_search": [search]}), service.key):
        yield Check(f"Search {service.label}{which}", partial(_searches, narrowed))


def _with_each_key(settings: Settings, setting: str | None) -> list[tuple[str, Settings]]:
    """Rotation would hide a bad key behind a good one."""
    if not setting or len(keys := settings.api_keys(setting)) < 2:
        return [("", settings)]
    return [
        (f", key {number} of {len(keys)}", settings.model_copy(update={setting: SecretStr(key)}))
        for number, key in enumerate(keys, 1)
    ]


async def _refuse(_: ApprovalRequest) -> ApprovalDecision:
    return ApprovalDecision(approved=False)


async def _replies(settings: Settings, name: str, download: bool, report: Report) -> str:
    model = ChatModel(name, settings)
    if model.pending_download and not download:
        raise CaveatError(
            f"Not tried. The first question, or `research doctor --download`, fetches {model.pending_download}."
        )
    caller = await model.caller(Channel(progress_only(report), _refuse))
    with importing:
        from llama_index.core.llms import ChatMessage
    messages = [ChatMessage(role="system", content="Be brief."), ChatMessage(role="user", content="Say OK.")]
    async with asyncio.timeout(settings.research_model_timeout):
        # As if it had a fallback, so that it gives up soon.
        await caller.with_fallback().reply(messages, lambda so_far: len(so_far.strip()) > 50)
    return "It replied."


async def _searches(settings: Settings, _: Report) -> str:
    async with httpx.AsyncClient(timeout=PROVIDER_SECONDS) as http:
        (provider,) = providers.configured(settings, http)
        try:
            hits = await asyncio.wait_for(provider.search("Solar System", Filters()), PROVIDER_SECONDS)
        finally:
            await provider.close()
    if not hits:
        raise CaveatError("It replied, but found nothing for “Solar System”.")
    return "It found results."
