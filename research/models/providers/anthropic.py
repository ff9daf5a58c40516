"""Claude, through LlamaIndex's Anthropic integration."""

from collections.abc import Sequence
from typing import Any

import anthropic
from anthropic.types import Usage
from llama_index.core.llms import ChatMessage
from llama_index.llms.anthropic import Anthropic as StockAnthropic

from research.models.providers.native_calls import Call
from research.models.providers.remote import Piece, Pieces, Remote
from research.models.providers.service import Refusal, Service
from research.models.replies import ToolSpec
from research.models.retry_after import retry_after
from research.settings import Settings

ADDRESS = "https://api.anthropic.com"
WINDOW = 200_000
MAX_OUTPUT_TOKENS = 16_384  # thinking spends these too


class Anthropic(Remote, StockAnthropic):
    async def _pieces(self, messages: Sequence[ChatMessage], offered: Sequence[ToolSpec]) -> Pieces:
        # The integration's converter calls a type that this SDK has made a union, and so fails on every message.
        turns: list[Any] = [{"role": m.role.value, "content": m.content} for m in messages if m.role != "system"]
        system = "\n".join(m.content or "" for m in messages if m.role == "system")
        calls: dict[int, Call] = {}  # by content block index
        try:
            # No temperature: current models refuse one.
            async with await self._aclient.messages.create(
                model=self.model,
                messages=turns,
                system=system or anthropic.omit,
                max_tokens=self.max_tokens,
                stream=True,
            ) as events:
                async for event in events:
                    if event.type == "content_block_start" and event.content_block.type == "tool_use":
                        calls[event.index] = Call(event.content_block.name, "")
                    if event.type == "content_block_delta" and (call := calls.get(event.index)):
                        calls[event.index] = Call(call.name, call.arguments + getattr(event.delta, "partial_json", ""))
                    yield _piece(event)
        except anthropic.APIConnectionError as error:
            raise error.__cause__ or ConnectionError() from None
        except anthropic.APIStatusError as error:
            yield _refusal(error)
        yield Piece(calls=list(calls.values()))


def _piece(event: anthropic.types.RawMessageStreamEvent) -> Piece:
    if event.type == "message_start":
        return Piece(prompt_tokens=_prompt_tokens(event.message.usage))
    if event.type == "message_delta":
        return Piece(finish=event.delta.stop_reason, output_tokens=event.usage.output_tokens)
    if event.type == "content_block_delta" and event.delta.type == "text_delta":
        return Piece(event.delta.text)
    return Piece()


def _prompt_tokens(used: Usage) -> int:
    return used.input_tokens + (used.cache_read_input_tokens or 0) + (used.cache_creation_input_tokens or 0)


def _refusal(error: anthropic.APIStatusError) -> Refusal:
    fault: Any = error.body.get("error") if isinstance(error.body, dict) else error.body
    message = fault.get("message") if isinstance(fault, dict) else fault
    status = None if error.response.is_success else error.status_code
    return Refusal(status, str(message or ""), str(fault), retry_after(error.response.headers.get("retry-after")))


def connect(name: str, key: str | None, settings: Settings) -> Anthropic:
    service = Service("anthropic", "Anthropic", name, WINDOW, settings)
    return Anthropic(
        model=name,
        api_key=service.checked(key),
        base_url=settings.anthropic_base_url or ADDRESS,
        max_tokens=MAX_OUTPUT_TOKENS,
        max_retries=0,
    ).serving(service)
