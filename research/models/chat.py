"""Loads the chat models that the settings name, and falls back from one to the next."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import cache, partial
from importlib import import_module
from typing import TYPE_CHECKING, TypeVar

from research.errors import BadInputError, ServiceError
from research.events import Channel, Notice, Report
from research.models.hub import converted, converted_folder
from research.models.keyring import Keyring
from research.models.loading import Loader, importing
from research.models.replies import Caller, ModelError
from research.settings import EMBEDDED_MODEL, PROVIDERS, Settings, model_name

if TYPE_CHECKING:
    from llama_index.core.llms import LLM

T = TypeVar("T")
CONVERTER = "research.models.embedded.convert_llama"
EMBEDDED_DOWNLOAD = "5.1 GB"


class ChatModel:
    def __init__(self, name: str, settings: Settings) -> None:
        self.name = name
        self.provider, _, self._model = name.partition(":")
        self.is_embedded = self.provider == "local"
        self.is_slow = self.provider in ("local", "ollama")  # it writes one reply at a time, on the user's own hardware
        self.short_name = self._model.rpartition("/")[2]
        self._settings = settings
        self.loader: Loader[Keyring] = (
            _embedded(self._model) if self.is_embedded else Loader(self.short_name, self._connect)
        )

    @property
    def pending_download(self) -> str | None:
        """What the first question will download, if anything."""
        if not self.is_embedded or converted_folder(self._model, CONVERTER).exists():
            return None
        return EMBEDDED_DOWNLOAD if self.name == EMBEDDED_MODEL else "its weights"

    async def caller(self, channel: Channel) -> Caller:
        return Caller(self.name, await self.loader.wait(channel.emit), channel.usage, channel.emit)

    def _connect(self, _: Report) -> Keyring:
        with importing:  # each SDK takes about a second, so only the ones in use are imported
            connect = import_module(f"research.models.providers.{self.provider}").connect
        keys: Sequence[str | None] = self._settings.api_keys(PROVIDERS[self.provider].key) or [None]
        return Keyring([connect(self._model, key, self._settings) for key in keys])


class ChatModels:
    """The models that a conversation may choose."""

    def __init__(self, settings: Settings) -> None:
        self.offered = {name: ChatModel(name, settings) for name in settings.offered_models}
        self._listed = settings.chat_models
        self.default = self.offered[self._listed[0]]

    def chain(self, chosen: str | None) -> list[ChatModel]:
        """A model and its fallbacks: only those listed after it, so a local one never falls back unasked."""
        try:
            name = model_name(chosen) if chosen else self.default.name
        except ValueError:
            name = ""
        if name not in self.offered:
            raise BadInputError(f"That model is not set up here. Choose one of {', '.join(self.offered)}.")
        later = self._listed[self._listed.index(name) + 1 :] if name in self._listed else []
        return [self.offered[name] for name in (name, *later)]


class Fallback:
    """One run's way down its list of models. A model that has failed is not asked again in that run."""

    def __init__(self, models: Sequence[ChatModel]) -> None:
        self._models = list(models)
        self._failures: list[str] = []

    @property
    def current(self) -> ChatModel:
        return self._models[0]

    async def load(self, channel: Channel) -> int:
        """Wait for the first model that loads, and return its context window in tokens.

        Call it before a time limit starts, as it may be a download.
        """
        return await self.attempt(channel, lambda caller: asyncio.sleep(0, caller.context_tokens))

    async def attempt(self, channel: Channel, job: Callable[[Caller], Awaitable[T]]) -> T:
        """`job` builds its prompt for the model that it is given, since windows and abilities differ."""
        while True:
            model = self.current
            try:
                return await job(await self._caller(model, channel))
            except ModelError as error:
                if model is not self.current:  # a parallel branch has moved on already
                    continue
                if len(self._models) == 1:
                    raise ModelError(" ".join(dict.fromkeys([*self._failures, str(error)]))) from error
                self._failures.append(str(error))
                del self._models[0]
                channel.emit(Notice(text=f"{error} Falling back to {self.current.short_name}."))

    async def _caller(self, model: ChatModel, channel: Channel) -> Caller:
        try:
            caller = await model.caller(channel)
        except (BadInputError, ServiceError) as error:  # such as a missing key, or a failed download
            raise ModelError(str(error)) from error
        return caller.with_fallback() if len(self._models) > 1 else caller


@cache
def _embedded(repo: str) -> Loader[Keyring]:
    return Loader(repo.rpartition("/")[2], partial(_load_embedded, repo))


def _load_embedded(repo: str, report: Report) -> Keyring:
    folder = converted(repo, CONVERTER, report)
    with importing:
        from research.models.embedded.engine import Engine
        from research.models.embedded.llm import EmbeddedLLM
    llm: LLM = EmbeddedLLM(Engine(folder))
    return Keyring([llm])
