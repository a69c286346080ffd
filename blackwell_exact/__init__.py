"""Decide Blackwell's order on finite experiments exactly, with certificates anyone can recheck."""

from importlib import import_module


def __getattr__(name: str) -> object:
    if name in ("check", "InvalidCertificate"):  # checking needs nothing installed
        return getattr(import_module(f"{__name__}.results"), name)
    from lazy_loader import attach_stub

    load, _, names = attach_stub(__name__, __file__)
    return globals().setdefault(name, names if name == "__all__" else load(name))


def __dir__() -> object:
    return __getattr__("__all__")
