"""Runs emitted GPU code on a CPU, and reports races, deadlocks and stray accesses. Start at `device.py`."""
