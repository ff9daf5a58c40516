"""What every provider's stream goes through, so that all of them end, fail and count alike.

LlamaIndex's integrations supply the clients. Their own streams drop chunks that report a refusal or a cut, and would
pass half a reply off as a whole one, so each provider reads its client's stream itself.
"""

import asyncio
import logging
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any, Self

import httpx
import httpx2
from llama_index.core.llms import LLM, ChatMessage, ChatResponse, ChatResponseAsyncGen, LLMMetadata
from llama_index.core.llms.callbacks import llm_chat_callback
from pydantic import PrivateAttr

from research.models.providers.native_calls import Call
from research.models.providers.service import Refusal, Service
from research.models.replies import ModelError, ModelTimeoutError, PassingError, ToolSpec, TruncatedReplyError

TRUNCATED = {"length", "max_tokens", "model_context_window_exceeded"}
WITHHELD = {"content_filter", "refusal", "safety", "recitation", "blocklist", "prohibited_content", "spii", "language"}
WHOLE = {"stop", "end_turn", "stop_sequence", "eos", "eos_token", "tool_calls", "function_call", "tool_use"}
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Piece:
    """One chunk of any provider's stream. Thinking is never in its text, and always in its count."""

    text: str = ""
    calls: Sequence[Call] = ()
    finish: str | None = None  # in the provider's own word
    prompt_tokens: int = 0  # both counts are totals so far
    output_tokens: int = 0


Pieces = AsyncGenerator[Piece | Refusal, None]


class Remote(LLM):
    """Goes before an integration's class in a provider's bases."""

    _service: Service = PrivateAttr()

    def serving(self, service: Service) -> Self:
        self._service = service
        return self

    @property
    def metadata(self) -> LLMMetadata:
        """Some integrations look the name up in a table, or ask the server."""
        return LLMMetadata(context_window=self._service.window, model_name=self._service.model, is_chat_model=True)

    def _pieces(self, messages: Sequence[ChatMessage], offered: Sequence[ToolSpec]) -> Pieces:
        """Make the request. Yield the SDK's error as a Refusal, or raise ConnectionError if there was no reply."""
        raise NotImplementedError

    @llm_chat_callback()
    async def astream_chat(
        self, messages: Sequence[ChatMessage], offered: Sequence[ToolSpec] = (), **_: Any
    ) -> ChatResponseAsyncGen:
        return self._responses(self._pieces(messages, offered))

    async def _responses(self, pieces: Pieces) -> ChatResponseAsyncGen:
        text, calls, finish = "", list[Call](), None
        counts: dict[str, int] = {}
        async with aclosing(pieces):
            while piece := await self._next(pieces):
                calls, finish = [*calls, *piece.calls], piece.finish or finish
                reported = {"prompt_tokens": piece.prompt_tokens, "completion_tokens": piece.output_tokens}
                counts = counts | {name: count for name, count in reported.items() if count}
                yield _response(text := text + piece.text, piece.text, counts)
        self._require_whole((finish or "").lower())
        for call in calls:
            action = call.as_step(text)
            yield _response(text := text + action, action, counts)

    async def _next(self, pieces: Pieces) -> Piece | None:
        """The SDKs' errors are left out of the chain, since they can quote a key, and traces record the chain."""
        service = self._service
        seconds = service.settings.research_model_timeout
        try:
            async with asyncio.timeout(seconds):  # not the socket's, which a server's keep-alive lines would reset
                piece = await anext(pieces, None)
        except TimeoutError:
            raise ModelTimeoutError(
                f"{service.label} sent nothing for {seconds:g} s. Try again, or raise RESEARCH_MODEL_TIMEOUT."
            ) from None
        except (httpx.RemoteProtocolError, httpx.ReadError, httpx2.RemoteProtocolError, httpx2.ReadError):
            raise PassingError(f"{service.label}'s reply broke off.") from None
        except (OSError, httpx.RequestError, httpx2.RequestError):
            raise PassingError(
                f"{service.label} could not be reached. Check the connection, and {service.address_name}."
            ) from None
        except (ValueError, TypeError, AttributeError) as error:  # how the SDKs meet a reply in another format
            log.warning("Unreadable reply from %s: %s", service.provider, type(error).__name__)
            raise PassingError(f"{service.label}'s reply could not be read. Check {service.address_name}.") from None
        if isinstance(piece, Refusal):
            raise service.explain(piece)
        return piece

    def _require_whole(self, finish: str) -> None:
        label = self._service.label
        if finish in TRUNCATED:
            raise TruncatedReplyError
        if finish in WITHHELD:
            raise ModelError(f"{label} withheld its reply ({finish.upper()}). Reword the question.")
        if finish not in WHOLE:
            raise PassingError(f"{label}'s reply broke off{f' ({finish[:40].upper()})' if finish else ''}.")


def _response(text: str, delta: str, counts: dict[str, int]) -> ChatResponse:
    return ChatResponse(message=ChatMessage(role="assistant", content=text), delta=delta, additional_kwargs=counts)
