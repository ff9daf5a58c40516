"""Embedding models: the default as int8 ONNX, and any other through LlamaIndex's Hugging Face integration."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Protocol

import numpy as np

from research.errors import ServiceError
from research.events import Progress, Report
from research.models.encoder import Encoder, Floats
from research.models.hub import download
from research.models.loading import Loader, importing
from research.settings import DEFAULT_EMBEDDING_MODEL

DEFAULT_AS_ONNX = "Xenova/all-MiniLM-L6-v2"


class Embedder(Protocol):
    """Both methods return vectors of length one."""

    def passages(self, texts: Sequence[str]) -> Floats: ...

    def query(self, text: str) -> Floats: ...


class DefaultEmbedder:
    def __init__(self, report: Report) -> None:
        files = ("onnx/model_quantized.onnx", "tokenizer.json")
        folder = download(DEFAULT_AS_ONNX, files, report)
        self._encoder = Encoder(folder / files[0], folder / files[1], max_tokens=256, side_by_side=True)

    def passages(self, texts: Sequence[str]) -> Floats:
        means = np.stack([tokens.mean(axis=0) for tokens in self._encoder.outputs(texts)])
        return means / np.linalg.norm(means, axis=1, keepdims=True)

    def query(self, text: str) -> Floats:
        return self.passages([text])[0]


class NamedEmbedder:
    def __init__(self, name: str, report: Report) -> None:
        report(Progress(text=f"Loading {name}; its first use downloads it"))
        with importing:  # five seconds and 500 MB, which the default model does without
            from llama_index.embeddings.huggingface import HuggingFaceEmbedding
        try:
            self._model = HuggingFaceEmbedding(name, normalize=True, show_progress_bar=False)
        except (OSError, ValueError) as error:
            raise ServiceError(
                f"Could not load the embedding model {name}. Check RESEARCH_EMBEDDING_MODEL and the network connection."
            ) from error

    def passages(self, texts: Sequence[str]) -> Floats:
        return np.array(self._model.get_text_embedding_batch(list(texts)), dtype=np.float32)

    def query(self, text: str) -> Floats:
        return np.array(self._model.get_query_embedding(text), dtype=np.float32)


@cache
def embedder(name: str) -> Loader[Embedder]:
    if name == DEFAULT_EMBEDDING_MODEL:
        return Loader("the embedding model", DefaultEmbedder)
    return Loader("the embedding model", partial(NamedEmbedder, name))
