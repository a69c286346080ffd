"""Exact mode: rational matrices, and the algebraic numbers that their roots bring."""
