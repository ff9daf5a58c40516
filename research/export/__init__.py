"""Answers in other forms."""
