"""The embedded model as a LlamaIndex LLM."""

import asyncio
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from llama_index.core.llms import (
    ChatMessage,
    ChatResponse,
    ChatResponseAsyncGen,
    CompletionResponse,
    CompletionResponseGen,
    CustomLLM,
    LLMMetadata,
)
from pydantic import PrivateAttr

from research.models.embedded.engine import MAX_REPLY_TOKENS, Engine
from research.models.grammars import ANY_TEXT
from research.models.replies import TruncatedReplyError


class EmbeddedLLM(CustomLLM):
    _engine: Engine = PrivateAttr()
    _worker: ThreadPoolExecutor = PrivateAttr(default_factory=lambda: ThreadPoolExecutor(1, "embedded-model"))

    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self._engine = engine

    @property
    def metadata(self) -> LLMMetadata:
        return LLMMetadata(context_window=self._engine.window, num_output=MAX_REPLY_TOKENS, is_chat_model=True)

    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        raise NotImplementedError("The embedded model only streams chats.")

    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponseGen:
        raise NotImplementedError("The embedded model only streams chats.")

    async def astream_chat(
        self, messages: Sequence[ChatMessage], grammar: str = ANY_TEXT, **kwargs: Any
    ) -> ChatResponseAsyncGen:
        """Stream a reply that matches the Lark `grammar`. Replies wait their turn."""
        return self._stream(self._engine.prompt([(m.role.value, m.content or "") for m in messages]), grammar)

    async def _stream(self, prompt: list[int], grammar: str) -> ChatResponseAsyncGen:
        loop, cancelled = asyncio.get_running_loop(), threading.Event()
        arrivals: asyncio.Queue[list[int] | None] = asyncio.Queue()

        def generate() -> None:
            for tokens in self._engine.generate(prompt, grammar, cancelled):
                loop.call_soon_threadsafe(arrivals.put_nowait, tokens)

        job = loop.run_in_executor(self._worker, generate)
        job.add_done_callback(lambda _: arrivals.put_nowait(None))
        reply: list[int] = []
        text = ""
        try:
            while (tokens := await arrivals.get()) is not None:
                reply += tokens
                before, text = text, self._engine.text(reply)
                yield ChatResponse(
                    message=ChatMessage(role="assistant", content=text),
                    delta=text[len(before) :],
                    additional_kwargs={"prompt_tokens": len(prompt), "completion_tokens": len(reply)},
                )
            await job
        finally:
            cancelled.set()
            job.cancel()
        if len(reply) >= MAX_REPLY_TOKENS:
            raise TruncatedReplyError
