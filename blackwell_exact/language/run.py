"""What a word of the claim language may use, and where the words are found.

Each topic's words.py lists its words in `WORDS`. A word that returns a `Result` is traced.
"""

from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar, copy_context
from functools import cache, partial, wraps
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.arithmetic import digits

WORK = 50_000_000  # units in one evaluation of a claim: a matrix entry of 64 bits costs one
STEP = 50  # the cost of a call, or of one turn of a comprehension

Notes = dict[str, Literal["scope", "trust", "remark"]]
F = TypeVar("F", bound=Callable[..., Any])

WORDS: dict[str, Any] = {}  # those of the topics that have been loaded
_COMMON = ("language", "order", "risk")  # most claims need no other, and so import no other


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

    __slots__ = ("access", "depth", "notes", "regional", "work")

    def __init__(self, access: Access) -> None:
        self.access = access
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


@cache
def _topic_names() -> list[str]:
    others = sorted(file.parent.name for file in Path(__file__).parents[1].glob("*/words.py"))
    return list(dict.fromkeys([*_COMMON, *others]))


def topics() -> Iterator[Any]:
    """Each topic's words.py in turn, loaded as it is reached."""
    return map(_topic, _topic_names())


@cache
def _topic(name: str) -> Any:
    module = import_module(f"blackwell_exact.{name}.words")
    WORDS.update(module.WORDS)
    return module


@cache
def words() -> dict[str, Any]:
    """All of them."""
    list(topics())
    return WORDS


def meaning_of(name: str) -> Any:
    """The function or constant of that name, or None."""
    if name not in WORDS:
        any(name in topic.WORDS for topic in topics())
    return WORDS.get(name)


def attributes_of(value: Any) -> list[str]:
    """What a claim may read from the value, by the `ATTRIBUTES` of its class and base classes."""
    classes = [sort.__name__ for sort in type(value).__mro__]
    listed = [getattr(topic, "ATTRIBUTES", {}) for topic in topics()]
    return [name for each in listed for sort in classes for name in each.get(sort, "").split()]


def by_name(*functions: Any) -> dict[str, Any]:
    return {function.__name__: function for function in functions}


def on_a_pair(*functions: Any) -> dict[str, Any]:
    """Library functions whose explanations are to use the claim's own names for P and Q."""
    return {each.__name__: word(names=2)(wraps(each)(partial(each))) for each in functions}
