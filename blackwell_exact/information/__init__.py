"""Amounts of information, and the orders below Blackwell's."""
