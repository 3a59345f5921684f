"""Each chip as data."""
