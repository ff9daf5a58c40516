"""Runs a job in a process of its own, with limits, and confined where the system allows it."""
