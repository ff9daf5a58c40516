"""The cross-encoder that judges whether one text follows from another."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from research.events import Report
from research.models.cross_encoder import CrossEncoder
from research.models.hub import converted
from research.models.loading import Loader

REPO = "cross-encoder/nli-deberta-v3-xsmall"


class Inference(NamedTuple):
    """Probabilities that sum to 1."""

    entailment: float
    neutral: float
    contradiction: float


class Entailment:
    def __init__(self, report: Report) -> None:
        folder = converted(REPO, "research.models.convert_classifier", report)
        self._model = CrossEncoder(folder, max_tokens=512)
        columns = json.loads((folder / "config.json").read_text(encoding="utf-8"))["label2id"]
        self._columns = [columns[label] for label in Inference._fields]
        self._rarest = self._model.tokenizer.get_vocab_size(with_added_tokens=False)

    def rank(self, word: str) -> int:
        """The word's place in the vocabulary, which is case-sensitive and lists the commonest first."""
        return self._model.tokenizer.token_to_id(f"▁{word}") or self._rarest

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """What each premise says about its hypothesis."""
        odds = (np.exp(logits)[self._columns] for logits in self._model.logits(pairs))
        return [Inference(*(each / each.sum()).tolist()) for each in odds]


entailment = Loader("the checking model", Entailment)
