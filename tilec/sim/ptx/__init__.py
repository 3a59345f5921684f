"""Turns PTX text into a `Program`. Start at `loader.py`."""
