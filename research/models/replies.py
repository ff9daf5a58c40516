"""Gets one whole reply from any chat model: streamed, counted, and retried where that can help."""

import asyncio
import logging
import random
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from research.errors import ServiceError
from research.events import Emit, Notice
from research.models.keyring import Keyring
from research.results import Usage

if TYPE_CHECKING:
    from llama_index.core.llms import LLM, ChatMessage

ATTEMPTS = 4
FIRST_WAIT_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 60
# With another model to fall back to, waiting long is the worse choice.
ATTEMPTS_BEFORE_FALLBACK = 2
LONGEST_WAIT_BEFORE_FALLBACK = 5
log = logging.getLogger(__name__)


class ModelError(ServiceError):
    """The model gave no reply. Another model may."""


class PassingError(ModelError):
    """A failure that another try may not meet. `delay` is the wait that the server asked for."""

    def __init__(self, message: str, delay: float | None = None) -> None:
        super().__init__(message)
        self.delay = delay


class RateLimitError(PassingError):
    """Another key may work at once, and this one after the delay."""


class KeyRefusedError(ModelError):
    """The key is wrong, or its quota is spent. Another key may work, and waiting won't."""


class ModelTimeoutError(ModelError):
    """The model sent nothing for RESEARCH_MODEL_TIMEOUT seconds."""


class OverflowedError(ModelError):
    """The prompt is more than the model takes. A shorter one may work."""


class TruncatedReplyError(Exception):
    """Raised by a stream after its last text, when the model ran out of output tokens."""


def estimate_tokens(text: str) -> int:
    """Errs high for English. Counting bytes keeps it safe for scripts that take a token a character."""
    return len(text.encode()) * 2 // 7 + 1


def strip_thinking(reply: str) -> str:
    """Remove a leading <think> block, whether or not it is complete."""
    before, closed, after = reply.partition("</think>")
    if closed and "Answer:" not in before.partition("<think>")[0]:
        return after
    return "" if reply.lstrip().startswith("<think>") else reply


@dataclass(frozen=True)
class ToolSpec:
    """For a model that insists on native tool calls."""

    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema


@dataclass
class Reply:
    text: str = ""
    truncated: bool = False


def unwatched(_: str) -> bool:
    return False


@dataclass(frozen=True)
class Caller:
    model: str
    keyring: Keyring
    usage: Usage
    emit: Emit
    has_fallback: bool = False

    @property
    def llm(self) -> "LLM":
        return self.keyring.clients[0]

    @property
    def is_embedded(self) -> bool:
        return self.model.startswith("local:")

    @property
    def context_tokens(self) -> int:
        return self.llm.metadata.context_window

    def with_fallback(self) -> Self:
        return replace(self, has_fallback=True)

    async def reply(
        self, messages: Sequence["ChatMessage"], watch: Callable[[str], bool] = unwatched, **options: Any
    ) -> Reply:
        """`watch` sees the text so far, starting again from "" on each try, and returns True to cut the reply off.

        The options are `grammar`, a Lark grammar for the embedded model, and `offered`, a list of ToolSpec.
        """
        attempts = ATTEMPTS_BEFORE_FALLBACK if self.has_fallback else ATTEMPTS
        longest_wait = LONGEST_WAIT_BEFORE_FALLBACK if self.has_fallback else LONGEST_WAIT_SECONDS
        attempt = 1
        while True:
            try:
                return self._named_if_empty(await self._with_each_key(messages, watch, options))
            except PassingError as error:
                backoff = round(FIRST_WAIT_SECONDS * 2 ** (attempt - 1) * random.uniform(0.8, 1.2), 1)
                delay = backoff if error.delay is None else error.delay
                if delay > longest_wait:
                    raise ModelError(f"{error} It asks for a wait of {delay:g} s.") from error
                if attempt == attempts:
                    raise ModelError(f"{error} It was tried {attempts} times.") from error
                self.emit(Notice(text=f"{error} Trying again in {delay:g} s."))
                await asyncio.sleep(delay)
                attempt += 1

    def _named_if_empty(self, reply: Reply) -> Reply:
        """With no other model to turn to, the agent's correction is likelier to help than the same prompt again."""
        if reply.text.strip():
            return reply
        name = self.model.partition(":")[2]
        if reply.truncated:
            raise ModelError(
                f"The model {name} used all its room before it wrote a reply. "
                "Raise RESEARCH_CONTEXT_TOKENS, or choose another model."
            )
        message = f"The model {name} sent an empty reply."
        if self.has_fallback:
            raise PassingError(message)
        self.emit(Notice(text=message))
        return reply

    async def _with_each_key(
        self,
        messages: Sequence["ChatMessage"],
        watch: Callable[[str], bool],
        options: dict[str, Any],
    ) -> Reply:
        places = self.keyring.order()
        failures: list[ModelError] = []
        for place in places:
            if failures:
                self.emit(Notice(text=f"{failures[-1]} Trying key {place + 1} of {len(self.keyring.clients)}."))
            try:
                reply = await self._stream(self.keyring.clients[place], messages, watch, options)
            except RateLimitError as error:
                self.keyring.rest(place, LONGEST_WAIT_SECONDS if error.delay is None else error.delay)
                failures.append(error)
            except KeyRefusedError as error:
                self.keyring.refuse(place)
                failures.append(error)
            else:
                self.keyring.rest(place, 0)
                return reply
        limited = [failure for failure in failures if isinstance(failure, RateLimitError)]
        if limited:
            raise min(limited, key=lambda failure: failure.delay or 0)
        raise failures[-1]

    async def _stream(
        self, llm: "LLM", messages: Sequence["ChatMessage"], watch: Callable[[str], bool], options: dict[str, Any]
    ) -> Reply:
        reply, started, outcome = Reply(), time.monotonic(), "stopped"
        counts: dict[str, int] = {}
        watch("")
        try:
            async with aclosing(await llm.astream_chat(messages, **options)) as chunks:
                async for chunk in chunks:
                    counts |= {name: count for name, count in chunk.additional_kwargs.items() if count}
                    reply.text += chunk.delta or ""
                    if chunk.delta and watch(reply.text):
                        break
            outcome = "replied"
        except TruncatedReplyError:
            reply.truncated, outcome = True, "truncated"
        except ModelError as error:
            outcome = type(error).__name__
            raise
        finally:
            sent = received = 0
            if reply.text or counts or outcome in ("replied", "truncated"):  # a reply that broke off is paid for too
                sent = counts.get("prompt_tokens") or estimate_tokens("".join(m.content or "" for m in messages))
                received = counts.get("completion_tokens") or estimate_tokens(reply.text)
            self.usage.count(self.model, 1, sent, received)
            facts = {"model": self.model, "outcome": outcome, "prompt_tokens": sent, "output_tokens": received}
            log.info("Model call", extra={"facts": facts | {"seconds": round(time.monotonic() - started, 3)}})
        return reply
