"""PTX for NVIDIA chips."""
