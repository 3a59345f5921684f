"""A compiled kernel as a page to look at."""
