"""Statements in the orders that Blackwell's implies."""
