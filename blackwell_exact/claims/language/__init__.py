"""Expressions: their syntax, and their exact interpretation."""
