"""The best map of a class that is linear in its parameters, over all real parameters."""

from collections.abc import Sequence
from fractions import Fraction
from math import comb
from operator import mul

from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import ratio
from blackwell_exact.kernel.replay.sweep import FEW_RAYS, Sweep, most_gain, whitened
from blackwell_exact.kernel.rules.networks import Maps, StitchingProblem, Term, Vector
from blackwell_exact.kernel.rules.stitching import LowerBound
from blackwell_exact.stitching.branching import gain, independent_columns, plainest, rounded, won

_SWEPT_DIMENSIONS = 5  # up to here, boxes prune better than conflicts do
_SWEPT_RAYS = 2_000  # so few that the dimension does not matter
_PLAIN_COLUMNS = 16  # up to here, finding a plainer map costs little

Found = tuple[Matrix, Fraction, LowerBound]  # a map, a loss that no map beats, and why


def identity_weights(maps: Maps) -> Matrix | None:
    """The weights that leave the inputs as they are, if the class has them."""
    (channels, width), kernel = maps.weights_shape, maps.kernel
    if maps.inputs.shape != maps.bottom.shape:
        return None
    if kernel and (channels != maps.channels or kernel.left >= kernel.width):
        return None
    start = kernel.left * channels if kernel else 0
    rows = [[int(j == start + channel) for j in range(width)] for channel in range(channels)]
    return Matrix.from_integers(rows, [1] * channels)


def best_linear_map(problem: StitchingProblem, budget: int) -> Found:
    search = _Search(problem)
    search.run(budget)
    (channels, width), (*weights, one) = problem.maps.weights_shape, search.solution
    rows = [weights[channel * width : (channel + 1) * width] for channel in range(channels)]
    least = ratio(problem.terms[1] - search.ceiling, problem.costs[1])
    return Matrix.from_integers(rows, [one] * channels), least, search.proof


class _Search:
    """`solution` earns `best`, and `proof` shows that nothing earns more than `ceiling`."""

    def __init__(self, problem: StitchingProblem) -> None:
        self.maps, self.terms = problem.maps, problem.terms[0]
        channels, width = self.maps.weights_shape
        start = identity_weights(self.maps)
        weights = (
            [w for row in start.numerators for w in row] if start else [0] * (channels * width)
        )
        self.solution: Vector = (*weights, 1)
        self.best = gain(self.terms, self.solution)
        self.ceiling, self.proof = most_gain(self.terms), LowerBound("tree", tree=((),))
        # A dearer bias makes z -> 2z plainer than z -> z + 1.
        self.prices = ([2] * (width - 1) + [2 + 3 * self.maps.bias]) * channels

    def run(self, budget: int) -> None:
        if self.best == self.ceiling:
            return
        flat = whitened(self.terms)
        if flat is not None and _suits_sweep(flat):
            self._sweep(flat, budget * 7 // 8)
            budget //= 8
        if self.best != self.ceiling:
            self._branch(budget)

    def _sweep(self, flat: Sequence[Term], steps: int) -> None:
        """Boxes are usually far quicker than visiting every ray, but not on nearly flat data."""
        rays, planes = _rays_and_planes(flat)
        unboxed = rays * (2 * planes + 40)
        if rays > FEW_RAYS and unboxed < steps // 2:
            self._sweep_once(flat, FEW_RAYS, unboxed // 2)
            if self.best != self.ceiling:
                self._sweep_once(flat, rays, steps - unboxed // 2)
        else:
            self._sweep_once(flat, FEW_RAYS, steps)

    def _sweep_once(self, flat: Sequence[Term], few_rays: int, steps: int) -> None:
        sweep = Sweep(flat, self.best, few_rays)
        self._lower(sweep.run(steps), LowerBound("sweep", few_rays=few_rays))
        if sweep.path is not None:
            winners = [
                own for own, term in zip(self.terms, flat) if _holds_beside(term, sweep.path)
            ]
            self._accept(self._plainest(winners))

    def _branch(self, steps: int) -> None:
        from blackwell_exact.stitching.branching import Branching, affordable_columns

        columns = independent_columns(self.terms, affordable_columns(self.terms, steps))
        start = self.solution
        if len(self.terms) > 12 and all(type(term.gain) is int for term in self.terms):
            from blackwell_exact.stitching.descent import propose

            self._accept(propose(self.terms, steps // 8))
        if columns is not None and self.best != self.ceiling:
            branching = Branching(self.terms, columns, self.best)
            ceiling, proof = branching.run(steps)
            self._accept(branching.solution or self.solution)
            self._lower(ceiling, proof)
        if self.solution is not start:
            self._simplify(columns is not None and len(columns) <= _PLAIN_COLUMNS)

    def _simplify(self, by_program: bool) -> None:
        winners, (*weights, one) = won(self.terms, self.solution), self.solution
        if by_program:
            self._accept(self._plainest(winners), ties=True)
        else:
            conditions = [condition for term in winners for condition in term.conditions]
            self._accept(rounded(conditions, [Fraction(w, one) for w in weights]), ties=True)

    def _plainest(self, winners: Sequence[Term]) -> Vector:
        conditions = [condition for term in winners for condition in term.conditions]
        return plainest(conditions, self.prices, margin=self.maps.features[1])

    def _lower(self, ceiling: int, proof: LowerBound) -> None:
        if ceiling < self.ceiling:
            self.ceiling, self.proof = ceiling, proof

    def _accept(self, solution: Vector, ties: bool = False) -> None:
        earned = gain(self.terms, solution)
        if ties or earned > self.best:
            self.best, self.solution = earned, solution


def _rays_and_planes(flat: Sequence[Term]) -> tuple[int, int]:
    """At most how many of each a sweep meets."""
    forms = {form for term in flat for form, _ in term.conditions}
    dimension = len(flat[0].conditions[0][0])
    return comb(len(forms) + dimension, dimension - 1), len(forms) + dimension


def _suits_sweep(flat: Sequence[Term]) -> bool:
    dimension = len(flat[0].conditions[0][0])
    return dimension <= _SWEPT_DIMENSIONS or _rays_and_planes(flat)[0] <= _SWEPT_RAYS


def _holds_beside(term: Term, path: Sequence[Vector]) -> bool:
    """Whether the term holds at path[0] + e path[1] + ..., for all small e."""
    for form, strict in term.conditions:
        first = next(filter(None, [sum(map(mul, form, ray)) for ray in path]), 0)
        if first < strict:
            return False
    return True
