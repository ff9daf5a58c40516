"""Users, their sessions and keys, their limits, and their share links."""
