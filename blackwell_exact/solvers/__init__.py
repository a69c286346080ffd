"""Searches that propose witnesses. Nothing here decides a verdict."""
