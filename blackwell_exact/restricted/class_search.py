"""The best garbling within a class, with a proof that none is better.

The variables are the allowed entries of K, then the excess of P K over Q, then the worst state's
error. A permutation's error is linear in K already, so it needs no excess.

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
from blackwell_exact.lp.simplex import Guess, SparseProgram, Terms, minimise
from blackwell_exact.model.matrix import UserMatrix
from blackwell_exact.model.problem import Prior, read_prior

Row = tuple[Terms, Fraction | int]
ZERO = Fraction(0)

CLASS_TERMS = 1_000_000  # states x allowed entries of the garbling, in a linear program
EMPTY = Fraction(2)  # more than any garbling's error: the bound for a class with no members
_SWEPT_FUNCTIONS = 10**15
_CLEAR = Fraction(1, 10**7)  # a gap that is not the floats' doing

_QUICK_TABLEAU, _LARGEST_TABLEAU = 2_500, 60_000  # entries, for the exact simplex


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
        return Prices(prior, UserMatrix(loss), charges[:count])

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
            from blackwell_exact.lp.polish import binary_guess

            root = self._relaxation(self.allowed)
            point = binary_guess(root.program, len(root.place), self.solver, self.budget.left() / 2)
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
    """Each costs more than the last. None says that the program seems to have no feasible point."""
    entries, start = len(program.rows) * len(program.costs), list[int]()
    rational = program.is_rational()
    if rational and (solver or entries > _QUICK_TABLEAU):
        from blackwell_exact.lp.polish import polished_guesses

        for guess in polished_guesses(program, solver, budget):
            yield guess
            start = [j for j, value in enumerate(guess.point) if value > 0] if guess else start
    if not rational or (entries <= _LARGEST_TABLEAU and budget.left()):
        width = range(len(program.costs))
        rows = [
            ([row.get(j, 0) for j in width], b) for row, b in zip(program.rows, program.targets)
        ]
        split = program.equalities
        found = minimise(program.costs, rows[:split], rows[split:], start=start)
        yield Guess(found.point, found.duals) if found.status == "optimal" else None
