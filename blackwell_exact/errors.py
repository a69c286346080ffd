"""The errors that users meet, and the wording they share."""

from collections.abc import Collection, Iterable
from importlib import import_module
from types import ModuleType

from blackwell_exact.kernel.errors import InputError as InputError
from blackwell_exact.kernel.errors import InvalidCertificate as InvalidCertificate
from blackwell_exact.kernel.errors import Undecided as Undecided

_ALIKE = 0.8  # the share of their letters that two names must have in common


class MissingExtra(InputError, ImportError):
    """An optional dependency is not installed."""


def clipped(text: str, most: int = 80) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def suggestion(name: str, known: Iterable[str]) -> str:
    """'; did you mean ...?' with the known names that it misspells or shortens, or nothing."""
    from difflib import SequenceMatcher

    folded = name.casefold()

    def likeness(option: str) -> float:
        own, other = folded.replace("_", ""), option.casefold().replace("_", "")
        if own == other:
            return 1
        is_short = len(own) > 4 and (other.startswith(own) or option.endswith(f"_{folded}"))
        is_shuffled = 2 < len(own) < 6 and sorted(own) == sorted(other)
        is_mistyped = len(own) == len(other) > 3 and sum(map(str.__ne__, own, other)) == 1
        ratio = SequenceMatcher(None, own, other).ratio() if own[:1] == other[:1] else 0
        return max(ratio, _ALIKE * (is_short or is_shuffled or is_mistyped))

    scores = {option: likeness(option) for option in known}
    least = max([_ALIKE, *scores.values()])
    nearest = [repr(option) for option, score in scores.items() if score >= least]
    return f"; did you mean {' or '.join(nearest[:3])}?" if nearest else ""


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
