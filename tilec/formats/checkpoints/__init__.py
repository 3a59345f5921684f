"""Readers of quantised layers in safetensors checkpoints. Each gives a `Stored`, in NumPy arrays."""
