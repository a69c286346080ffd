"""The max-case and privacy orders."""

from dataclasses import dataclass
from itertools import combinations

from blackwell_exact.kernel.facts import require, require_pair
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import afford, effort
from blackwell_exact.kernel.rules.risk import OtherOrder

Odds = tuple[int, int]  # a numerator and a denominator, which is 0 for infinite odds


@dataclass(frozen=True)
class MaxCaseMixing(OtherOrder):
    """Each column of Q is a non-negative combination of P's: its posterior is a mixture of P's."""

    kind, asks = "max-case-mixing", "max_case_dominates P Q"
    mixing: Matrix

    def sense(self) -> str:
        return "in the max-case order"

    def check(self) -> bool:
        require_pair(self.P, self.Q)
        shape = (self.P.shape[1], self.Q.shape[1])
        require(self.mixing.shape == shape, "the mixing's shape is not {}", shape)
        weights = [weight for row in self.mixing.numerators for weight in row]
        require(all(weight >= 0 for weight in weights), "a weight is negative")
        require(self.P @ self.mixing == self.Q, "P times the mixing is not Q")
        return True


@dataclass(frozen=True)
class MaxCaseBet(OtherOrder):
    """A bet, one row of gains by state, that pays after some signal of Q and after none of P."""

    kind, asks = "max-case-bet", "max_case_dominates P Q"
    bet: Matrix

    def sense(self) -> str:
        return "in the max-case order"

    def check(self) -> bool:
        require_pair(self.P, self.Q)
        require(self.bet.shape == (1, len(self.P)), "the bet must be one row, over the states")
        require(all(gain <= 0 for gain in (self.bet @ self.P)[0]), "the bet pays under P too")
        require(any(gain > 0 for gain in (self.bet @ self.Q)[0]), "the bet never pays under Q")
        return False


def greatest_odds(experiment: Matrix, s: int, t: int) -> Odds:
    """The most by which a signal is likelier in one of the two states than in the other."""
    d, e = experiment.denominators[s], experiment.denominators[t]
    most, least = 1, 1
    for a, b in zip(experiment.numerators[s], experiment.numerators[t]):
        a, b = a * e, b * d
        if a < b:
            a, b = b, a
        if a * least > most * b:
            most, least = a, b
    return most, least


def less_private_pair(P: Matrix, Q: Matrix) -> tuple[int, int] | None:
    """Two states that Q can tell apart with greater odds than P can, if there are any."""
    terms = len(P) * (len(P) - 1) // 2 * (P.shape[1] + Q.shape[1])
    terms *= effort(2 * max(P.denominators + Q.denominators).bit_length())
    afford(10 * terms, "in the privacy order")
    for pair in combinations(range(len(P)), 2):
        (a, b), (c, d) = greatest_odds(P, *pair), greatest_odds(Q, *pair)
        if c * b > a * d:
            return pair
    return None


@dataclass(frozen=True)
class PrivacyOrder(OtherOrder):
    """`exposed` is the first pair of states that Q protects less than P does, if there is one."""

    kind, asks = "privacy-order", "privacy_dominates P Q"
    exposed: tuple[int, int] | None

    def sense(self) -> str:
        return "in the privacy order"

    def check(self) -> bool:
        require_pair(self.P, self.Q)
        found = less_private_pair(self.P, self.Q)
        require(found == self.exposed, "the first exposed pair of states is {}", found)
        return found is None
