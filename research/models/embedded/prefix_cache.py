"""Runs the model over a token sequence, reading only what it has not read before."""

import math
import mmap
import threading

import numpy as np
from onnxruntime import InferenceSession, OrtValue

from research.models.encoder import Floats

STRIDE = 192  # tokens a call, which bounds how long a stop waits


class CancelledReadError(Exception):
    pass


def get_bytes_per_token(session: InferenceSession) -> int:
    shapes = (past.shape for past in session.get_inputs() if past.name.startswith("past_"))
    return sum(4 * math.prod(size for size in shape if size != "window") for shape in shapes)


class PrefixCache:
    def __init__(self, session: InferenceSession, window: int) -> None:
        self.tokens: list[int] = []
        self._session = session
        self._binding = session.io_binding()
        self._binding.bind_output("logits")
        self._buffers = []
        for past in session.get_inputs():
            if past.name.startswith("past_"):
                shape = [window if size == "window" else size for size in past.shape]
                # An anonymous map takes memory only as far as prompts have reached.
                zeros = np.frombuffer(mmap.mmap(-1, 4 * math.prod(shape)), np.float32).reshape(shape)
                self._buffers.append(buffer := OrtValue.ortvalue_from_numpy(zeros))
                self._binding.bind_ortvalue_input(past.name, buffer)
                self._binding.bind_ortvalue_output(past.name.removeprefix("past_"), buffer)

    def shared_length(self, tokens: list[int]) -> int:
        differences = (index for index, (a, b) in enumerate(zip(self.tokens, tokens, strict=False)) if a != b)
        return next(differences, min(len(self.tokens), len(tokens)))

    def logits(self, tokens: list[int], rows: int, cancelled: threading.Event) -> Floats:
        """The scores of what follows each of the last `rows` tokens."""
        del self.tokens[min(self.shared_length(tokens), len(tokens) - rows) :]
        while not cancelled.is_set():
            unread = tokens[len(self.tokens) :]
            if len(unread) <= STRIDE + rows:
                return self._read(unread, rows)
            self._read(unread[:STRIDE], 1)
        raise CancelledReadError

    def _read(self, tokens: list[int], rows: int) -> Floats:
        length = len(self.tokens) + len(tokens)
        inputs = {
            "tokens": np.array([tokens], np.int64),
            "last_position": np.array([length - 1], np.int32),
            "length": np.array(length, np.int32),
            "wanted_rows": np.arange(-rows, 0, dtype=np.int64),
        }
        for name, array in inputs.items():
            self._binding.bind_cpu_input(name, array)
        self._binding.bind_output("logits")  # drops the last call's buffer, whose shape may differ
        self._session.run_with_iobinding(self._binding)
        self.tokens += tokens
        return self._binding.get_outputs()[0].numpy()[0].copy()
