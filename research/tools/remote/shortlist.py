"""Keeps the prompt short: of many tools from MCP servers, it lists the few that suit the question."""

import asyncio
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from research.events import Outcome
from research.models.embedding import Embedder
from research.models.encoder import Floats
from research.models.loading import Loader
from research.tools.context import ToolContext
from research.tools.executor import ToolExecutor
from research.tools.tool import Tool

LISTED = 6


@lru_cache(maxsize=4)
def _vectors(embedder: Loader[Embedder], texts: tuple[str, ...]) -> Floats:
    return np.array(embedder.get().passages(list(texts)))


def likeness(run: ToolContext, query: str, tools: Sequence[Tool]) -> Floats:
    """The cosine similarity of each tool's description, and one more for a tool that the query names."""
    embedder = run.services.knowledge.embedder
    texts = tuple(f"{tool.name.replace('_', ' ')}: {tool.description}" for tool in tools)
    return _vectors(embedder, texts) @ embedder.get().query(query) + np.array([tool.name in query for tool in tools])


def best_for(run: ToolContext, query: str, tools: Sequence[Tool]) -> list[str]:
    return [tools[place].name for place in np.argsort(-likeness(run, query, tools))[:LISTED]]


async def add_shortlisted(executor: ToolExecutor, tools: Sequence[Tool]) -> None:
    async def find_tools(run: ToolContext, query: str) -> Outcome:
        """List more tools, for a job that none of these can do."""
        names = await asyncio.to_thread(best_for, run, query, tools)
        executor.unlisted -= {*names}
        return Outcome(message=f"These are now in the list of tools: {', '.join(names)}.")

    executor.tools |= {tool.name: tool for tool in tools}
    if len(tools) > LISTED + 1:
        best = await asyncio.to_thread(best_for, executor.context, executor.context.query, tools)
        executor.unlisted = {tool.name for tool in tools} - {*best}
        executor.tools["find_tools"] = Tool(find_tools)
