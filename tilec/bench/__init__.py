"""Checks and times kernels beside the vendor's libraries, which it reaches through PyTorch."""
