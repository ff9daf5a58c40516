"""Each service's wire format. Every reply reports 100 tokens read and 15 written, thinking included."""

import json
from dataclasses import dataclass, field

THINKING = "Let me ponder."


@dataclass
class Sent:
    frames: list[str]
    status: int = 200
    headers: dict = field(default_factory=dict)
    then: str = "end"  # or "cut" the connection, or "stall"


def refusal(status, body, delay=None):
    return Sent([json.dumps(body)], status, {} if delay is None else {"Retry-After": str(delay)})


def data(chunk):
    return f"data: {json.dumps(chunk)}\n\n"


class Dialect:
    whole, truncated = "stop", "length"
    keep_alive = ": keep-alive\n\n"

    def reply(self, text, finish=None):
        return Sent([*self.start(text), *self.end(finish or self.whole)])


class OpenAI(Dialect):
    path, key_header, withheld = "/v1/chat/completions", "authorization", "content_filter"

    def chunk(self, delta, finish=None, **more):
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": finish}
        return data({"id": "c", "object": "chat.completion.chunk", "created": 1, "choices": [choice], **more})

    def start(self, text):
        opening = [{"role": "assistant", "content": None}, {"reasoning": THINKING}]
        return [self.chunk(delta) for delta in (*opening, {"content": text[:9]}, {"content": text[9:]})]

    def end(self, finish):
        usage = {"prompt_tokens": 100, "completion_tokens": 15, "total_tokens": 115}
        return [self.chunk({}, finish), data({"choices": [], "usage": usage}), "data: [DONE]\n\n"]

    def call(self, name, arguments, text=""):
        written = json.dumps(arguments)
        parts = [
            {"index": 0, "id": "a", "type": "function", "function": {"name": name, "arguments": ""}},
            {"index": 0, "function": {"arguments": written[:5]}},
            {"index": 0, "function": {"arguments": written[5:]}},
            {"index": 1, "id": "b", "type": "function", "function": {"name": "second", "arguments": "{}"}},
        ]
        return Sent([*self.start(text), *(self.chunk({"tool_calls": [p]}) for p in parts), *self.end("tool_calls")])

    def error(self, status, message, code=None, delay=None):
        return refusal(status, {"error": {"message": message, "type": "invalid_request_error", "code": code}}, delay)

    def bad_key(self):
        return self.error(401, "Incorrect API key provided: secr****-one.", "invalid_api_key")

    def limited(self, delay):
        return self.error(429, "Rate limit reached on tokens per minute (TPM).", "rate_limit_exceeded", delay)

    def spent(self):
        return self.error(429, "You exceeded your current quota.", "insufficient_quota")

    def overflow(self):
        return self.error(400, "This model's maximum context length is 4096 tokens.", "context_length_exceeded")

    def error_frame(self):
        return data({"error": {"message": "The server had an error.", "type": "server_error"}})


class Groq(OpenAI):
    path = "/openai/v1/chat/completions"

    def end(self, finish):
        usage = {"queue_time": 0.1, "prompt_tokens": 100, "completion_tokens": 15, "total_tokens": 115}
        return [self.chunk({}, finish, x_groq={"id": "req", "usage": usage}), "data: [DONE]\n\n"]

    def spent(self):
        return self.error(429, "Rate limit reached on tokens per day (TPD): Limit 200000.", "rate_limit_exceeded", 1)

    def overflow(self):
        message = "Request too large for model `m` on tokens per minute (TPM): Limit 8000, Requested 9120."
        return self.error(413, message, "rate_limit_exceeded")


class Gemini(Dialect):
    path, key_header = "/v1beta/models/any-name:streamGenerateContent?alt=sse", "x-goog-api-key"
    whole, truncated, withheld = "STOP", "MAX_TOKENS", "RECITATION"
    keep_alive = "\n"

    def part(self, **part):
        return data({"candidates": [{"content": {"role": "model", "parts": [part]}}]})

    def start(self, text):
        return [self.part(text=THINKING, thought=True), self.part(text=text[:9]), self.part(text=text[9:])]

    def end(self, finish):
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "thoughtsTokenCount": 5}
        return [data({"candidates": [{"finishReason": finish}], "usageMetadata": usage})]

    def call(self, name, arguments, text=""):
        calls = [self.part(functionCall={"name": name, "args": arguments}), self.part(functionCall={"name": "second"})]
        return Sent([*self.start(text), *calls, *self.end("STOP")])

    def error(self, status, message, *details):
        return refusal(status, {"error": {"code": status, "message": message, "status": "X", "details": details}})

    def bad_key(self):
        return self.error(400, "API key not valid. Please pass a valid API key.", {"reason": "API_KEY_INVALID"})

    def limited(self, delay, period="Minute"):
        violations = {"violations": [{"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel"}]}
        message = "You exceeded your current quota, please check your plan and billing details."
        return self.error(429, message, violations, {"retryDelay": f"{delay}s"})

    def spent(self):
        return self.limited(1, "Day")

    def overflow(self):
        return self.error(400, "The input token count (9) exceeds the maximum number of tokens allowed (8).")

    def error_frame(self):
        return json.dumps({"error": {"code": 499, "message": "The operation was cancelled."}}, indent=2) + "\n"


class Anthropic(Dialect):
    path, key_header = "/v1/messages", "authorization"
    whole, truncated, withheld = "end_turn", "max_tokens", "refusal"
    keep_alive = 'event: ping\ndata: {"type": "ping"}\n\n'

    def event(self, kind, **fields):
        return f"event: {kind}\n{data({'type': kind, **fields})}"

    def block(self, index, opening, *deltas):
        return [
            self.event("content_block_start", index=index, content_block=opening),
            *(self.event("content_block_delta", index=index, delta=delta) for delta in deltas),
            self.event("content_block_stop", index=index),
        ]

    def start(self, text):
        usage = {"input_tokens": 70, "cache_read_input_tokens": 30, "output_tokens": 1}
        message = {"id": "m", "type": "message", "role": "assistant", "content": [], "model": "m", "usage": usage}
        texts = ({"type": "text_delta", "text": part} for part in (text[:9], text[9:]))
        return [
            self.event("message_start", message=message),
            *self.block(0, {"type": "thinking", "thinking": ""}, {"type": "thinking_delta", "thinking": THINKING}),
            *self.block(1, {"type": "text", "text": ""}, *texts),
        ]

    def end(self, finish):
        last = self.event("message_delta", delta={"stop_reason": finish}, usage={"output_tokens": 15})
        return [last, self.event("message_stop")]

    def call(self, name, arguments, text=""):
        written = json.dumps(arguments)
        deltas = ({"type": "input_json_delta", "partial_json": part} for part in (written[:5], written[5:]))
        block = self.block(2, {"type": "tool_use", "id": "a", "name": name, "input": {}}, *deltas)
        second = self.block(3, {"type": "tool_use", "id": "b", "name": "second", "input": {}})
        return Sent([*self.start(text), *block, *second, *self.end("tool_use")])

    def error(self, status, message, kind="invalid_request_error", delay=None):
        return refusal(status, {"type": "error", "error": {"type": kind, "message": message}}, delay)

    def bad_key(self):
        return self.error(401, "invalid x-api-key", "authentication_error")

    def limited(self, delay):
        return self.error(429, "This request would exceed your rate limit.", "rate_limit_error", delay)

    def spent(self):
        return self.error(429, "This request would exceed your account's monthly spend limit.", "rate_limit_error")

    def overflow(self):
        return self.error(400, "prompt is too long: 210000 tokens > 200000 maximum")

    def error_frame(self):
        return self.event("error", error={"type": "overloaded_error", "message": "Overloaded"})


class Ollama(Dialect):
    path, key_header = "/api/chat", None
    keep_alive = " "

    def line(self, done=False, ending=None, **message):
        message = {"role": "assistant", "content": ""} | message
        return json.dumps({"model": "m", "message": message, "done": done, **(ending or {})}) + "\n"

    def start(self, text):
        return [self.line(thinking=THINKING), self.line(content=text[:9]), self.line(content=text[9:])]

    def end(self, finish):
        return [self.line(True, {"done_reason": finish, "prompt_eval_count": 100, "eval_count": 15})]

    def call(self, name, arguments, text=""):
        functions = [{"name": name, "arguments": arguments}, {"name": "second", "arguments": {}}]
        call = self.line(tool_calls=[{"function": function} for function in functions])
        return Sent([*self.start(text), call, *self.end("stop")])

    def error(self, status, message, delay=None):
        return refusal(status, {"error": message}, delay)

    def bad_key(self):
        return self.error(401, "unauthorized")

    def limited(self, delay):
        return self.error(429, "too many requests", delay)

    def spent(self):
        return self.error(402, "payment required")

    def overflow(self):
        return self.error(400, "the input length exceeds the context length")

    def error_frame(self):
        return json.dumps({"error": "an error was encountered while running the model"}) + "\n"


DIALECTS = {"gemini": Gemini(), "openai": OpenAI(), "groq": Groq(), "anthropic": Anthropic(), "ollama": Ollama()}
