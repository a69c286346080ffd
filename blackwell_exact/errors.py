"""The errors that users meet, and the wording they share."""

from collections.abc import Collection, Iterable
from importlib import import_module
from types import ModuleType

from blackwell_exact.kernel.errors import InputError as InputError
from blackwell_exact.kernel.errors import InvalidCertificate as InvalidCertificate
from blackwell_exact.kernel.errors import Undecided as Undecided


class MissingExtra(InputError, ImportError):
    """An optional dependency is not installed."""


def clipped(text: str, most: int = 80) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def suggestion(name: str, known: Iterable[str]) -> str:
    """'; did you mean ...?' with the nearest known names, or nothing if none is near."""
    from difflib import get_close_matches

    by_folded = {option.casefold(): option for option in known}
    nearest = [repr(by_folded[match]) for match in get_close_matches(name.casefold(), by_folded)]
    return f"; did you mean {' or '.join(nearest)}?" if nearest else ""


def require_known(name: str, known: Collection[str], what: str) -> None:
    if name not in known:
        hint = suggestion(str(name), known) or f"; choose from {', '.join(known)}"
        raise InputError(f"unknown {what} {name!r}{hint}")


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtra(
            f"this needs {module}, which is not installed; in the project's folder, "
            f'run: pip install ".[{extra}]"'
        ) from error
