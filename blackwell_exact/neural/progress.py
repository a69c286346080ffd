"""How long work reports its progress. The library draws nothing itself."""

from collections.abc import Callable

# Called with the step's name, how much of it is done, and its total if that is known.
Progress = Callable[[str, int, int | None], None]


def silent(step: str, done: int, total: int | None) -> None:
    """The default: report nothing."""
