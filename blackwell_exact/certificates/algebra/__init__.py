"""Polynomials and linear algebra for the checker."""
