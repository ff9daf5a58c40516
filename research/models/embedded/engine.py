"""Greedy decoding under a grammar."""

import json
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from jinja2.sandbox import ImmutableSandboxedEnvironment
from llguidance import LLMatcher, LLTokenizer
from tokenizers import Tokenizer

from research.models.embedded.prefix_cache import PrefixCache, get_bytes_per_token
from research.models.encoder import open_session
from research.models.replies import ModelError, OverflowedError

MAX_CACHE_BYTES = 1_100_000_000  # for keys and values; it bounds the context window
MIN_WINDOW = 4096
MAX_WINDOW = 6144
SHORT_WINDOW = 2048
MAX_SHORT_PROMPT = 1100
MIN_SHARED_TOKENS = 64
MAX_REPLY_TOKENS = 512
GUESS_TOKENS = 7
MAX_OVERRUN_TOKENS = 64  # guessed and forced tokens past MAX_REPLY_TOKENS


def _guess(tokens: list[int]) -> list[int]:
    """What followed the last time that these tokens came up. Answers mostly repeat their passages' words, and the
    model checks eight tokens in little more than the time of one."""
    for size in (3, 2):
        tail = tokens[-size:]
        for start in range(len(tokens) - size - 1, -1, -1):
            if tokens[start : start + size] == tail:
                return tokens[start + size : start + size + GUESS_TOKENS]
    return []


class Engine:
    """Not thread-safe: one reply at a time."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "tokenizer_config.json").read_text(encoding="utf-8"))
        self._template = ImmutableSandboxedEnvironment(trim_blocks=True).from_string(config["chat_template"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._specials = [token.content for token in self._tokenizer.get_added_tokens_decoder().values()]
        self._end = self._tokenizer.token_to_id(config["eos_token"])
        self._grammar_tokenizer = LLTokenizer(self._tokenizer.to_str(), eos_token=self._end)
        session = open_session(folder / "model.onnx")
        self.window = MAX_WINDOW if MAX_WINDOW * get_bytes_per_token(session) <= MAX_CACHE_BYTES else MIN_WINDOW
        # The agent alternates between a long prompt with its tools and short ones, which must not evict it.
        self._long_cache, self._short_cache = PrefixCache(session, self.window), PrefixCache(session, SHORT_WINDOW)

    def prompt(self, messages: Sequence[tuple[str, str]]) -> list[int]:
        turns = [{"role": role, "content": self._as_plain_text(content)} for role, content in messages]
        text = self._template.render(messages=turns, add_generation_prompt=True, controls={})
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def text(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens).rstrip("\ufffd")  # the rest of a character may be still to come

    def generate(self, prompt: list[int], lark_grammar: str, cancelled: threading.Event) -> Iterator[list[int]]:
        """Yield the reply's tokens as they come. `lark_grammar` is in llguidance's dialect of Lark."""
        if len(prompt) + MAX_REPLY_TOKENS + MAX_OVERRUN_TOKENS > self.window:
            raise OverflowedError("The prompt is too long for the embedded model. Shorten the question.")
        grammar = LLMatcher(self._grammar_tokenizer, LLMatcher.grammar_from_lark(lark_grammar), log_level=0)
        if grammar.is_error():
            raise ModelError(f"The embedded model's grammar is invalid: {grammar.get_error()[:200]}")
        is_short = len(prompt) <= MAX_SHORT_PROMPT and self._long_cache.shared_length(prompt) < MIN_SHARED_TOKENS
        cache = self._short_cache if is_short else self._long_cache
        tokens = prompt + self._forced(grammar)
        yield tokens[len(prompt) :]
        while not grammar.is_stopped() and len(tokens) < len(prompt) + MAX_REPLY_TOKENS:
            guess = _guess(tokens)
            rows = cache.logits(tokens + guess, len(guess) + 1, cancelled)
            for scores, guessed in zip(rows, [*guess, None], strict=True):
                allowed = np.frombuffer(grammar.compute_logit_bias(), np.uint8) > 0
                token = int(np.where(allowed, scores[: len(allowed)], -np.inf).argmax())
                if token == self._end:
                    return
                grammar.consume_token(token)
                tokens += (chosen := [token, *self._forced(grammar)])
                yield chosen
                if chosen != [guessed] or grammar.is_stopped():
                    break

    def _as_plain_text(self, text: str) -> str:
        """Keep a page's text from posing as the end of a turn."""
        for special in self._specials:
            text = text.replace(special, f"{special[0]} {special[1:]}")
        return text

    @staticmethod
    def _forced(grammar: LLMatcher) -> list[int]:
        tokens = grammar.compute_ff_tokens()
        grammar.consume_tokens(tokens)
        return tokens
