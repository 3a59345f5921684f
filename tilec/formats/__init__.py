"""How codes of 8 bits or fewer lie in memory."""
