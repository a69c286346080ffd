"""Experiments, decision problems and finite random variables, on the standard library alone."""
