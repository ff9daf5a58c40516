"""The workspace's files as clean SQL tables."""
