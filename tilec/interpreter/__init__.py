"""Runs the IR of any stage with NumPy."""
