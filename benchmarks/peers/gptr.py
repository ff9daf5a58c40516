"""GPT Researcher 0.16.1, with its defaults but for the addresses."""

import asyncio
import os
from collections.abc import Callable
from typing import Any

from gpt_researcher import GPTResearcher
from gpt_researcher.retrievers import TavilySearch

WEB = os.environ["OFFLINE_WEB"]
os.environ.update(
    OPENAI_BASE_URL=f"{WEB}/v1", OPENAI_API_KEY="unused", TAVILY_API_KEY="unused", ALLOW_PRIVATE_URLS="true"
)
# It has no setting for this address, and its constructor assigns the real one.
TavilySearch.base_url = property(lambda _: f"{WEB}/search", lambda *_: None)


class Watcher:
    """Takes the place of its page's websocket."""

    def __init__(self, on_text: Callable[[], None]) -> None:
        self._on_text = on_text

    async def send_json(self, message: dict[str, Any]) -> None:
        if message.get("type") == "report":
            self._on_text()


def quick_search(question: str, _: Callable[[], None]) -> str:
    return asyncio.run(GPTResearcher(question).quick_search(question, aggregated_summary=True))


def report(question: str, on_text: Callable[[], None]) -> str:
    async def work() -> str:
        researcher = GPTResearcher(question, websocket=Watcher(on_text))
        await researcher.conduct_research()
        return await researcher.write_report()

    return asyncio.run(work())
