"""Gemini, through LlamaIndex's Google GenAI integration."""

import json
import re
from collections.abc import Sequence
from contextlib import AsyncExitStack
from contextvars import ContextVar

import httpx
from google.genai import Client, errors, types
from llama_index.core.llms import ChatMessage
from llama_index.llms.google_genai import GoogleGenAI
from llama_index.llms.google_genai.utils import prepare_chat_params

from research.models.providers.native_calls import Call
from research.models.providers.remote import Piece, Pieces, Remote
from research.models.providers.service import Refusal, Service
from research.models.replies import ModelError, ToolSpec
from research.models.retry_after import retry_after
from research.settings import Settings

ADDRESS = "https://generativelanguage.googleapis.com"
WINDOW = 1_048_576
# No temperature: current models have deprecated it.
CONFIG = types.GenerateContentConfig(
    max_output_tokens=16_384,  # thinking spends these too
    automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True, maximum_remote_calls=None),
)
RETRY_DELAY = re.compile(r'"retryDelay": "([\d.]+)s"')
# The SDK leaves an abandoned stream open, and the model would write on at the user's cost.
open_replies: ContextVar[AsyncExitStack] = ContextVar("open_replies")


class Gemini(Remote, GoogleGenAI):
    def __init__(self, model: str, client: Client) -> None:
        """Skips the stock constructor, which drops the key and goes to Vertex AI if the environment mentions that."""
        super(GoogleGenAI, self).__init__(model=model, max_retries=0)
        self._client = client

    async def _pieces(self, messages: Sequence[ChatMessage], offered: Sequence[ToolSpec]) -> Pieces:
        question, chat, _ = await prepare_chat_params(
            self.model, list(messages), "inline", self._client, generation_config=CONFIG
        )
        try:
            async with AsyncExitStack() as opened:
                open_replies.set(opened)
                async for chunk in await self._client.aio.models.generate_content_stream(
                    model=self.model, contents=[*chat["history"], question], config=chat["config"]
                ):
                    yield _piece(chunk)
        except errors.APIError as error:
            details = json.dumps(error.details)
            delay = RETRY_DELAY.search(details)
            header = getattr(error.response, "headers", {}).get("retry-after")
            yield Refusal(error.code, error.message or "", details, retry_after(delay[1] if delay else header))


async def _close_later(response: httpx.Response) -> None:
    open_replies.get().push_async_callback(response.aclose)


def _piece(chunk: types.GenerateContentResponse) -> Piece:
    if chunk.prompt_feedback and (reason := chunk.prompt_feedback.block_reason):
        raise ModelError(f"Gemini blocked the request ({reason.value}). Reword the question.")
    candidate = (chunk.candidates or [types.Candidate()])[0]
    parts = (candidate.content and candidate.content.parts) or []
    calls = [part.function_call for part in parts if part.function_call]
    used = chunk.usage_metadata or types.GenerateContentResponseUsageMetadata()
    return Piece(
        text="".join(part.text for part in parts if part.text and not part.thought),
        calls=[Call(call.name or "", json.dumps(call.args or {})) for call in calls],
        finish=candidate.finish_reason.value if candidate.finish_reason else None,
        prompt_tokens=used.prompt_token_count or 0,
        output_tokens=(used.candidates_token_count or 0) + (used.thoughts_token_count or 0),
    )


def connect(name: str, key: str | None, settings: Settings) -> Gemini:
    service = Service("gemini", "Gemini", name, WINDOW, settings)
    options = types.HttpOptions(
        base_url=settings.google_gemini_base_url or ADDRESS,
        # Over aiohttp, its other choice, the SDK sleeps and retries unasked.
        httpx_async_client=httpx.AsyncClient(timeout=None, event_hooks={"response": [_close_later]}),
    )
    return Gemini(name, Client(vertexai=False, api_key=service.checked(key), http_options=options)).serving(service)
