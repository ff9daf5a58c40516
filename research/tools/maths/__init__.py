"""Symbolic maths. All but `phrases` import SymPy, so they load only in a child process."""
