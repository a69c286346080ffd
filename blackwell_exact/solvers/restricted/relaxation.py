"""The deficiency program within a class, with its deterministic garblings relaxed to mixtures.

The variables are the allowed entries of K, then the excess of P K over Q, then the worst state's
error. A permutation's error is linear in K already, so it needs no excess.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property

from blackwell_exact.certificates.facts.restricted.classes import Allowed, GarblingClass
from blackwell_exact.certificates.facts.restricted.functions import as_garbling
from blackwell_exact.certificates.facts.restricted.garblings import Prices
from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.numbers import ratio
from blackwell_exact.model.problem import Prior, read_prior
from blackwell_exact.solvers.restricted.sparse import SparseProgram, Terms

Row = tuple[Terms, Fraction | int]
ZERO = Fraction(0)


class Relaxation:
    def __init__(
        self, P: Matrix, Q: Matrix, within: GarblingClass, prior: Prior | None, allowed: Allowed
    ) -> None:
        self.P, self.Q, self.within, self.prior, self.allowed = P, Q, within, prior, allowed
        cells = [(x, y) for x, ys in enumerate(allowed) for y in ys]
        self.place = {cell: index for index, cell in enumerate(cells)}
        self.row_sums: list[Row] = [
            ({self.place[x, y]: 1 for y in ys}, 1) for x, ys in enumerate(allowed)
        ]
        self.limits: list[Row] = [
            ({self.place[cell]: c for cell, c in terms.items() if cell in self.place}, bound)
            for terms, bound in within.inequalities(P.shape[1], Q.shape[1])
        ]

    @cached_property
    def program(self) -> SparseProgram:
        """The rows are K's row sums, the class's inequalities, the excesses, the states' errors."""
        excesses, errors = self._pairing_errors() if self.within.permutation else self._errors()
        worst = len(self.place) + len(excesses)
        costs: list[Fraction | int] = [*[0] * worst, 1]
        if self.prior is None:
            return self._program(
                costs, self.limits + excesses + [(e | {worst: -1}, 0) for e in errors]
            )
        for weight, error in zip(self.prior, errors):
            for variable, c in error.items():
                costs[variable] += weight * c
        return self._program(costs, self.limits + excesses)

    @cached_property
    def violation(self) -> SparseProgram:
        """The least by which a garbling can break the class's inequalities."""
        last = len(self.place)
        return self._program([0] * last + [1], [(row | {last: -1}, b) for row, b in self.limits])

    def _program(self, costs: Sequence[Fraction | int], at_most: list[Row]) -> SparseProgram:
        rows, targets = zip(*self.row_sums, *at_most)
        return SparseProgram(costs, rows, targets, len(self.row_sums))

    def _errors(self) -> tuple[list[Row], list[Terms]]:
        (k, m), first = self.Q.shape, len(self.place)
        excesses: list[Row] = []
        for law, target in zip(self.P, self.Q):
            images: list[Terms] = [{first + len(excesses) + y: -1} for y in range(m)]
            for (x, y), variable in self.place.items():
                images[y][variable] = law[x]
            excesses += zip(images, target)
        return excesses, [{first + s * m + y: 1 for y in range(m)} for s in range(k)]

    def _pairing_errors(self) -> tuple[list[Row], list[Terms]]:
        rows = zip(self.P.numerators, self.P.denominators, self.Q.numerators, self.Q.denominators)
        return [], [
            {j: ratio(abs(p[x] * e - q[y] * d), 2 * d * e) for (x, y), j in self.place.items()}
            for p, d, q, e in rows
        ]

    def shares(self, point: Sequence[Fraction]) -> list[dict[int, Fraction]]:
        """The point's garbling: for each x, its positive entries by y."""
        entries = [{y: point[self.place[x, y]] for y in ys} for x, ys in enumerate(self.allowed)]
        return [
            {y: share for y, share in row.items() if share > 0} or {ys[0]: Fraction(1)}
            for row, ys in zip(entries, self.allowed)
        ]

    def garbling(self, point: Sequence[Fraction]) -> Matrix:
        """A stochastic matrix near the point, deterministic if the class is."""
        rows, m = self.shares(point), self.Q.shape[1]
        if self.within.deterministic:
            return as_garbling([max(row, key=row.__getitem__) for row in rows], m)
        totals = [sum(row.values()) for row in rows]
        return Matrix(
            [
                [row[y] / total if y in row else 0 for y in range(m)]
                for row, total in zip(rows, totals)
            ]
        )

    def prices(self, duals: Sequence[Fraction]) -> Prices:
        """Valid prices near the multipliers of `program`."""
        (k, m), count = self.Q.shape, len(self.limits)
        charges = self._charges(duals)
        prior = self.prior or _normalised(charges[-k:])
        if self.within.permutation:
            return Prices(prior, None, charges[:count])
        loss = [
            [min(charge / weight, 1) if weight else 0 for charge in charges[count + s * m :][:m]]
            for s, weight in enumerate(prior)
        ]
        return Prices(prior, Matrix(loss), charges[:count])

    def prohibitive_prices(self, duals: Sequence[Fraction]) -> Prices | None:
        """From the multipliers of `violation`: prices that bound the error by 2, if any do."""
        (k, m), charges = self.Q.shape, self._charges(duals)
        prior, free = self.prior or read_prior(None, k), Matrix([[0] * m] * k)
        floor = self.floor(Prices(prior, free, charges))
        return Prices(prior, free, tuple([2 * c / floor for c in charges])) if floor > 0 else None

    def floor(self, prices: Prices) -> Fraction:
        return prices.floor(self.P, self.Q, self.within, self.allowed)

    def _charges(self, duals: Sequence[Fraction]) -> tuple[Fraction, ...]:
        return tuple([max(-dual, ZERO) for dual in duals[len(self.row_sums) :]])


def _normalised(weights: Sequence[Fraction]) -> Prior:
    total = sum(weights)
    return (
        tuple([weight / total for weight in weights]) if total else read_prior(None, len(weights))
    )
