"""The best garbling within a class, with a proof that none is better.

A convex class is one linear program. Permutations are an assignment problem. Other deterministic
classes are swept if they are small, and else searched by branch and bound.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from math import factorial, prod

from blackwell_exact.budget import Budget
from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import ratio
from blackwell_exact.kernel.products import IntRows
from blackwell_exact.kernel.replay.functions import FunctionSweep, as_garbling
from blackwell_exact.kernel.rules.deficiency import garbling_error
from blackwell_exact.kernel.rules.garbling_classes import Allowed, GarblingClass
from blackwell_exact.kernel.rules.restricted import Prices, Proof, Split, branches, pairing_costs
from blackwell_exact.lp.simplex import Guess, SparseProgram, Terms
from blackwell_exact.model.problem import Prior, read_prior
from blackwell_exact.order.garbling_program import GarblingProgram, Row

ZERO = Fraction(0)

CLASS_TERMS = 1_000_000  # states x allowed entries of the garbling, in a linear program
EMPTY = Fraction(2)  # more than any garbling's error: the bound for a class with no members
_SWEPT_FUNCTIONS = 10**15
_QUICK_TABLEAU = 2_500  # entries, up to which floats would be no help
_CLEAR = Fraction(1, 10**7)  # a gap that is not the floats' doing


class Relaxation(GarblingProgram):
    """With the class's inequalities as limits, and no demand that K be deterministic."""

    def __init__(
        self, P: Matrix, Q: Matrix, within: GarblingClass, prior: Prior | None, allowed: Allowed
    ) -> None:
        super().__init__(P, Q, prior, allowed)
        self.within = within
        self.limits = [
            ({self.place[cell]: c for cell, c in terms.items() if cell in self.place}, bound)
            for terms, bound in within.inequalities(P.shape[1], Q.shape[1])
        ]

    @cached_property
    def violation(self) -> SparseProgram:
        """The least by which a garbling can break the class's inequalities."""
        last = len(self.place)
        return self.with_row_sums([0] * last + [1], [(a | {last: -1}, b) for a, b in self.limits])

    def errors(self) -> tuple[list[Row], list[Terms]]:
        """A permutation's error is linear in K already, so it needs no shortfalls."""
        if not self.within.permutation:
            return super().errors()
        rows = zip(self.P.numerators, self.P.denominators, self.Q.numerators, self.Q.denominators)
        return [], [
            {j: ratio(abs(p[x] * e - q[y] * d), 2 * d * e) for (x, y), j in self.place.items()}
            for p, d, q, e in rows
        ]

    def garbling(self, point: Sequence[Fraction]) -> Matrix:
        if not self.within.deterministic:
            return super().garbling(point)
        images = [max(row, key=row.__getitem__) for row in self.shares(point)]
        return as_garbling(images, self.Q.shape[1])

    def prices(self, duals: Sequence[Fraction]) -> Prices:
        """Valid prices near the multipliers of `program`."""
        charges, count = self._charges(duals), len(self.limits)
        prior = self.prior or _normalised(charges[-len(self.P) :])
        if self.within.permutation:
            return Prices(prior, None, charges[:count])
        rows = zip(self.costs(duals), prior)
        loss = [
            [max(1 + cost / weight, ZERO) if weight else 0 for cost in row] for row, weight in rows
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
        return tuple([max(-dual, ZERO) for dual in duals[len(self.allowed) :]])


def _normalised(weights: Sequence[Fraction]) -> Prior:
    total = sum(weights)
    return (
        tuple([weight / total for weight in weights]) if total else read_prior(None, len(weights))
    )


class ClassSearch:
    """Keeps the best `.garbling`, whose error is `.upper`, and a `.proof` of the bound `.lower`.

    With `zero_or_not` it stops at any positive bound. `.upper` is EMPTY until a member is found.
    """

    def __init__(
        self,
        pair: tuple[Matrix, Matrix],
        within: GarblingClass,
        prior: Prior | None,
        zero_or_not: bool,
        solver: str | None,
        budget: Budget,
    ) -> None:
        (self.P, self.Q), self.within, self.prior = pair, within, prior
        self.zero_or_not, self.solver, self.budget = zero_or_not, solver, budget
        self.allowed = within.allowed(self.P.shape[1], self.Q.shape[1])
        self.garbling: Matrix | None = None
        self.proof: Proof = ()
        self.lower, self.upper = Fraction(0), EMPTY

    def finished(self) -> bool:
        return self._is_enough(self.lower)

    def offer(self, garbling: Matrix) -> None:
        if self.within.contains(garbling):
            error = garbling_error(self.P, self.Q, garbling, self.prior)
            if error < self.upper:
                self.garbling, self.upper = garbling, error

    def offer_prices(self, prices: Prices) -> None:
        self._offer_proof(prices.floor(self.P, self.Q, self.within, self.allowed), (prices,))

    def run(self) -> None:
        for route in (self._assign, self._sweep, self._bound_root, self._ask_solver, self._branch):
            if not self.finished():
                route()

    def _is_enough(self, floor: Fraction) -> bool:
        return floor >= self.upper or (self.zero_or_not and floor > 0)

    def _offer_proof(self, floor: Fraction, proof: Proof) -> None:
        if floor > self.lower:
            self.lower, self.proof = min(floor, EMPTY), proof

    def _assign(self) -> None:
        n, m = self.P.shape[1], self.Q.shape[1]
        prior = self.prior or read_prior(None, len(self.P))
        count = len(self.within.inequalities(n, m))
        if self.within.doubly_stochastic and n != m:
            nothing = Matrix([[0] * m] * len(self.P))
            self.offer_prices(Prices(prior, nothing, (EMPTY, *[Fraction(0)] * (count - 1))))
        elif self.within.permutation:
            costs, common = pairing_costs(self.P, self.Q, prior)
            barred = [
                dict.fromkeys(range(m), 2 * common) | {y: row[y] for y in ys}
                for row, ys in zip(costs, self.allowed)
            ]
            images, tolls = cheapest_assignment([list(row.values()) for row in barred])
            self.offer(as_garbling(images, m))
            multipliers = [ratio(toll, common) for toll in tolls] + [Fraction(0)] * (count - m)
            self.offer_prices(Prices(prior, None, tuple(multipliers)))

    def _sweep(self) -> None:
        count = prod(map(len, self.allowed))
        if self.within.permutation:
            count = min(count, factorial(len(self.allowed)))
        if self.within.deterministic and count <= _SWEPT_FUNCTIONS and not self.solver:
            with suppress(InputError):  # past its limit of steps
                sweep = FunctionSweep(self.P, self.Q, self.within, self.prior)
                for garbling in sweep.better_than(self.upper):
                    self.offer(garbling)
                self._offer_proof(self.upper, "sweep")

    def _bound_root(self) -> None:
        terms = len(self.P) * sum(map(len, self.allowed))
        limits.at_most(CLASS_TERMS, terms, "states x allowed entries of the garbling")
        prices, _ = self._explore(self.allowed)
        if prices is not None:
            self.offer_prices(prices)

    def _ask_solver(self) -> None:
        if (
            self.within.deterministic
            and self.budget.left()
            and self.P.is_rational()
            and self.Q.is_rational()
        ):
            from blackwell_exact.lp.polish import Polisher

            root, half = self._relaxation(self.allowed), Budget(self.budget.left() / 2)
            point = Polisher(root.program).binary_guess(len(root.place), self.solver, half)
            if point is not None:
                self.offer(root.garbling(point))

    def _branch(self) -> None:
        steps: list[Split | Prices] = []
        waiting, floor = [self.allowed], EMPTY
        while waiting and self.within.deterministic and self.budget.left() and not self.finished():
            allowed = waiting.pop()
            prices, split = self._explore(allowed)
            found = (
                Fraction(0)
                if prices is None
                else prices.floor(self.P, self.Q, self.within, allowed)
            )
            if prices is not None and self._is_enough(found):
                steps.append(prices)
                floor = min(floor, found)
            elif split is not None:
                steps.append(split)
                waiting += branches(allowed, split)
            else:
                return
        if not waiting:
            self._offer_proof(floor, tuple(steps))

    def _relaxation(self, allowed: Allowed) -> Relaxation:
        return Relaxation(self.P, self.Q, self.within, self.prior, allowed)

    def _explore(self, allowed: Allowed) -> tuple[Prices | None, Split | None]:
        """The best prices for this branch, and where to split it if they are not enough."""
        node, best, floor = self._relaxation(allowed), None, -EMPTY
        split = next(((x, ys[0]) for x, ys in enumerate(allowed) if len(ys) > 1), None)
        for guess in guesses(node.program, self.solver, self.budget):
            if guess is None:
                if (prices := self._prohibit(node)) is not None:
                    return prices, None
                continue
            self.offer(node.garbling(guess.point))
            prices = node.prices(guess.duals)
            if (found := node.floor(prices)) > floor:
                best, floor = prices, found
            if self.finished() or self._is_enough(floor):
                break
            if self.within.deterministic and (mixed := self._most_mixed(node, guess)):
                split = mixed
                if self.zero_or_not or floor < self.upper - _CLEAR:
                    break
        return best, split

    def _prohibit(self, node: Relaxation) -> Prices | None:
        found = filter(None, guesses(node.violation, self.solver, self.budget))
        return next(filter(None, (node.prohibitive_prices(guess.duals) for guess in found)), None)

    def _most_mixed(self, node: Relaxation, guess: Guess) -> Split | None:
        """The signal that leaves most mass outside its main image, with that image."""
        best, split = _CLEAR, None
        masses: Sequence[Fraction] = list(map(sum, zip(*self.P)))  # type: ignore[arg-type]
        for x, row in enumerate(node.shares(guess.point)):
            y = max(row, key=row.__getitem__)
            if len(row) > 1 and (stray := masses[x] * (1 - row[y])) > best:
                best, split = stray, (x, y)
        return split


def cheapest_assignment(costs: IntRows) -> tuple[list[int], list[int]]:
    """A column for each row of a square table, and tolls >= 0 on the columns that prove it.

    Each row's column is its cheapest once the tolls are added to the costs.
    """
    n = len(costs)
    tolls, owners = [0] * n, dict[int, int]()
    for start in range(n):
        distance = [cost + toll for cost, toll in zip(costs[start], tolls)]
        before: list[int | None] = [None] * n  # the column whose owner would move to this one
        waiting, reached = list(range(n)), []
        while (y := min(waiting, key=distance.__getitem__)) in owners:
            waiting.remove(y)
            reached.append(y)
            row = costs[owners[y]]
            base = distance[y] - row[y] - tolls[y]
            for z in waiting:
                if (via := base + row[z] + tolls[z]) < distance[z]:
                    distance[z], before[z] = via, y
        for z in reached:
            tolls[z] += distance[y] - distance[z]
        while (previous := before[y]) is not None:
            owners[y], y = owners[previous], previous
        owners[y] = start
    return sorted(owners, key=owners.__getitem__), tolls


def guesses(program: SparseProgram, solver: str | None, budget: Budget) -> Iterator[Guess | None]:
    """Each costs more than the last, and one is the exact optimum unless the budget runs out.

    None says that the program seems to have no feasible point.
    """
    is_quick = not solver and len(program.rows) * len(program.costs) <= _QUICK_TABLEAU
    if not is_quick and program.is_rational():
        from blackwell_exact.lp.polish import Polisher

        yield from Polisher(program).guesses(solver, budget)
    elif budget.left() or not is_quick:
        found = program.by_tableau()
        yield Guess(found.point, found.duals) if found.status == "optimal" else None
