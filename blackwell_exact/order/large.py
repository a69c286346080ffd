"""Searches for pairs too large for a tableau, cheapest first.

Each yields witnesses until the checker accepts one: rounded iterates, then an exact point of the
optimal face, then that face magnified, and last of all simplex pivots, which cannot fail.
"""

from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from itertools import chain

import numpy as np
from flint import fmpq, fmpz_mat

from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.lp.basis import ExactProgram, Sparse, Vector, as_matrix
from blackwell_exact.lp.face import Face, Step, Zoom, approach, follow, whole_numbers
from blackwell_exact.lp.interior import iterates
from blackwell_exact.lp.pivoting import optima
from blackwell_exact.lp.program import (
    BlockProgram,
    Iterate,
    deficiency_program,
    exact_program,
    relative_program,
    to_floats,
)
from blackwell_exact.model.problem import Prior, read_prior
from blackwell_exact.order.rounding import (
    GarblingRounder,
    float_garbling,
    price_gap,
    rounded_garbling,
    separating_losses,
    unplaceable_signal,
)
from blackwell_exact.order.small import Elimination
from blackwell_exact.order.witnesses import Bracket, Problem, uniform_problem, unit_problem


class Search:
    """One pair, with no empty signals, and the weighting of its states (None: the worst case)."""

    def __init__(self, P: Matrix, Q: Matrix, prior: Prior | None, solver: str | None) -> None:
        self.P, self.Q, self.prior, self.solver = P, Q, prior, solver
        self.floats = to_floats(P), to_floats(Q)
        self.program = deficiency_program(*self.floats, prior)
        self.nearest: Face | None = None

    @cached_property
    def exact(self) -> ExactProgram:
        return exact_program(self.P, self.Q, self.prior)

    def order_witnesses(self) -> Iterator[Matrix | Problem]:
        """Garblings that may give Q, and problems that Q may win. Needs a positive prior."""
        if not self.solver:
            yield from GarblingRounder(self.P, self.Q, self.floats).forced()
        stages = [self._absolute_errors, self._relative_errors]
        if self._mostly_tiny():
            stages.reverse()
        if len(self.P) > max(100, 4 * self.P.shape[1]) or self._states_nearly_dependent():
            stages.insert(0, self._states_pulled_apart)
        for stage in stages:
            yield from stage()
        for values, prices in self._vertices():
            gap = self.exact.cost(values)
            yield self._short_problem(prices, gap) if gap else self._garbling(values)

    def _mostly_tiny(self) -> bool:
        tiny = (
            np.count_nonzero(each < 1e-10) - sum(row.count(0) for row in M.numerators)
            > each.size / 10
            for each, M in zip(self.floats, (self.P, self.Q))
        )
        return any(tiny)

    def _states_nearly_dependent(self) -> bool:
        sizes = np.linalg.svd(self.floats[0], compute_uv=False)
        seen = np.count_nonzero(sizes > 1e-6 * sizes[0])
        return bool(
            seen < len(sizes) and seen < fmpz_mat(list(map(list, self.P.numerators))).rank()
        )

    def _absolute_errors(self) -> Iterator[Matrix | Problem]:
        return self._witnesses_along(self.program)

    def _relative_errors(self) -> Iterator[Matrix | Problem]:
        program = relative_program(self.P, self.Q)
        if losses := unplaceable_signal(program):
            yield uniform_problem(losses)
        yield from self._witnesses_along(program)

    def _states_pulled_apart(self) -> Iterator[Matrix | Problem]:
        reduced = Elimination(self.P, self.Q)
        if reduced.bet:
            yield reduced.bet
        P, Q = reduced.pair()
        for witness in Search(P, Q, read_prior(None, len(P)), None)._absolute_errors():
            if isinstance(witness, Matrix):
                yield witness
            else:
                owns = zip(witness.loss.denominators, P.denominators)
                costs = Matrix.from_integers(witness.loss.numerators, [a * b for a, b in owns])
                yield reduced.on_states(costs.over_one_denominator()[0])

    def _witnesses_along(self, program: BlockProgram) -> Iterator[Matrix | Problem]:
        rounder = GarblingRounder(self.P, self.Q, self.floats)
        misled: set[int] = set()  # a magnified program can seem to separate at every iterate
        for zoom, step in self._approach(program):
            if isinstance(step, Iterate):
                if zoom.bits in misled:
                    continue
                prices = program.split(step.prices)[0]
                for losses in separating_losses(program, zoom.program, prices):
                    yield uniform_problem(losses)
                    misled |= {zoom.bits} - {0}
                if zoom.program is program:
                    yield from rounder.garblings(float_garbling(program, step.unknowns))
            elif not (gap := self.exact.cost(step.values)):
                yield self._garbling(step.values)
            elif program is self.program:
                yield self._short_problem(step.prices(), gap)

    def brackets(self, width: Fraction) -> Iterator[Bracket]:
        """Pairs of witnesses that may bound the deficiency to within the width."""
        width, search = min(width, Fraction(1)), self
        if width:
            # Digits far below the width change nothing, and could slow every exact step.
            bits = max(64, int(100 * (self.P.shape[1] + self.Q.shape[1]) / width).bit_length())
            P, Q = _shortened(self.P, bits), _shortened(self.Q, bits)
            if P is not self.P or Q is not self.Q:
                search = Search(P, Q, self.prior, self.solver)
        return search._brackets(width)

    def _brackets(self, width: Fraction) -> Iterator[Bracket]:
        for zoom, step in self._approach(self.program, float(width) / 1e4 or 1):
            if isinstance(step, Face):
                yield self._exact_bracket(step.values, step.prices(), width)
            elif zoom.program is self.program and step.gap < 4 * width:
                yield from self._rounded_bracket(step, width)
        for values, prices in self._vertices():
            yield self._exact_bracket(values, prices, width)

    def _approach(self, program: BlockProgram, patience: float = 1) -> Iterator[Step]:
        """Iterates, and the faces that are feasible."""
        first = program.solved(self.solver) if self.solver and program is self.program else []
        steps = follow(self.exact, Zoom(program), first)
        for zoom, step in chain(steps, approach(self.exact, program, iterates, patience)):
            if isinstance(step, Face) and zoom.program is self.program:
                self.nearest = step
            if isinstance(step, Iterate) or not step.remainder:
                yield zoom, step

    def _rounded_bracket(self, iterate: Iterate, width: Fraction) -> Iterator[Bracket]:
        K, (p, q) = float_garbling(self.program, iterate.unknowns), self.floats
        errors = np.abs(p @ K - q).sum(axis=1) / 2
        error = errors.max() if self.prior is None else errors @ np.array(self.prior, float)
        prices = self.program.split(iterate.prices)[0]
        if error - max(0, price_gap(self.program, prices)) > width / 2:
            return
        bits = min(52, int(np.log2(16 * K.shape[1] / float(width))))
        garbling = Matrix.from_integers(rounded_garbling(K, bits).tolist(), [2**bits] * len(K))
        costs = whole_numbers(-prices.T, np.array(bits), bits).tolist()
        problem = unit_problem(Matrix.from_integers(costs, [2**bits] * len(costs)), self.prior)
        yield Bracket(garbling, problem, *_bounds(Fraction(error), width))

    def _exact_bracket(self, values: Sparse, prices: Vector, width: Fraction) -> Bracket:
        bounds = _bounds(self.exact.cost(values), width)
        problem = unit_problem(as_matrix(self._losses(prices)), self.prior)
        return Bracket(self._garbling(values), problem, *bounds)

    def _vertices(self) -> Iterator[tuple[Sparse, Vector]]:
        face = self.nearest
        if face is not None and len(face.values) < 1.05 * len(face.basis.unknowns):
            return optima(self.exact, face.basis.unknowns)
        found = [u for vertex in self.program.solved() for u in vertex.basis or ()]
        return optima(self.exact, self.exact.renumbered(found))

    def _garbling(self, values: Sparse) -> Matrix:
        (m, _, n), cells = self.program.shape, {u: divmod(u, self.exact.width) for u in values}
        entries = {(x, y): values[u] for u, (y, x) in cells.items() if y < m and x < n}
        whole = as_matrix([list(entries.values())])
        rows = [[0] * m for _ in range(n)]
        for (x, y), entry in zip(entries, whole.numerators[0]):
            rows[x][y] = entry
        return Matrix.from_integers(rows, whole.denominators * n)

    def _losses(self, prices: Vector) -> list[Vector]:
        m, k, _ = self.program.shape
        return [[-p * d for p in prices[s : m * k : k]] for s, d in enumerate(self.P.denominators)]

    def _short_problem(self, prices: Vector, gap: Fraction) -> Problem:
        """Whole-number losses, with just enough digits to keep the prices' risk gap positive."""
        one = 1 << int(4 * len(self.P) / (gap or 1)).bit_length()
        rows = self._losses(prices)
        return uniform_problem([[int(fmpq(loss * one).floor()) for loss in row] for row in rows])


def _bounds(error: Fraction, width: Fraction) -> tuple[Fraction, Fraction]:
    """Short bounds around a garbling's error, with a tenth of the width or more to spare above."""
    upper = (error // (width / 10) + 2) * width / 10 if width else error
    return max(upper - width, Fraction(0)), min(upper, Fraction(1))


def _shortened(laws: Matrix, bits: int) -> Matrix:
    """The laws rounded to so many bits, if they have far more."""
    if max(laws.denominators).bit_length() < 2 * bits:
        return laws
    rows = [[(a << bits) // d for a in row] for row, d in zip(laws.numerators, laws.denominators)]
    for row in rows:
        row[row.index(max(row))] += 2**bits - sum(row)
    return Matrix.from_integers(rows, [2**bits] * len(rows))
