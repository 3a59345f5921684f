"""What a kernel is written with."""
