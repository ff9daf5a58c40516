"""Groq, through its LlamaIndex integration, which speaks OpenAI's protocol."""

import openai
from llama_index.llms.groq import Groq as StockGroq

from research.models.providers.native_calls import is_gpt_oss
from research.models.providers.openai import OpenAICompatible, sampling
from research.models.providers.service import Service
from research.settings import Settings

ADDRESS = "https://api.groq.com"
# The free tier refuses a request whose prompt, tools and `max_tokens` come to more than 8,000 tokens.
# The window holds the prompt and the reply, and what is left is for the declared tools.
WINDOW = 6_000
MOST_OUTPUT_TOKENS = 4_000


class Groq(OpenAICompatible, StockGroq):
    pass


class Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """Without OpenAI's organisation, project and custom headers, which the SDK takes from the environment."""
        return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": self.user_agent}


def connect(name: str, key: str | None, settings: Settings) -> OpenAICompatible:
    service = Service("groq", "Groq", name, WINDOW, settings)
    address = f"{(settings.groq_base_url or ADDRESS).rstrip('/').removesuffix('/openai/v1')}/openai/v1"
    client = Client(api_key=service.checked(key), base_url=address, max_retries=0, timeout=None)
    room = min(service.window // 4, MOST_OUTPUT_TOKENS)
    thinking = {"reasoning_effort": "low"} if is_gpt_oss(name) and room < MOST_OUTPUT_TOKENS else {}
    return Groq(
        model=name,
        api_key=key,
        api_base=address,
        async_openai_client=client,
        max_tokens=room,
        additional_kwargs=sampling(name, settings) | thinking,
    ).serving(service)
