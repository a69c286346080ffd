"""What a fact is, and the conditions that many facts share.

A fact is a frozen dataclass that holds a whole statement and its witness. `check` confirms it in
exact arithmetic and returns what it establishes. Every condition is one call of `require`.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, ClassVar, Generic, TypeVar, cast

from blackwell_exact.kernel.errors import InvalidCertificate
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import show

V = TypeVar("V", covariant=True)
KINDS: dict[str, type["Fact[Any]"]] = {}
REPLAYED: ContextVar[set[str]] = ContextVar("replayed")  # the searches that a check has repeated


class Fact(ABC, Generic[V]):
    """Establishes a truth value, a number or proved bounds."""

    kind: ClassVar[str]
    asks: ClassVar[str] = ""  # the question that it answers, and the fields that pose it

    def __init_subclass__(cls) -> None:
        if "kind" in vars(cls):
            KINDS[cls.kind] = cls

    @abstractmethod
    def check(self) -> V:
        """Return what the fact establishes, or raise InvalidCertificate."""

    @abstractmethod
    def statement(self) -> str:
        """What has been proved, once `check` has passed."""

    def question(self) -> tuple[Any, ...]:
        words = self.asks.split()
        return (*words[:1], *[getattr(self, name) for name in words[1:]])

    def established(self) -> V:
        """`check`, run once: a fact is immutable, and a claim may cite it many times."""
        if "_established" not in self.__dict__:
            self.__dict__["_established"] = self.check()
        return cast(V, self.__dict__["_established"])


@dataclass(frozen=True)
class OrderFact(Fact[bool]):
    """Establishes whether P dominates Q."""

    P: Matrix
    Q: Matrix
    asks = "dominates P Q"

    def statement(self) -> str:
        verb = "dominates" if self.established() else "does not dominate"
        return f"{self.P.inline()} {verb} {self.Q.inline()}"


def require(condition: object, failure: str, *values: Any) -> None:
    """Refuse the certificate unless the condition holds. The values fill the {} in `failure`."""
    if not condition:
        texts = [text[:500] + "..." * (len(text) > 500) for text in map(show, values)]
        raise InvalidCertificate(failure.format(*texts))


def require_stochastic(matrix: Matrix, name: str) -> None:
    if matrix.is_plainly_stochastic():
        return
    for index, (row, one) in enumerate(zip(matrix.numerators, matrix.denominators), 1):
        require(all(entry >= 0 for entry in row), "row {} of {} has a negative entry", index, name)
        require(sum(row) == one, "row {} of {} does not sum to 1", index, name)


def require_pair(P: Matrix, Q: Matrix) -> None:
    require_stochastic(P, "P")
    require_stochastic(Q, "Q")
    require(len(P) == len(Q), "P has {} states but Q has {}", len(P), len(Q))


def require_prior(prior: Sequence[Fraction], states: int) -> None:
    require(len(prior) == states, "the prior has {} entries for {} states", len(prior), states)
    require_stochastic(Matrix([prior]), "the prior")
