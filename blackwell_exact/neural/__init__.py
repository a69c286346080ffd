"""From trained networks to experiments. Only the names that take a PyTorch module need torch."""

from blackwell_exact.lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
