"""The knowledge base: sources, passages, search and document readers."""
