"""Garblings within a class."""
