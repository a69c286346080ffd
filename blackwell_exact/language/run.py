"""What a word of the claim language may use, and where the words are found.

Each topic's words.py lists its words in `WORDS`. A word that returns a `Result` is traced.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache, partial, wraps
from importlib import import_module
from operator import is_
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar, cast

from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.facts import Fact, require
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import SPENT, spend
from blackwell_exact.kernel.rules.reals import OverReals, has_parameter, writable
from blackwell_exact.kernel.surds import digits
from blackwell_exact.kernel.writing import mark, to_data
from blackwell_exact.model.experiment import NamedMatrix
from blackwell_exact.model.names import RowNumbers, listed
from blackwell_exact.results import ANSWERER, Question

STEP = 50  # the work of a call, or of one turn of a comprehension; a matrix entry costs one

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


@dataclass(frozen=True)
class Answer:
    """A fact that a word asked for."""

    fact: Fact[Any]
    option: str = ""

    @property
    def inner(self) -> Fact[Any]:
        """The fact as a word takes it, with any irrational numbers read."""
        return self.fact.inner if isinstance(self.fact, OverReals) else self.fact

    def key(self) -> tuple[str, str]:
        return _key(self.fact.question()), self.option


@dataclass(frozen=True)
class Recorded:
    entries: Matrix
    rows: tuple[str, ...] | None
    columns: tuple[str, ...] | None
    rows_are_numbers: bool | None = None  # that a program wrote, which name only what shares them
    columns_are_numbers: bool | None = None

    @classmethod
    def of(cls, table: NamedMatrix) -> "Recorded":
        marks = [isinstance(names, RowNumbers) or None for names in (table.states, table.signals)]
        return cls(table, table.states, table.signals, *marks)

    def table(self) -> NamedMatrix:
        axes = (self.rows, self.rows_are_numbers), (self.columns, self.columns_are_numbers)
        return NamedMatrix(self.entries, *[RowNumbers(x) if x and are else x for x, are in axes])

    def __str__(self) -> str:
        axes = [
            (self.rows, "rows numbered" if self.rows_are_numbers else "rows"),
            (self.columns, "columns numbered" if self.columns_are_numbers else "columns"),
        ]
        named = " and ".join([f"{what} {_listed(names)}" for names, what in axes if names])
        return self.entries.inline() + f" with {named}" * bool(named)


def _listed(names: Sequence[str]) -> str:
    """The order of those that are left out can decide a verdict too."""
    shown = listed(names)
    return shown if shown == ", ".join(map(repr, names)) else shown + mark(tuple(names))


@dataclass(frozen=True)
class Reading:
    """What a word read from disk. With `digests`, only those tie the tables to the files."""

    request: str
    tables: tuple[Recorded, ...]
    digests: tuple[str, ...] = ()

    def lines(self) -> list[str]:
        origin = f"Not confirmed: that the files of SHA-256 {', '.join(self.digests)} give that."
        return [
            f"{self.request} was read as {' and '.join(map(str, self.tables))}.",
            *[origin] * bool(self.digests),
        ]


Notes = dict[str, Literal["scope", "grid", "trust", "witness", "remark", "pair"] | Reading]
Answers = dict[int, Answer]  # by id, so that a definition which is used twice counts once


class Cost:
    """What a definition took. A check starts with no values, so one that is kept costs it again."""

    __slots__ = ("_meter", "depth", "room", "uses", "work")

    def __init__(self, depth: int) -> None:
        self.depth, self.room = depth, limits.NESTING  # it could have stood this much deeper
        self.work = 0  # apart from that of the definitions which it uses
        self.uses: dict[Cost, None] = {}
        self._meter = SPENT.get()

    def pay(self) -> None:
        """Once in each evaluation."""
        if self._meter is not (meter := SPENT.get()):
            self._meter = meter
            spend(self.work)
            for each in self.uses:
                each.pay()


class Run:
    """The state of judging one claim, or with `stored` readings, of checking its certificate."""

    __slots__ = ("access", "answers", "cost", "depth", "fixed", "notes", "stored", "unanswered")

    def __init__(self, access: Access | None, stored: Mapping[str, Reading] | None = None) -> None:
        self.access, self.stored, self.depth = access, stored, 0
        self.notes: Notes = {}
        self.answers: Answers = {}
        self.fixed: dict[tuple[str, str], Answer] = {}  # to the questions that have no parameter
        self.unanswered = "part of it is not settled"
        self.cost: Cost | None = None  # of the definition that is being evaluated

    def descend(self, limit: int, what: str) -> None:
        """Into a definition or a function. The caller comes up again."""
        limits.at_most(limit, self.depth + 1, what)
        self.depth += 1
        if self.cost:
            self.cost.room = min(self.cost.room, limit - self.depth)


RUN: ContextVar[Run] = ContextVar("run")


class judging:
    """Let words search, and keep each fact that they find."""

    def __init__(self, access: Access) -> None:
        self._run = Run(access)

    def __enter__(self) -> Run:
        self._tokens = RUN.set(self._run), ANSWERER.set(_searching)
        return self._run

    def __exit__(self, *_: object) -> None:
        RUN.reset(self._tokens[0])
        ANSWERER.reset(self._tokens[1])


def _searching(question: Question, search: Callable[[], Fact[Any]], option: str) -> Fact[Any]:
    tokens = ANSWERER.set(None), SPENT.set(None)  # a search has questions and limits of its own
    try:
        fact = search()
        fact.established()
        (kept := writable(fact)).established()
    finally:
        ANSWERER.reset(tokens[0])
        SPENT.reset(tokens[1])
    answered = fact.question()
    is_same = all(map(is_, answered[1:], question[1:])) and answered[0] == question[0]
    require(is_same or _key(answered) == _key(question), "a search answered another question")
    answer = Answer(kept, option)
    RUN.get().answers[id(answer)] = answer
    return fact


@contextmanager
def answering_from(answers: Iterable[Answer]) -> Iterator[None]:
    """Let words search for nothing: each finds its fact among these, or is not settled.

    A question with no parameter keeps its first answer, so its witness is one object throughout.
    """
    known = {each.key(): each for each in answers}
    outer = ANSWERER.get()

    def look_up(question: Question, search: Callable[[], Fact[Any]], option: str) -> Any:
        if answer := known.get(key := (_key(question), option)):
            varies = has_parameter(question)
            return (answer if varies else RUN.get().fixed.setdefault(key, answer)).inner
        if outer and outer is not _searching:
            return outer(question, search, option)
        RUN.get().unanswered = f"the certificate has no witness for a {question[0]}(...) in it"
        raise Undecided(RUN.get().unanswered)

    token = ANSWERER.set(look_up)
    try:
        yield
    finally:
        ANSWERER.reset(token)


def _key(question: Question) -> str:
    """Numbers are written in lowest terms, so equal questions have equal text."""
    return repr(to_data(question))


def distinct(answers: Iterable[Answer]) -> tuple[Answer, ...]:
    """One for each question."""
    return tuple({each.key(): each for each in answers}.values())


def noted(run: Run, sort: str) -> tuple[str, ...]:
    return tuple([text for text, own in run.notes.items() if own == sort])


def readings_of(run: Run) -> tuple[Reading, ...]:
    return tuple([note for note in run.notes.values() if isinstance(note, Reading)])


class keeping_apart:
    """Collect the answers that are asked for inside, apart from those of the whole run."""

    def __enter__(self) -> None:
        self._run = RUN.get()
        self._outer, self._run.answers = self._run.answers, {}

    def __exit__(self, *_: object) -> None:
        self._run.answers = self._outer


def read_data(
    request: str,
    read: Callable[[], Sequence[NamedMatrix]],
    digest: Callable[[], tuple[str, ...]] | None = None,
) -> Sequence[NamedMatrix]:
    """The tables that `read` takes from disk. A certificate keeps them under the `request`.

    Where reading is long work that floats may sway, a `digest` of the files is compared instead.
    """
    run = RUN.get()

    def from_disk() -> tuple[Reading, Sequence[NamedMatrix]]:
        digests, found = digest() if digest else (), read()
        return Reading(request, tuple(map(Recorded.of, found)), digests), found

    if run.stored is None:
        run.notes[request], found = from_disk()
        return found
    require(request in run.stored, "the certificate does not hold {}", request)
    kept = run.notes[request] = run.stored[request]
    require(bool(kept.digests) == bool(digest), "{} is not held as it is read", request)
    if run.access:
        unchanged = digest() == kept.digests if digest else from_disk()[0] == kept
        require(unchanged, "{} reads differently now", request)
    return [each.table() for each in kept.tables]


def word(lazy: Mapping[str, tuple[str, ...]] | None = None, names: int = 0) -> Callable[[F], F]:
    """Mark parameters as `lazy`, each with the names it binds, or ask for the arguments' text."""

    def marked(function: F) -> F:
        vars(function).update(lazy=lazy, names=names)
        return function

    return marked


def narrow_scope(text: str) -> None:
    RUN.get().notes[text] = "scope"


def note_witness() -> None:
    RUN.get().notes["the witness that was found, where others may exist"] = "witness"


def trust(tool: str) -> None:
    require(RUN.get().stored is None, "the claim rests on {}, which no certificate covers", tool)
    RUN.get().notes[f"decided by {tool}, not rechecked by the standard-library checker"] = "trust"


def remark(text: str) -> None:
    """Something that every report must say about the claim, such as how a table was read."""
    RUN.get().notes[text] = "remark"


def spend_on(number: Any) -> None:
    """Pay for a number that has just been made. The gcd in a Fraction takes quadratic time."""
    if (length := digits(number)) > 60:
        spend(length * length // 4_000)


def data_path(name: object) -> Path:
    """The file that a claim names, which must lie inside an allowed folder once links resolve."""
    if not isinstance(name, str) or not name or "\0" in name:
        raise InputError('a file is named in quotes, such as "P.csv"')
    folder, allowed = cast(Access, RUN.get().access)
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
