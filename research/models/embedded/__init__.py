"""The chat model that runs in this process."""
