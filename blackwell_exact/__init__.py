"""Decide Blackwell's order on finite experiments exactly, with certificates anyone can recheck."""

from functools import partial
from importlib import import_module


def _lazily(package: dict[str, str], name: str) -> object:
    """A name that the package's stub lists. Checking a certificate needs nothing installed."""
    if name in ("check", "InvalidCertificate"):
        return getattr(import_module(f"{__name__}.results"), name)
    from lazy_loader import attach_stub

    load, _, names = attach_stub(package["__name__"], package["__file__"])
    return package.setdefault(name, names if name == "__all__" else load(name))


__getattr__, __dir__ = partial(_lazily, globals()), partial(_lazily, globals(), "__all__")
