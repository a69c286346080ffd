"""Searches for a garbling within a class."""
