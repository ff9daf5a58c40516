"""Ollama's native API, through its LlamaIndex integration. Its OpenAI route can't set the context size."""

import json
from collections.abc import Sequence
from typing import Any

import httpx
import ollama
from llama_index.core.llms import ChatMessage
from llama_index.llms.ollama import Ollama as StockOllama

from research.errors import BadInputError
from research.models.providers.native_calls import Call, declared, is_gpt_oss
from research.models.providers.remote import Piece, Pieces, Remote
from research.models.providers.service import Refusal, Service
from research.models.replies import ToolSpec
from research.settings import Settings

ADDRESS = "127.0.0.1:11434"
WINDOW = 8_192


class Client(ollama.AsyncClient):
    async def _request(self, *args: Any, **kwargs: Any) -> Any:
        """Left alone, the server fits a long prompt by dropping messages, the question too, and says nothing."""
        kwargs["json"] |= {"truncate": False, "shift": False}
        return await super()._request(*args, **kwargs)


class Ollama(Remote, StockOllama):
    async def _pieces(self, messages: Sequence[ChatMessage], offered: Sequence[ToolSpec]) -> Pieces:
        try:
            async for chunk in await self.async_client.chat(
                self.model,
                list(self._convert_to_ollama_messages(messages)),
                tools=declared(self.model, offered),
                think=self.thinking,
                options={name: value for name, value in self._model_kwargs.items() if value is not None},
                stream=True,
            ):
                calls = (call.function for call in chunk.message.tool_calls or [])
                yield Piece(
                    text=chunk.message.content or "",
                    calls=[Call(call.name, json.dumps(call.arguments)) for call in calls],
                    finish=chunk.done_reason or "stop" if chunk.done else None,
                    prompt_tokens=chunk.prompt_eval_count or 0,
                    output_tokens=chunk.eval_count or 0,
                )
        except ollama.ResponseError as error:
            yield Refusal(error.status_code if error.status_code > 0 else None, str(error.error))


def connect(name: str, key: str | None, settings: Settings) -> Ollama:
    service = Service("ollama", "Ollama", name, WINDOW, settings)
    try:
        client = Client(settings.ollama_host or ADDRESS)
    except (ValueError, httpx.InvalidURL):
        raise BadInputError(f"OLLAMA_HOST is not an address. Write it like {ADDRESS}.") from None
    return Ollama(
        model=name,
        async_client=client,
        context_window=service.window,
        temperature=settings.research_temperature,
        thinking="low" if is_gpt_oss(name) else None,  # a model that can't think refuses any value
        additional_kwargs={"num_predict": service.window // 2},  # small models can repeat themselves for ever
    ).serving(service)
