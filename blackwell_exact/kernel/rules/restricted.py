"""Classes of garblings, and the least error that a class can reach.

A "no" here is about the class only: P may still dominate Q.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from operator import mul, sub
from typing import Literal

from blackwell_exact.kernel.arithmetic import Interval
from blackwell_exact.kernel.facts import Fact, require, require_pair, require_prior
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import afford, replaying
from blackwell_exact.kernel.numbers import common_denominator, ratio, show
from blackwell_exact.kernel.products import IntRows
from blackwell_exact.kernel.replay.functions import (
    FunctionSweep,
    SubsetSums,
    Weights,
    weighted_columns,
)
from blackwell_exact.kernel.rules.deficiency import garbling_error, require_unit_losses, show_prior
from blackwell_exact.kernel.rules.garbling_classes import Allowed, GarblingClass
from blackwell_exact.kernel.rules.order import Garbling, require_garbling
from blackwell_exact.kernel.rules.risk import action_costs
from blackwell_exact.kernel.rules.search import walk_tree

Split = tuple[int, int]  # signal x becomes y in the first branch, and does not in the second


def branches(allowed: Allowed, split: Split) -> list[Allowed]:
    """The second branch, then the first, as a stack wants them."""
    x, y = split
    rows = ([other for other in allowed[x] if other != y], [y])
    return [[*allowed[:x], row, *allowed[x + 1 :]] for row in rows]


def pairing_costs(P: Matrix, Q: Matrix, prior: Sequence[Fraction]) -> tuple[IntRows, int]:
    """What turning x into y adds to a permutation's error, by x and y, over one denominator."""
    sources, targets, common = weighted_columns(P, Q, prior)
    return [[sum(map(abs, map(sub, p, q))) for q in targets] for p in sources], 2 * common


@dataclass(frozen=True)
class Prices:
    """A lower bound on the error that is linear in the garbling, so that each row minimises it.

    The error is at least P K's risk less Q's, with Q's signals as the actions. For permutations
    the loss may be left out, as the error is then linear itself. The multipliers charge for the
    class's inequalities.
    """

    prior: tuple[Fraction, ...]
    loss: Matrix | None
    multipliers: tuple[Fraction, ...]

    def floor(self, P: Matrix, Q: Matrix, within: GarblingClass, allowed: Allowed) -> Fraction:
        require_prior(self.prior, len(P))
        costs, common, offset = self._costs(P, Q, within)
        inequalities = within.inequalities(P.shape[1], Q.shape[1])
        require(len(self.multipliers) == len(inequalities), "give each inequality one multiplier")
        require(all(price >= 0 for price in self.multipliers), "a multiplier is negative")
        prices, scale = common_denominator(self.multipliers)
        charged: list[list[Fraction | int]] = [[cost * scale for cost in row] for row in costs]
        for price, (terms, bound) in zip(prices, inequalities):
            offset += ratio(price, scale) * bound
            for (x, y), c in terms.items() if price else ():
                charged[x][y] += price * common * (c if c.denominator > 1 else c.numerator)
        least = sum([min([row[y] for y in ys]) for row, ys in zip(charged, allowed)])
        return ratio(least, common * scale) - offset

    def _costs(self, P: Matrix, Q: Matrix, within: GarblingClass) -> tuple[IntRows, int, Fraction]:
        if self.loss is None:
            require(within.permutation, "only permutations can be priced without a loss")
            return *pairing_costs(P, Q, self.prior), Fraction(0)
        require(self.loss.shape == Q.shape, "the loss must have Q's shape")
        require_unit_losses(self.loss)
        rows = zip(self.loss.numerators, self.loss.denominators)
        costs, common = action_costs(P, self.loss, self.prior)
        obedient = [
            weight * ratio(sum(map(mul, law, row)), d * one)
            for weight, law, d, (row, one) in zip(self.prior, Q.numerators, Q.denominators, rows)
        ]
        return list(zip(*costs)), common, sum(obedient, Fraction(0))


Proof = tuple[Split | Prices, ...] | Literal["sweep"]


@dataclass(frozen=True)
class InClass:
    P: Matrix
    Q: Matrix
    within: GarblingClass

    def require_member(self, garbling: Matrix) -> None:
        require_garbling(self.P, self.Q, garbling)
        require(self.within.contains(garbling), "the garbling is not in the class")

    def require_functions(self) -> None:
        require(self.within.deterministic, "this proof covers deterministic garblings only")

    def require_floor(self, floor: Fraction, proof: Proof, weights: Weights) -> None:
        """No garbling in the class errs by less. A tree lists its steps depth first."""
        if isinstance(proof, str):
            self.require_functions()
            replaying("the sweep of deterministic garblings")
            better = FunctionSweep(self.P, self.Q, self.within, weights).better_than(floor)
            require(next(better, None) is None, "a garbling in the class errs by less")
            return
        (k, n), m = self.P.shape, self.Q.shape[1]
        afford(len(proof) * ((k * m + 10) * n + self.within.terms), "in a tree of garblings")

        def take(allowed: Allowed, step: Split | Prices) -> list[Allowed]:
            if isinstance(step, Prices):
                require(weights in (None, step.prior), "the prices use another prior")
                found = step.floor(self.P, self.Q, self.within, allowed)
                require(found >= floor, "a branch is bounded only by {}", found)
                return []
            self.require_functions()
            choices = allowed[step[0]] if 0 <= step[0] < len(allowed) else []
            require(step[1] in choices and len(choices) > 1, "a split leaves a branch empty")
            return branches(allowed, step)

        walk_tree(self.within.allowed(n, m), proof, take)


@dataclass(frozen=True)
class ClassOrder(InClass, Fact[bool]):
    """Establishes whether some garbling in the class turns P into Q."""

    asks = "dominates_within P Q within"

    def statement(self) -> str:
        task = f"of the {self.within.identified()} turns {self.P.inline()} into {self.Q.inline()}"
        return (
            f"one {task}" if self.established() else f"none {task} (this concerns that class only)"
        )


@dataclass(frozen=True)
class ClassGarbling(ClassOrder):
    kind = "class-garbling"
    garbling: Matrix

    def check(self) -> bool:
        self.require_member(self.garbling)
        return Garbling(self.P, self.Q, self.garbling).check()


@dataclass(frozen=True)
class ClassSeparation(ClassOrder):
    """Every garbling in the class errs by at least `gap` in its worst state."""

    kind = "class-separation"
    gap: Fraction
    proof: Proof

    def check(self) -> bool:
        require_pair(self.P, self.Q)
        require(self.gap > 0, "the gap must be positive")
        self.require_floor(self.gap, self.proof, None)
        return False


@dataclass(frozen=True)
class NoSubsetSums(ClassOrder):
    kind = "no-subset-sums"

    def check(self) -> bool:
        require_pair(self.P, self.Q)
        self.require_functions()
        require(self.P.is_rational() and self.Q.is_rational(), "subset sums need plain numbers")
        replaying("subset sums")
        found = SubsetSums(self.P, self.Q, self.within).exact_garbling()
        require(found is None, "a garbling in the class does turn P into Q")
        return False


@dataclass(frozen=True)
class ClassDeficiency(InClass, Fact[Fraction | Interval]):
    """The garbling errs by `upper`, and none in the class by less than `lower`."""

    kind, asks = "class-deficiency", "deficiency_within P Q within prior"
    prior: tuple[Fraction, ...] | None
    garbling: Matrix
    upper: Fraction
    lower: Fraction
    proof: Proof

    def check(self) -> Fraction | Interval:
        self.require_member(self.garbling)
        if self.prior is not None:
            require_prior(self.prior, len(self.P))
        error = garbling_error(self.P, self.Q, self.garbling, self.prior)
        require(error == self.upper, "the garbling's error is {}", error)
        if self.lower > 0:
            self.require_floor(self.lower, self.proof, self.prior)
        return self.upper if self.lower == self.upper else Interval(self.lower, self.upper)

    def statement(self) -> str:
        weighting = f" under the prior {show_prior(self.prior)}" if self.prior else ""
        return (
            f"within the {self.within.identified()}, the least deficiency of {self.P.inline()} "
            f"for {self.Q.inline()}{weighting} is {show(self.established())}"
        )
