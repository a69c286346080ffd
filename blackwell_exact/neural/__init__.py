"""From trained networks to experiments. Only the names that take a PyTorch module need torch."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
