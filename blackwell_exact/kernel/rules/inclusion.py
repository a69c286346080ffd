"""The orders in which P's state may be chosen: the input order, and Shannon's inclusion.

A code lets P stand in for Q. It sends each state of Q to one of P, and each signal of P to one of
Q. P includes Q when Q is a mixture of what codes make of P. These mixtures form a convex set, so
otherwise a game separates them from Q.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import add, sub
from typing import NamedTuple

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.facts import require, require_prior, require_stochastic
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import afford, effort, longest_bits, replaying
from blackwell_exact.kernel.rules.risk import OtherOrder

GAME_ENTRIES = 5_000_000  # the states and the signals of P and of Q, all multiplied together


def require_same_signals(P: Matrix, Q: Matrix) -> None:
    require_stochastic(P, "P")
    require_stochastic(Q, "Q")
    require(P.shape[1] == Q.shape[1], "the numbers of signals differ")


def require_mixing(P: Matrix, Q: Matrix, mixing: Matrix) -> None:
    """P and Q are experiments with the same signals, and the mixing maps Q's states to P's."""
    require_same_signals(P, Q)
    require(mixing.shape == (len(Q), len(P)), "the mixing's shape is not {}", (len(Q), len(P)))
    require_stochastic(mixing, "the mixing")


@dataclass(frozen=True)
class InputOrder(OtherOrder):
    asks = "input_dominates P Q"

    def sense(self) -> str:
        return "in the input order"


@dataclass(frozen=True)
class InputMixing(InputOrder):
    """Each row of Q is a mixture of P's."""

    kind = "input-mixing"
    mixing: Matrix

    def check(self) -> bool:
        require_mixing(self.P, self.Q, self.mixing)
        require(self.mixing @ self.P == self.Q, "the mixing times P is not Q")
        return True


@dataclass(frozen=True)
class InputBet(InputOrder):
    """A bet, one column of gains by signal, that pays in some state of Q and in none of P."""

    kind = "input-bet"
    bet: Matrix

    def check(self) -> bool:
        require_same_signals(self.P, self.Q)
        require(self.bet.shape == (self.P.shape[1], 1), "the bet must have one gain for a signal")
        require(all(gain <= 0 for (gain,) in self.P @ self.bet), "the bet pays under P too")
        require(any(gain > 0 for (gain,) in self.Q @ self.bet), "the bet never pays under Q")
        return False


@dataclass(frozen=True)
class ShannonOrder(OtherOrder):
    asks = "includes P Q"

    def sense(self) -> str:
        return "in Shannon's order of inclusion"


@dataclass(frozen=True)
class Term:
    """With the chance `weight`, run P at `inputs[s]` in Q's state s, and garble its signal."""

    weight: Fraction
    inputs: tuple[int, ...]
    garbling: Matrix

    def image(self, P: Matrix, Q: Matrix) -> Matrix:
        fits = len(self.inputs) == len(Q) and all(u in range(len(P)) for u in self.inputs)
        require(fits, "a term must send each state of Q to one of P")
        shape = (P.shape[1], Q.shape[1])
        require(self.garbling.shape == shape, "a garbling's shape is not {}", shape)
        require_stochastic(self.garbling, "a garbling")
        rows = [(P.numerators[u], P.denominators[u]) for u in self.inputs]
        return Matrix.from_integers(*zip(*rows)) @ self.garbling


@dataclass(frozen=True)
class Inclusion(ShannonOrder):
    kind = "inclusion"
    terms: tuple[Term, ...]

    def check(self) -> bool:
        require_stochastic(self.P, "P")
        weights = [term.weight for term in self.terms]
        require(weights, "there are no terms")
        require_prior(weights, len(weights))
        images = [term.image(self.P, self.Q) for term in self.terms]
        mixture = images[0] if len(images) == 1 else _mixed(weights, images)
        require(mixture == self.Q, "the mixture of the terms is not Q")
        return True


def _mixed(weights: Sequence[Fraction], images: Sequence[Matrix]) -> Matrix:
    shares = Matrix([weights])
    return Matrix([(shares @ Matrix(rows))[0] for rows in zip(*images)])


class Code(NamedTuple):
    inputs: tuple[int, ...]  # a state of P for each state of Q
    outputs: tuple[int, ...]  # a signal of Q for each signal of P


def score(Q: Matrix, gains: Matrix) -> Fraction:
    """The expected gains of Q's own signal, summed over its states."""
    return sum([p * gain for rows in zip(Q, gains) for p, gain in zip(*rows)], Fraction(0))


def best_code(P: Matrix, gains: Matrix, at_least: Fraction) -> Code | None:
    """The code for P with the highest score, if that is at least so much.

    This tries every choice for one half, whichever has fewer. The other is then a row of maxima.
    """
    (k, n), (states, m) = P.shape, gains.shape
    limits.at_most(GAME_ENTRIES, k * n * states * m, "states x signals of P x those of Q")
    (laws, one), (prizes, unit) = P.over_one_denominator(), gains.over_one_denominator()
    by_inputs = k ** sum(map(any, prizes)) <= m**n
    if by_inputs:
        tables = [[[p * g for p in law for g in row] for law in laws] for row in prizes]
    else:
        tables = [[[g * p for g in gs for p in ps] for gs in zip(*prizes)] for ps in zip(*laws)]
    cost = effort(longest_bits(P, gains))
    found = _best_choices(tables, m if by_inputs else k, at_least * one * unit, cost)
    return found and Code(*found if by_inputs else found[::-1])


def _best_choices(
    tables: list[list[list[int]]], width: int, at_least: Fraction, cost: int
) -> tuple[tuple[int, ...], tuple[int, ...]] | None:
    """Take one table from each list, so that in their sum the rows' maxima add up to the most.

    Gives the choices, and the places of those maxima. A list that has not had its turn counts as
    the entrywise maximum of its tables.
    """
    tops = [[max(entries) for entries in zip(*options)] for options in tables]
    drops = [[list(map(sub, x, top)) for x in options] for options, top in zip(tables, tops)]
    drops = [options if any(map(any, options)) else options[:1] for options in drops]  # all alike
    hoped = list(map(sum, zip(*tops)))
    waiting: list[tuple[tuple[int, ...], list[int]]] = [((), hoped)]
    best, record, steps = None, 0, 0
    while waiting:
        choices, table = waiting.pop()
        most = sum(map(max, zip(*[iter(table)] * width)))
        if most <= record if best else most < at_least:
            continue
        if len(choices) == len(tables):
            replies = [row.index(max(row)) for row in zip(*[iter(table)] * width)]
            best, record = (choices, tuple(replies)), most
            continue
        options = drops[len(choices)]
        afford(steps := steps + cost * len(options) * (len(table) + 20), "over Shannon's codes")
        waiting += [((*choices, i), list(map(add, table, drop))) for i, drop in enumerate(options)]
    return best


@dataclass(frozen=True)
class NoInclusion(ShannonOrder):
    """With these `gains`, by state and signal of Q, it scores more than any code for P does."""

    kind = "no-inclusion"
    gains: Matrix

    def check(self) -> bool:
        require_stochastic(self.P, "P")
        require_stochastic(self.Q, "Q")
        require(self.gains.shape == self.Q.shape, "the gains must have Q's shape")
        replaying("Shannon's codes")
        rival = best_code(self.P, self.gains, score(self.Q, self.gains))
        require(rival is None, "a code for P scores as much as Q does")
        return False
