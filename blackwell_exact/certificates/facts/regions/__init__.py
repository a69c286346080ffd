"""Statements about every value of real parameters."""
