"""Downloads and converts the models that every question needs, into HF_HOME. Loading each one checks it."""

from research.models.embedding import embedder
from research.models.entailment import entailment
from research.models.reranker import reranker
from research.settings import DEFAULT_EMBEDDING_MODEL

for model in (embedder(DEFAULT_EMBEDDING_MODEL), reranker, entailment):
    model.get()
