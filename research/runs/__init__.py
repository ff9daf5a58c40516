"""Starts, stops and replays runs, and keeps conversations."""
