"""Exact real numbers: logarithms, exponentials and roots, of constants or of real parameters."""
