"""One module for each provider. Its `connect(name, key, settings)` returns a LlamaIndex LLM."""
