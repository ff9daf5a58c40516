"""Runs a BERT-style ONNX model over many texts at once."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from research.models.heap import release_freed_memory

MAX_WORKERS = 8
Floats = NDArray[np.float32]


def open_session(model: Path, threads: int = 0) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads  # 0 is one for each core
    # Several models share the cores, so idle threads must not spin once a call has returned.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class Encoder:
    """Texts go through one by one: int8 activations are scaled per call, so in a batch a text's result would depend
    on its neighbours. With `side_by_side` each takes one core, which is 40% faster for many texts and slower for one.
    """

    def __init__(self, model: Path, tokenizer: Path, max_tokens: int, side_by_side: bool = False) -> None:
        self._workers = min(os.cpu_count() or 1, MAX_WORKERS) if side_by_side else 1
        self._session = open_session(model, threads=1 if side_by_side else 0)
        self._input_names = {node.name for node in self._session.get_inputs()}
        self.tokenizer = Tokenizer.from_file(str(tokenizer))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(max_tokens)
        release_freed_memory()  # loading takes twice what the model then needs

    def outputs(self, texts: Sequence[str] | Sequence[tuple[str, str]]) -> Iterator[Floats]:
        """Yield the model's first output for each text or pair."""
        # A pool for each call, so that a question never queues behind an import.
        with ThreadPoolExecutor(self._workers) as pool:
            yield from pool.map(self._run, self.tokenizer.encode_batch_fast(list(texts)))

    def _run(self, encoding: Encoding) -> Floats:
        columns = {
            "input_ids": encoding.ids,
            "attention_mask": encoding.attention_mask,
            "token_type_ids": encoding.type_ids,
        }
        feed = {name: np.array([columns[name]], dtype=np.int64) for name in self._input_names}
        return self._session.run(None, feed)[0][0]
