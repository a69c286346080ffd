"""What the orders other than Blackwell's share. None of their facts can pass for one of his."""

from abc import abstractmethod
from dataclasses import dataclass

from blackwell_exact.certificates.checker import Fact, require
from blackwell_exact.certificates.facts.order import OrderFact
from blackwell_exact.model.matrix import Matrix


@dataclass(frozen=True)
class OtherOrder(Fact[bool]):
    """Establishes whether P dominates Q in some other sense than Blackwell's."""

    P: Matrix
    Q: Matrix

    @abstractmethod
    def sense(self) -> str:
        """The words that follow 'P dominates Q'."""

    def statement(self) -> str:
        verb = "dominates" if self.established() else "does not dominate"
        return f"{self.P.inline()} {verb} {self.Q.inline()} {self.sense()}"

    def require_inner(self, fact: "OrderFact | OtherOrder", verdict: bool) -> None:
        """The fact gives this verdict on its own order, for the same pair."""
        require(fact.P == self.P and fact.Q == self.Q, "the inner fact is about another pair")
        require(fact.established() == verdict, "the inner fact has the opposite verdict")
