"""Witnesses for two states, with no linear program."""
