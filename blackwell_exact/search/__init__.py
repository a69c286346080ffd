"""Counterexample search and test-case generation."""
