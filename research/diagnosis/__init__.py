"""Tries each thing that an answer depends on, and says what to do about one that fails."""
