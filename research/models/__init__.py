"""Chat providers, and the local chat, embedding, reranking and checking models."""
