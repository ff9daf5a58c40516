"""The agent's tools, one to a file."""
