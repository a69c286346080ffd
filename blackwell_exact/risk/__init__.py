"""Bayes and minimax risk, in one decision problem or across a family."""
