"""Decide Blackwell's order on finite experiments exactly, with certificates anyone can recheck."""

from blackwell_exact.lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
