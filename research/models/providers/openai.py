"""Any server that speaks OpenAI's chat completions, through LlamaIndex's OpenAI-like integration."""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing
from typing import Any

import openai
from llama_index.core.llms import ChatMessage
from llama_index.llms.openai.utils import is_chatcomp_api_supported, to_openai_message_dicts
from llama_index.llms.openai_like import OpenAILike
from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDelta

from research.errors import BadInputError
from research.models.providers.native_calls import Call, declared, failed_call
from research.models.providers.remote import Piece, Pieces, Remote
from research.models.providers.service import Refusal, Service
from research.models.replies import ToolSpec
from research.models.retry_after import retry_after
from research.settings import Settings

ADDRESS = "https://api.openai.com/v1"
WINDOW = 128_000
UNKNOWN_SERVERS_WINDOW = 16_384  # the protocol has no way to ask
REFUSES_TEMPERATURE = re.compile(r"(.*/)?(o\d|gpt-[5-9])")


class _Ending:
    """Watches for [DONE], which a cut stream lacks. The SDK ends alike with or without it."""

    def __init__(self, chunks: Any) -> None:
        self.is_done = False
        self._events, chunks._iter_events = chunks._iter_events, self._watched

    async def _watched(self) -> AsyncIterator[Any]:
        async with aclosing(self._events()) as events:
            async for event in events:
                self.is_done = self.is_done or event.data.startswith("[DONE]")
                yield event


class OpenAICompatible(Remote, OpenAILike):
    async def _pieces(self, messages: Sequence[ChatMessage], offered: Sequence[ToolSpec]) -> Pieces:
        request = self._get_model_kwargs(
            messages=to_openai_message_dicts(messages, model=self.model),
            tools=declared(self.model, offered) or openai.omit,
            stream=True,
            stream_options={"include_usage": True},
        )
        calls: dict[tuple[int | None, str | None], Call] = {}
        call_ids: dict[int | None, str] = {}  # by index; some servers give parallel calls one index
        refused = ""
        has_finish = False
        try:
            async with await self._get_aclient().chat.completions.create(**request) as chunks:
                ending = _Ending(chunks)
                async for chunk in chunks:
                    choice = chunk.choices[0] if chunk.choices else None
                    delta = (choice and choice.delta) or ChoiceDelta()
                    for call in delta.tool_calls or []:
                        if call.id:
                            call_ids[call.index] = call.id
                        if call.function:
                            so_far = calls.get(key := (call.index, call_ids.get(call.index)), Call("", ""))
                            arguments = so_far.arguments + (call.function.arguments or "")
                            calls[key] = Call(so_far.name or call.function.name or "", arguments)
                    refused += delta.refusal or ""
                    finish = "refusal" if refused else choice.finish_reason if choice else None
                    yield Piece(delta.content or "", (), finish, *_token_counts(chunk))
                    has_finish = has_finish or bool(finish)
            is_custom = self._service.provider == "openai" and self._service.settings.openai_base_url
            if is_custom and ending.is_done and not has_finish:  # some servers never give a reason
                yield Piece(finish="stop")
        except openai.APIConnectionError as error:
            raise error.__cause__ or ConnectionError() from None
        except openai.APIError as error:
            yield _failure(error)
        yield Piece(calls=[call for call in calls.values() if call.name])


def _token_counts(chunk: ChatCompletionChunk) -> tuple[int, int]:
    """Groq has its own place for them, and some servers count thinking in the total alone."""
    used = chunk.usage.model_dump() if chunk.usage else (getattr(chunk, "x_groq", None) or {}).get("usage") or {}
    prompt, written, total = (int(used.get(f"{part}_tokens") or 0) for part in ("prompt", "completion", "total"))
    return prompt, max(written, total - prompt)


def _failure(error: openai.APIError) -> Piece | Refusal:
    body: dict[str, Any] = error.body if isinstance(error.body, dict) else {"message": error.body}
    if body.get("code") == "tool_use_failed":
        call = failed_call(str(body.get("failed_generation")))
        return Piece(calls=[call] if call else [], finish="tool_calls" if call else "tool_use_failed")
    message, codes = str(body.get("message") or body.get("detail") or ""), f"{body.get('code')} {body.get('type')}"
    if isinstance(error, openai.APIStatusError):
        return Refusal(error.status_code, message, codes, retry_after(error.response.headers.get("retry-after")))
    status = body.get("status_code") or body.get("code")
    return Refusal(status if isinstance(status, int) else None, message, codes)


def sampling(name: str, settings: Settings) -> dict[str, Any]:
    """The integration sends a temperature of its own unless told to leave it out."""
    is_taken = settings.research_temperature is not None and not REFUSES_TEMPERATURE.match(name)
    return {"temperature": settings.research_temperature if is_taken else openai.omit}


def connect(name: str, key: str | None, settings: Settings) -> OpenAICompatible:
    if address := settings.openai_base_url:
        service = Service("openai", "The model server", name, UNKNOWN_SERVERS_WINDOW, settings)
        key = key or "no-key-is-set"
    else:
        service = Service("openai", "OpenAI", name, WINDOW, settings)
    if not is_chatcomp_api_supported(name):
        raise BadInputError(f"OpenAI does not serve {name} over chat completions. Choose another model.")
    client = openai.AsyncOpenAI(api_key=service.checked(key), base_url=address or ADDRESS, max_retries=0, timeout=None)
    return OpenAICompatible(
        model=name,
        api_key=client.api_key,
        api_base=str(client.base_url),
        async_openai_client=client,
        additional_kwargs=sampling(name, settings),
    ).serving(service)
