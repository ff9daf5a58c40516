"""Numbers passages, checks claims against them and writes references."""
