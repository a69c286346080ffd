"""Claims over real parameters."""
