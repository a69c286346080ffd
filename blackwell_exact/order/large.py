"""Searches for pairs too large for a tableau, cheapest first.

Each yields witnesses until the checker accepts one: shortcuts, a vertex from HiGHS if the program
is small or sparse, rounded iterates, an exact point of the optimal face, that face magnified, and
last of all simplex pivots, which cannot fail.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from fractions import Fraction
from functools import cached_property, partial
from itertools import chain

import numpy as np
from flint import fmpq, fmpz_mat

from blackwell_exact.budget import Budget
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.lp.basis import ExactProgram, Sparse, Vector, as_matrix
from blackwell_exact.lp.face import Face, Step, Zoom, approach, follow
from blackwell_exact.lp.interior import Care, iterates
from blackwell_exact.lp.pivoting import optima
from blackwell_exact.lp.polish import Polisher
from blackwell_exact.lp.program import (
    BlockProgram,
    Iterate,
    deficiency_program,
    exact_program,
    relative_program,
    to_floats,
)
from blackwell_exact.lp.solvers import Floats
from blackwell_exact.lp.threads import one_blas_thread
from blackwell_exact.model.problem import Prior, read_prior
from blackwell_exact.order.garbling_program import GarblingProgram
from blackwell_exact.order.rounding import (
    Shortcuts,
    float_garbling,
    price_gap,
    rounded_garbling,
    separating_losses,
)
from blackwell_exact.order.small import Elimination
from blackwell_exact.order.vertex import vertex_witnesses
from blackwell_exact.order.witnesses import (
    Bracket,
    Problem,
    afford_digits,
    uniform_problem,
    unit_problem,
)

PROGRAM_SIZE = 50_000_000  # coefficients of the program in block form
SPARSE_SIZE = 5_000_000  # nonzero coefficients of a sparse one
_SPARSITY = 20  # the saving in coefficients from which the sparse program is the quicker
_VERTEX = 1_200  # coefficients, up to which HiGHS beats the interior point
_ORDER_VERTEX = 2_500  # the same for dominance, whose program is smaller
_THREADED = 300_000_000  # products in a step, from which more threads repay their waking
_REPRICINGS = 2  # before an exact deficiency is left to the pivots
_LARGEST_INVERSE = 10**10  # products


class Search:
    """One pair, with no empty signals, and the weighting of its states (None: the worst case)."""

    def __init__(self, P: Matrix, Q: Matrix, prior: Prior | None, solver: str | None) -> None:
        self.P, self.Q, self.prior, self.solver = P, Q, prior, solver
        (self.k, self.n), self.m = P.shape, Q.shape[1]
        self.floats = to_floats(P), to_floats(Q)
        self.shortcuts = Shortcuts(P, Q, self.floats)
        self.takes_shortcuts = not solver and self.k * self.n * min(P.shape) <= _LARGEST_INVERSE
        self.nearest: Face | None = None

    @cached_property
    def program(self) -> BlockProgram:
        self._afford_program()
        return deficiency_program(*self.floats, self.prior)

    def _afford_program(self) -> None:
        formula = "states x Q's signals x (P's signals + 2 states)"
        size = self.k * self.m * (self.n + 2 * self.k)
        limits.at_most(PROGRAM_SIZE, size, f"coefficients in the linear program ({formula})")

    @cached_property
    def exact(self) -> ExactProgram:
        return exact_program(self.P, self.Q, self.prior)

    def quick_witnesses(self) -> Iterator[Matrix | Problem]:
        """Those that cost little more than reading the pair. Signals may be empty."""
        if self.takes_shortcuts:
            yield from map(uniform_problem, self.shortcuts.bets_on_one_state())
            yield from self.shortcuts.forced_garblings()
            yield from map(uniform_problem, self.shortcuts.bets())

    def order_witnesses(self) -> Iterator[Matrix | Problem]:
        """Garblings that may give Q, and problems that Q may win. Needs a positive prior."""
        if self.takes_shortcuts:
            yield from self.shortcuts.repaired()
        for bracket in self._sparse_brackets(Fraction(0)):
            yield bracket.problem if bracket.upper else bracket.garbling
        afford_digits(self.P, self.Q, "the search for a garbling")
        if not self.solver and self._suits_a_vertex():
            yield from vertex_witnesses(self.P, self.Q, self.shortcuts.distances())
        if self.solver or self.k * self.m * self.n <= _VERTEX:
            yield from self._witnesses_along(self.program, self._outside())
        stages = [self._absolute_errors, self._relative_errors]
        if self._has_tiny_entries():
            stages.reverse()
        if len(self.P) > max(100, 4 * self.P.shape[1]) or self._states_nearly_dependent():
            stages.insert(0, self._states_pulled_apart)
        for stage in stages:
            yield from stage()
        for values, prices in self._vertices():
            gap = self.exact.cost(values)
            yield self._short_problem(prices, gap) if gap else self._garbling(values)

    def _suits_a_vertex(self) -> bool:
        """The interior point is quicker if P is wide, or if the vertex would have long numbers."""
        length: float = max(1, max(self.P.denominators).bit_length() / 20) ** 1.5
        return self.k * self.n * max(self.m, self.n // 2) * length <= _ORDER_VERTEX

    def _has_tiny_entries(self) -> bool:
        zeros = sum(row.count(0) for row in self.P.numerators + self.Q.numerators)
        return sum(int(np.count_nonzero(each < 1e-6)) for each in self.floats) > zeros

    def _states_nearly_dependent(self) -> bool:
        sizes = np.linalg.svd(self.floats[0], compute_uv=False)
        seen = np.count_nonzero(sizes > 1e-6 * sizes[0])
        return bool(
            seen < len(sizes) and seen < fmpz_mat(list(map(list, self.P.numerators))).rank()
        )

    def _absolute_errors(self) -> Iterator[Matrix | Problem]:
        return self._witnesses_along(self.program, self._inside(self.program))

    def _relative_errors(self) -> Iterator[Matrix | Problem]:
        self._afford_program()
        program = relative_program(self.P, self.Q)
        return self._witnesses_along(program, self._inside(program))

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

    def _witnesses_along(
        self, program: BlockProgram, steps: Iterator[Step]
    ) -> Iterator[Matrix | Problem]:
        rounder = Shortcuts(self.P, self.Q, self.floats)
        misled: set[int] = set()  # a magnified program can seem to separate at every iterate
        for zoom, step in steps:
            if isinstance(step, Iterate):
                if zoom.bits in misled:
                    continue
                prices = program.split(step.prices)[0]
                for losses in separating_losses(program, zoom.program, prices):
                    yield from map(uniform_problem, [*rounder.two_actions(losses), losses])
                    misled |= {zoom.bits} - {0}
                if zoom.program is program:
                    K = float_garbling(program, step.unknowns)
                    yield from chain(rounder.on_grid(K), rounder.repaired(K))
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
        if width and self.takes_shortcuts:
            yield from self._rounded_bracket(self.shortcuts.mended(), np.zeros((1, self.k)), width)
        yield from self._sparse_brackets(width)
        options = (float(width) / 1e4, Care.WHITENED) if width else (1, Care.USUAL, _REPRICINGS)
        for zoom, step in chain(self._outside(), self._inside(self.program, *options)):
            if isinstance(step, Face):
                yield self._exact_bracket(step.values, step.prices(), width)
            elif zoom.program is self.program and width:
                K, prices = (
                    float_garbling(self.program, step.unknowns),
                    self.program.split(step.prices)[0],
                )
                if step.gap < 10 * width:
                    yield from self._rounded_bracket(K, prices, width)
                elif step.unknowns @ self.program.costs < 2 * step.gap:  # it may well be 0
                    yield from self._rounded_bracket(
                        self.shortcuts.mended(K), 0 * prices[:1], width
                    )
        for values, prices in self._vertices():
            yield self._exact_bracket(values, prices, width)

    def _sparse_brackets(self, width: Fraction) -> Iterator[Bracket]:
        """A signal of P need only become one of Q that some state gives as well."""
        p, q = (each > 0 for each in self.floats)
        size, whole = int(p.sum(axis=1) @ q.sum(axis=1)), self.k * self.m * (self.n + 2 * self.k)
        if _SPARSITY * size > whole or (self.solver and whole <= PROGRAM_SIZE):
            return
        limits.at_most(SPARSE_SIZE, size, "nonzero coefficients in the linear program")
        allowed = [np.flatnonzero(row).tolist() or [0] for row in p.T.astype("f") @ q.astype("f")]
        form = GarblingProgram(self.P, self.Q, self.prior, allowed)
        for point, duals, _ in filter(None, Polisher(form.program).guesses(self.solver, Budget())):
            problem = unit_problem(form.costs(duals), self.prior)
            yield Bracket(form.garbling(point), problem, *_bounds(form.program.cost(point), width))

    def _outside(self) -> Iterator[Step]:
        """The named solver's answer, or HiGHS's where that is quick."""
        if self.solver or self.k * self.m * self.n <= _VERTEX:
            yield from self._feasible(
                follow(self.exact, Zoom(self.program), self.program.solved(self.solver))
            )

    def _inside(
        self,
        program: BlockProgram,
        patience: float = 1,
        care: Care = Care.USUAL,
        repricings: int = 0,
    ) -> Iterator[Step]:
        step = self.k * self.m * self.n * min(self.n, self.k * self.m)
        with one_blas_thread() if step < _THREADED else nullcontext():
            yield from self._feasible(
                approach(self.exact, program, partial(iterates, most=care), patience, repricings)
            )

    def _feasible(self, steps: Iterator[Step]) -> Iterator[Step]:
        """The iterates, and the faces with no remainder."""
        for zoom, step in steps:
            if isinstance(step, Face) and zoom.program is self.program:
                self.nearest = step
            if isinstance(step, Iterate) or not step.remainder:
                yield zoom, step

    def _rounded_bracket(self, K: Floats, prices: Floats, width: Fraction) -> Iterator[Bracket]:
        """If the floats' bounds are close enough. Prices that are all 0 give the lower bound 0."""
        (p, q), K = self.floats, K.clip(1e-300)
        K /= K.sum(axis=1, keepdims=True)
        errors = np.abs(p @ K - q).sum(axis=1) / 2
        error = errors.max() if self.prior is None else errors @ np.array(self.prior, float)
        if error - max(0, prices.any() and price_gap(self.program, prices)) > 0.9 * width:
            return
        bits = min(52, int(np.log2(200 * K.shape[1] / float(width))))
        garbling = Matrix.from_integers(rounded_garbling(K, 2**bits).tolist(), [2**bits] * len(K))
        costs = np.rint(np.ldexp(-prices.T, bits)).astype(np.int64).tolist()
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
        whole, flat = as_matrix([list(values.values())]), np.zeros(len(self.exact.costs), object)
        flat[list(values)] = np.array(whole.numerators[0], object)
        K = flat[: self.exact.in_blocks].reshape(self.m, -1)[:, : self.n].T
        return Matrix.from_integers(K.tolist(), whole.denominators * self.n)

    def _losses(self, prices: Vector) -> list[Vector]:
        m, k = self.m, self.k
        return [[-p * d for p in prices[s : m * k : k]] for s, d in enumerate(self.P.denominators)]

    def _short_problem(self, prices: Vector, gap: Fraction) -> Problem:
        """Whole-number losses, with just enough digits to keep the prices' risk gap positive."""
        one = 1 << int(4 * len(self.P) / (gap or 1)).bit_length()
        rows = self._losses(prices)
        return uniform_problem([[int(fmpq(loss * one).floor()) for loss in row] for row in rows])


def _bounds(error: Fraction, width: Fraction) -> tuple[Fraction, Fraction]:
    """Short bounds around a garbling's error, with at least a fiftieth of the width to spare."""
    upper = (error // (width / 50) + 2) * width / 50 if width else error
    return max(upper - width, Fraction(0)), min(upper, Fraction(1))


def _shortened(laws: Matrix, bits: int) -> Matrix:
    """The laws rounded to so many bits, if they have far more."""
    if max(laws.denominators).bit_length() < 2 * bits:
        return laws
    rows = [[(a << bits) // d for a in row] for row, d in zip(laws.numerators, laws.denominators)]
    for row in rows:
        row[row.index(max(row))] += 2**bits - sum(row)
    return Matrix.from_integers(rows, [2**bits] * len(rows))
