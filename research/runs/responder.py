"""Gives the agent a run's question, with what came before it."""

import asyncio
from collections.abc import Callable, Sequence
from itertools import takewhile
from types import ModuleType
from typing import Any

from research.agent.background import Background, EarlierTurn
from research.events import Channel, Emit, Recalled, Report, ToolResult
from research.models.chat import ChatModel, Fallback
from research.models.heap import release_freed_memory
from research.models.loading import Loader, importing
from research.results import Result, TableExhibit
from research.runs.erasure import GONE
from research.runs.memory import Memory
from research.runs.own import Runs
from research.runs.store import Run
from research.tools.context import Services
from research.tools.workspace import Workspace
from research.web.parsing import trafilatura

TIDY_AFTER_SECONDS = 5


def _import_agent(_: Report) -> ModuleType:
    with importing:  # LlamaIndex takes seconds to import, and the page shouldn't wait for it
        import research.agent.answering
        import research.agent.deep.research
    trafilatura()  # so that the first search doesn't wait for it
    return research.agent


agent = Loader("the agent", _import_agent)


class Responder:
    def __init__(
        self,
        services: Services,
        runs: Runs,
        memory: Memory,
        workspace: Callable[[str, Sequence[str]], Workspace],
        loaders: Sequence[Loader[Any]],
    ) -> None:
        self._services = services
        self._runs = runs
        self._memory = memory
        self._workspace = workspace
        self._loaders = loaders

    async def respond(self, chain: Sequence[ChatModel], run: Run, channel: Channel) -> dict[str, object]:
        for loader in self._loaders:
            await loader.wait(channel.emit)
        models, answering, deep = Fallback(chain), agent.get().answering, agent.get().deep.research
        background = await asyncio.to_thread(self._background, run, channel.emit, models.current.is_embedded)
        context = answering.create_context(run.question, background, self._services, channel, models)
        conclusion = await (deep if run.question.mode == "deep" else answering).answer(context, background)
        self._services.knowledge.chores.add(release_freed_memory, after_seconds=TIDY_AFTER_SECONDS)
        cited = conclusion.answer
        if context.web:
            self._services.pages.credit_later(source.url for source in cited.sources if source.url)
        fields = {"answer": cited.text, "sources": cited.sources, "claims": cited.claims, "model": models.current.name}
        return {"status": conclusion.status, "notices": conclusion.notices, **fields}

    def _background(self, run: Run, emit: Emit, is_embedded: bool) -> Background:
        before = self._runs.in_conversation(run.conversation)
        before = list(takewhile(lambda other: other.id not in (run.id, run.question.repeats), before))
        earlier = [
            _to_earlier_turn(other, result) for other in before if (result := other.log.result) and result.answer
        ]
        # A deleted file counts too, since earlier answers may quote it.
        has_attachments = any(other.question.attachments for other in (*before, run))
        files = [source_id for other in (*before, run) for source_id in other.question.attachments]
        files = [source_id for source_id in dict.fromkeys(files) if self._services.knowledge.sources.find(source_id)]
        # The embedded model can't tell context from evidence, and a fresh answer shouldn't echo an old one.
        recalls = not (is_embedded or run.question.fresh or run.question.mode == "deep")
        if recalled := self._memory.recall(run.question.question, run.conversation) if recalls else []:
            emit(Recalled(runs=[past.id for past in recalled]))
        workspace = self._workspace(run.conversation, files)
        resumed = self._runs.get(run.question.resumes).log.events if run.question.resumes else ()
        exchanges = [(past.question, past.answer) for past in recalled]
        return Background(workspace, earlier, files, has_attachments, exchanges, resumed)


def _to_earlier_turn(run: Run, result: Result) -> EarlierTurn:
    tables = [
        (item.passage, exhibit)
        for event in run.log.events
        if isinstance(event, ToolResult)
        for item in event.evidence
        for exhibit in event.exhibits
        if item.passage.kind == "computed" and isinstance(exhibit, TableExhibit)
    ]
    sources = [source for source in result.sources if source.passage != GONE]
    return EarlierTurn(result.question, result.answer, sources, tables)
