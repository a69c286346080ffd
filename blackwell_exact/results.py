"""The answers that the library gives. The kernel has confirmed each one."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from fractions import Fraction
from functools import cached_property
from operator import add, eq, ge, gt, le, lt, mul, ne, neg, sub, truediv
from os import PathLike
from textwrap import indent
from typing import Any, Generic, Protocol, TypeVar, cast

from blackwell_exact.disk import write_atomically
from blackwell_exact.errors import InputError, InvalidCertificate, Undecided
from blackwell_exact.kernel.arithmetic import Interval
from blackwell_exact.kernel.facts import Fact, V
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import as_text, printable
from blackwell_exact.kernel.reading import Json, decode, load
from blackwell_exact.kernel.rules.reals import writable
from blackwell_exact.kernel.writing import encode
from blackwell_exact.model.display import Table, latex_paragraphs
from blackwell_exact.model.matrix import UserMatrix
from blackwell_exact.model.numbers import exact

F = TypeVar("F", bound=Fact[Any])
Amount = Fraction | Interval
Question = tuple[Any, ...]
ANSWERER: ContextVar[Callable[..., Any] | None] = ContextVar("answerer", default=None)


def ask(question: Question, search: Callable[[], F], option: str = "") -> F:
    """The fact that answers a question, which is its `.question()`.

    Every search for a witness goes through here. A claim that is being judged keeps the fact for
    its certificate, and one that is being checked takes it from there instead of searching.
    `option` tells apart calls that may find different witnesses for one question.
    """
    answerer = ANSWERER.get()
    return search() if answerer is None else answerer(question, search, option)


class Tabular(Protocol):
    def table(self) -> Table: ...


class Result(ABC, Generic[V]):
    """`.value` is what the kernel established, and `.certificate` lets anyone recheck it."""

    def __init__(self, fact: Fact[V]) -> None:
        self.fact, self.value = fact, fact.established()
        if type(self.value) is Matrix:
            self.value = cast(V, UserMatrix(self.value))

    @abstractmethod
    def summary(self) -> str:
        """The answer in a sentence or a few lines."""

    def witnesses(self) -> Mapping[str, Tabular | Table]:
        """The matrices, decision problems and other tables behind the answer, by caption."""
        return {}

    @property
    def presented(self) -> Fact[V]:
        """The fact to show and to save: the same statement, perhaps with a tidier witness."""
        return self.fact

    @cached_property
    def certificate(self) -> dict[str, Json]:
        """The certificate, as data ready for `json.dump`."""
        return encode(writable(self.presented))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the certificate, for `blackwell check`."""
        if not self.certificate:
            raise InputError("this answer has no certificate; its scope says why")
        save(self.certificate, path)

    def tables(self) -> dict[str, Table]:
        """The witnesses as tables, by caption."""
        return self._all_tables()

    def _all_tables(self) -> dict[str, Table]:
        found = self.witnesses().items()
        return {title: each if isinstance(each, Table) else each.table() for title, each in found}

    def to_latex(self) -> str:
        """The summary and the tables, as LaTeX."""
        return latex_paragraphs(self.summary(), self._all_tables())

    def __bool__(self) -> bool:
        raise TypeError(f"a {type(self).__name__} is neither true nor false; use its .value")

    def __eq__(self, other: object) -> bool:
        return bool(self.value == (other.value if isinstance(other, Result) else other))

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return as_lines(self.summary(), self._all_tables())

    def _repr_html_(self) -> str:
        in_full = as_text(self.value) if isinstance(self.value, Fraction) else ""
        return as_html(self.summary(), self._all_tables(), in_full)


def as_lines(summary: str, tables: Mapping[str, Table]) -> str:
    return "\n".join([summary, *[f"{x}:\n{indent(t.text(), '  ')}" for x, t in tables.items()]])


def as_html(summary: str, tables: Mapping[str, Table], tooltip: str = "") -> str:
    from html import escape

    parts = [f"<p>{escape(title)}:</p>{each.html()}" for title, each in tables.items()]
    lines = "<br>".join(escape(printable(line)) for line in summary.split("\n"))
    return f'<p style="white-space: pre-wrap" title="{tooltip}">{lines}</p>{"".join(parts)}'


class Truth(Result[bool]):
    """A yes or a no that the checker has confirmed.

    It acts as its `.value` does in `if`, `==`, `&`, `|` and `sum`, and prints as its reasons. A
    search that may stay open has the value None then, and refuses to act as either.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> answer = bx.dominates(bx.bsc("1/4"), bx.bsc("1/10"))
    >>> isinstance(answer, bx.Truth), answer.value, answer == False
    (True, False, True)
    """

    def __bool__(self) -> bool:
        if self.value is None:
            raise TypeError("an open question is neither true nor false; look at its .verdict")
        return self.value

    def __eq__(self, other: object) -> bool:
        return bool(self) == (other.value if isinstance(other, Result) else other)

    def __and__(self, other: object) -> bool:
        return bool(self) and bool(other)

    def __or__(self, other: object) -> bool:
        return bool(self) or bool(other)

    def __add__(self, other: "int | Truth") -> int:
        return int(self) + int(other)

    def __int__(self) -> int:
        return int(bool(self))

    def __float__(self) -> float:
        return float(bool(self))

    __rand__, __ror__, __radd__, __hash__ = __and__, __or__, __add__, Result.__hash__


def _operation(name: str, on_floats: Callable[..., Any], swap: bool = False) -> Callable[..., Any]:
    """By the kernel's arithmetic, which knows square roots and bounds."""

    def apply(*operands: Any) -> Any:
        from blackwell_exact.kernel.arithmetic import NUMBER, calculate

        if any(getattr(each, "has_operators", False) for each in operands):
            return NotImplemented
        operands = operands[::-1] if swap else operands
        values = [each.value if isinstance(each, Quantity) else each for each in operands]
        try:
            found = calculate(name, [x if isinstance(x, NUMBER) else exact(x) for x in values])
        except InputError:  # such as pi, which is no short decimal
            has_float = any(isinstance(each, float) for each in values)
            return on_floats(*map(float, operands)) if has_float else NotImplemented
        except InvalidCertificate as error:
            raise (ZeroDivisionError if name == "/" else InputError)(str(error)) from None
        if found is None:
            raise Undecided(f"the proved bounds do not settle this '{name}'")
        return found

    return apply


class Quantity(Result[V]):
    """A number that the checker has confirmed.

    It compares and calculates as its `.value` does, and `float()` rounds it. Where `.value` is an
    Interval of proved bounds, `float()` is its middle, and a comparison that the bounds do not
    settle raises Undecided.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> gap = bx.deficiency(bx.bsc("1/4"), bx.bsc("1/10"))
    >>> isinstance(gap, bx.Quantity), 2 * gap, gap < "1/5", float(gap)
    (True, Fraction(3, 10), True, 0.15)
    """

    has_operators = False  # of its own, which then serve beside any other Quantity

    __eq__, __ne__ = _operation("==", eq), _operation("!=", ne)
    __lt__, __le__ = _operation("<", lt), _operation("<=", le)
    __gt__, __ge__ = _operation(">", gt), _operation(">=", ge)
    __add__, __radd__ = _operation("+", add), _operation("+", add, swap=True)
    __sub__, __rsub__ = _operation("-", sub), _operation("-", sub, swap=True)
    __mul__, __rmul__ = _operation("*", mul), _operation("*", mul, swap=True)
    __truediv__, __rtruediv__ = _operation("/", truediv), _operation("/", truediv, swap=True)
    __pow__, __neg__, __abs__ = (
        _operation("**", pow),
        _operation("neg", neg),
        _operation("abs", abs),
    )
    __hash__ = Result.__hash__

    @property
    def exact(self) -> bool:
        """Is the number known exactly, and not just between bounds?"""
        return self.lower is self.upper or self.lower == self.upper

    @property
    def lower(self) -> Fraction:
        """The proved lower bound, which is the number itself if that is exact."""
        value: Any = self.value
        return value.lower if isinstance(value, Interval) else value

    @property
    def upper(self) -> Fraction:
        """The proved upper bound, which is the number itself if that is exact."""
        value: Any = self.value
        return value.upper if isinstance(value, Interval) else value

    def __float__(self) -> float:
        return float((self.lower + self.upper) / 2)

    def __round__(self, digits: int | None = None) -> float:
        return round(float(self), digits)

    def __format__(self, style: str) -> str:
        return format(float(self), style) if style else str(self)


class Confirmation(Result[Any]):
    """A certificate that passed. It prints as the statement that it proves."""

    def __init__(self, fact: Fact[Any]) -> None:
        from blackwell_exact.kernel.__main__ import confirm

        self._statement = confirm(fact)
        super().__init__(fact)

    def summary(self) -> str:
        return self._statement

    def __bool__(self) -> bool:
        return True


def check(certificate: dict[str, Json] | str | PathLike[str]) -> Confirmation:
    """Recheck a certificate in exact arithmetic, as `blackwell check` does.

    Parameters
    ----------
    certificate
        JSON data, such as an answer's `.certificate`, or the path of a file that holds it.

    Returns
    -------
    Confirmation
        It prints as the statement that is proved. It is always true, even for a certificate of a
        no: `.value` is what the certificate establishes.

    Raises
    ------
    InvalidCertificate
        If the certificate does not prove its statement.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.check(bx.dominates(bx.bsc("1/4"), bx.bsc("1/10")).certificate)
    [3/4 1/4; 1/4 3/4] does not dominate [9/10 1/10; 1/10 9/10]
    """
    data = load(certificate) if isinstance(certificate, str | PathLike) else certificate
    return Confirmation(decode(data))


def save(certificate: dict[str, Json], path: str | PathLike[str]) -> None:
    write_atomically(path, json.dumps(certificate) + "\n")
