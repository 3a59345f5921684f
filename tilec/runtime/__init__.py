"""Checks arguments, compiles on demand, and launches."""
