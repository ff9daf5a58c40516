"""Runs a model that judges pairs of texts, and remembers its latest judgements."""

import threading
from collections.abc import Sequence
from pathlib import Path

from cachetools import LRUCache

from research.models.encoder import Encoder

REMEMBERED = 4096


class CrossEncoder:
    """A search ranks again as slower pages arrive, and a check starts on half an answer. Neither pays twice."""

    def __init__(self, folder: Path, max_tokens: int, side_by_side: bool = False) -> None:
        self._encoder = Encoder(folder / "model.onnx", folder / "tokenizer.json", max_tokens, side_by_side)
        self.tokenizer = self._encoder.tokenizer
        self._judged: LRUCache[int, list[float]] = LRUCache(REMEMBERED)
        self._lock = threading.Lock()

    def logits(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        keys = list(map(hash, pairs))
        with self._lock:
            known = {key: self._judged[key] for key in keys if key in self._judged}
        new = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in known}
        known |= zip(new, (row.tolist() for row in self._encoder.outputs(list(new.values()))), strict=True)
        with self._lock:
            self._judged.update(known)
        return [known[key] for key in keys]
