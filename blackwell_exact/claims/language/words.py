"""What a word of the claim language may use: lazy arguments, scope notes, data files and a budget.

A module of `vocabulary/` lists its words in `WORDS`. A word that returns a `Result` is traced.
"""

import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar, copy_context
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from blackwell_exact import limits
from blackwell_exact.errors import InputError
from blackwell_exact.model.surds import digits

WORK = 50_000_000  # units in one evaluation of a claim: a matrix entry of 64 bits costs one
STEP = 50  # the cost of a call, or of one turn of a comprehension

Notes = dict[str, Literal["scope", "trust", "remark"]]
F = TypeVar("F", bound=Callable[..., Any])


class Deferred(NamedTuple):
    """An argument that is not yet interpreted: `evaluate(z=...)` does that, with names bound."""

    source: str
    evaluate: Callable[..., Any]


class Access(NamedTuple):
    """Where a claim file's data paths start from, and the folders that they must stay inside."""

    folder: Path
    allowed: tuple[Path, ...]


class Run:
    """The state of judging one claim."""

    __slots__ = ("access", "deadline", "depth", "notes", "regional", "work")

    def __init__(self, access: Access, time_limit: float | None = None) -> None:
        self.access = access
        self.deadline = None if time_limit is None else time.monotonic() + time_limit
        self.notes: Notes = {}
        self.regional = False  # over a region, a formula must keep one shape in every piece
        self.work = self.depth = 0


RUN: ContextVar[Run] = ContextVar("run")


def word(lazy: Mapping[str, tuple[str, ...]] | None = None, names: int = 0) -> Callable[[F], F]:
    """Mark parameters as `lazy`, each with the names it binds, or ask for the arguments' text."""

    def mark(function: F) -> F:
        vars(function).update(lazy=lazy, names=names)
        return function

    return mark


def narrow_scope(text: str) -> None:
    RUN.get().notes[text] = "scope"


def trust(tool: str) -> None:
    RUN.get().notes[f"decided by {tool}, not rechecked by the standard-library checker"] = "trust"


def remark(text: str) -> None:
    """Something that every report must say about the claim, such as how a table was read."""
    RUN.get().notes[text] = "remark"


def seconds_left() -> float | None:
    deadline = RUN.get().deadline
    return None if deadline is None else deadline - time.monotonic()


def spend(units: int) -> None:
    run = RUN.get()
    run.work += units
    if run.work > WORK:
        limits.at_most(WORK, run.work, "units of work in one claim")


def spend_on(number: Any) -> None:
    """Pay for a number that has just been made. The gcd in a Fraction takes quadratic time."""
    if (length := digits(number)) > 60 and RUN in copy_context():
        spend(length * length // 4_000)


def data_path(name: object) -> Path:
    """The file that a claim names, which must lie inside an allowed folder once links resolve."""
    if not isinstance(name, str) or not name or "\0" in name:
        raise InputError('a file is named in quotes, such as "P.csv"')
    folder, allowed = RUN.get().access
    path = (folder / name).resolve()
    if not any(path.is_relative_to(root) for root in allowed):
        raise InputError(
            f"{name!r} lies outside the folder being audited; allow it with --allow-data FOLDER"
        )
    return path
