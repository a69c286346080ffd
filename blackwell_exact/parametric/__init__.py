"""Claims over a range of real parameters."""
