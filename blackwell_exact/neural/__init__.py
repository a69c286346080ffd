"""From trained networks to experiments. Only the names that take a PyTorch module need torch."""

from functools import partial

from blackwell_exact import _lazily

__getattr__, __dir__ = partial(_lazily, globals()), partial(_lazily, globals(), "__all__")
