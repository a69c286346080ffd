"""Statements about garblings within a class."""
