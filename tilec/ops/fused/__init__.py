"""A transformer's linear layers, each with the row work that follows it as the epilogue of one product."""
