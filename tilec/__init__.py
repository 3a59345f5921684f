"""A tile language embedded in Python, and its GPU compiler."""
