"""The LLM that the ReActAgent calls: the run's model, with retries, streaming to the run's log and early checking."""

import re
from collections.abc import Sequence
from typing import Any

from llama_index.core.llms import ChatMessage, ChatResponse, CustomLLM, LLMMetadata

from research.agent.grammar import build_step_grammar
from research.agent.head_start import HeadStart
from research.agent.live import LiveText
from research.agent.state import RunState
from research.agent.steps import NO_ACTION
from research.agent.tool_selection import list_described_tools
from research.models.replies import estimate_tokens

# After its answer, the embedded model tends to add remarks or further steps. Lists and tables are kept.
ANSWER_START = re.compile(rf"({NO_ACTION}\n)?Answer:")
EXTRA_STEP = re.compile(r"\n+(Action|Observation)( Input)?:")
EXTRA_PARAGRAPH = re.compile(rf"{EXTRA_STEP.pattern}|(?<![:\n])\n\n+[^\n\d|*-]")


class StepLLM(CustomLLM):
    state: Any  # a RunState, which Pydantic must not validate or copy
    caller: Any  # a Caller
    prompt_tokens: int = 0  # estimated, of the last request

    @property
    def metadata(self) -> LLMMetadata:
        return self.caller.llm.metadata

    def complete(self, *_: Any, **__: Any) -> Any:
        raise NotImplementedError("The agent calls only achat.")

    def stream_complete(self, *_: Any, **__: Any) -> Any:
        raise NotImplementedError("The agent calls only achat.")

    async def achat(self, messages: Sequence[ChatMessage], **_: Any) -> ChatResponse:
        state: RunState = self.state
        self.prompt_tokens = sum(estimate_tokens(message.content or "") for message in messages)
        # An answer that the conclusion may replace is not streamed.
        is_doubtful = state.is_embedded and (state.has_only_weak_matches or state.tool_replies)
        is_shown = (state.has_evidence or not state.has_used_tools) and not is_doubtful
        live, head_start = LiveText(state.context.channel.emit, is_shown), HeadStart(state.context)

        has_files = any(item.origin == "attachment" for item in state.executor.evidence)

        def trim_reply(text: str) -> str:
            is_trimmed = state.is_embedded and ANSWER_START.match(text)
            return (EXTRA_STEP if has_files else EXTRA_PARAGRAPH).split(text, maxsplit=1)[0] if is_trimmed else text

        def watch(text: str) -> bool:
            if text:  # the model accepted the prompt
                state.context.evidence.shown |= state.prompt_passages
            trimmed = trim_reply(text)
            is_over = live.watch(trimmed) or trimmed != text
            state.draft.text, state.draft.is_streaming = live.answer, True
            head_start.see(live.answer)
            return is_over

        tools = [tool.spec for tool in list_described_tools(state)]
        options = {"grammar": build_step_grammar(state)} if state.is_embedded else {"offered": tools}
        reply = await self.caller.reply(messages, watch, **options)
        reply.text = trim_reply(reply.text)
        live.watch(f"{reply.text} ")  # releases a last word that could have been the start of a keyword
        state.draft.text, state.draft.is_streaming = live.answer, False
        if reply.truncated:
            state.draft.cut_short_by = "The model ran out of room for its reply"
        await head_start.finish()
        # Never empty, so that an empty reply reaches the parser too.
        return ChatResponse(message=ChatMessage(role="assistant", content=f"{reply.text}\n"))
