"""Choosing the search that suits a pair, and putting its witnesses before the checker."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeVar

from blackwell_exact.errors import InvalidCertificate
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.facts import Fact
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_denominator, ratio
from blackwell_exact.kernel.rules.curves import CurveAbove, CurveGap, widest_gap
from blackwell_exact.kernel.rules.deficiency import BoundedDeficiency, ExactDeficiency
from blackwell_exact.kernel.rules.order import Garbling, OrderFact, Separation
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.operations import merge_signals, signal_classes
from blackwell_exact.model.problem import Prior, read_prior
from blackwell_exact.order.small import exact_bracket, order_witness
from blackwell_exact.order.two_states import two_state_bracket
from blackwell_exact.order.witnesses import (
    Bracket,
    Problem,
    afford_digits,
    bet_on_two_states,
    unit_problem,
)

if TYPE_CHECKING:
    from blackwell_exact.order.large import Search

F = TypeVar("F", bound=Fact[Any])
ZERO_ONE = Matrix([[0, 1], [1, 0]])

# Tableau sizes at which a search in floats overtakes the exact simplex.
_SMALL_ORDER, _SMALL_ELIMINATION, _SMALL_DEFICIENCY = 1200, 30_000, 3000
_LONG_BITS = 1000
_TINY = 150  # states x signals x signals
# The quick witnesses cost less than merging signals if P is tall or wide, and its rank is low.
_WIDE, _QUICK_INVERSE = 200, 100
_SMALL_CURVES = 100  # signals x signals; beyond it, two states are settled by their curves


def settle_dominance(P: Experiment, Q: Experiment, solver: str | None = None) -> OrderFact:
    if not solver and (fact := _without_floats(P, Q)):
        return fact
    return _first_confirmed(
        _order_fact(P, Q, witness) for witness in _order_witnesses(P, Q, solver)
    )


def _without_floats(P: Experiment, Q: Experiment) -> OrderFact | None:
    (k, n), m = P.shape, Q.shape[1]
    if k * n * m <= _TINY:  # most claims, which should not pay for choosing a route
        witness = order_witness(P, Q)
    elif _suits_curves(P, Q):
        above = CurveAbove(P, Q)
        gap, prior = above.widest
        return Separation(P, Q, ZERO_ONE, prior) if gap else above
    else:
        witness = (_are_rational(P, Q) and bet_on_two_states(P, Q)) or _small_witness(P, Q)
    return None if witness is None else _order_fact(P, Q, witness)


def _small_witness(P: Matrix, Q: Matrix, is_patient: bool = False) -> Matrix | Problem | None:
    """By exact pivots, if they are few. Dependent states make them more than the shape shows.

    Eliminating long numbers is slow, and is worth it only once the quick witnesses have failed.
    """
    (k, n), m, rank = P.shape, Q.shape[1], min(P.shape)
    if k * n * m <= _TINY or not _are_rational(P, Q):
        return order_witness(P, Q)
    weight = _weight(P, Q)
    most = _SMALL_ORDER / weight
    elimination = k * rank * (n + m + rank) * (1 if is_patient else weight**2)
    is_small = k * m * (n - k) * m <= most and elimination <= _SMALL_ELIMINATION
    return order_witness(P, Q, most) if is_small else None


def settle_deficiency(
    P: Experiment, Q: Experiment, prior: Prior | None, solver: str | None = None
) -> ExactDeficiency | CurveGap:
    if prior is None and not solver and _suits_curves(P, Q):
        return CurveGap(P, Q, widest_gap(P, Q)[0])
    return attain_deficiency(P, Q, prior, solver)


def attain_deficiency(
    P: Experiment, Q: Experiment, prior: Prior | None, solver: str | None = None
) -> ExactDeficiency:
    """The exact deficiency, with a garbling and a problem that attain it."""
    return _first_confirmed(
        ExactDeficiency(P, Q, prior is not None, garbling, *problem, value)
        for garbling, problem, value, _ in _brackets(P, Q, prior, Fraction(0), solver)
    )


def bound_deficiency(
    P: Experiment, Q: Experiment, prior: Prior | None, width: Fraction
) -> BoundedDeficiency | CurveGap:
    if prior is None and _suits_curves(P, Q):
        return CurveGap(P, Q, widest_gap(P, Q)[0])
    return _first_confirmed(
        BoundedDeficiency(P, Q, prior is not None, garbling, *problem, lower, upper)
        for garbling, problem, lower, upper in _brackets(P, Q, prior, width, None)
    )


def _first_confirmed(facts: Iterable[F]) -> F:
    refusal = "the search proposed nothing"
    for fact in facts:
        try:
            fact.established()
        except InvalidCertificate as error:
            refusal = str(error)  # the error itself would keep the search alive, and BLAS limited
        else:
            return fact
    raise InvalidCertificate(refusal)


def _order_fact(P: Experiment, Q: Experiment, witness: Matrix | Problem) -> OrderFact:
    return Garbling(P, Q, witness) if isinstance(witness, Matrix) else Separation(P, Q, *witness)


def _order_witnesses(
    P: Experiment, Q: Experiment, solver: str | None
) -> Iterator[Matrix | Problem]:
    limits.at_most(limits.MATRIX_ENTRIES, P.shape[1] * Q.shape[1], "entries in the garbling")
    if solver:
        pair = Reduction(P, Q)
        yield from map(pair.lifted, _order_search(pair.P, pair.Q, solver).order_witnesses())
        return
    merges_later = min(P.shape) <= _QUICK_INVERSE and not len(P) < P.shape[1] < _WIDE
    search = _order_search(P, Q) if merges_later else None
    if search:
        yield from search.quick_witnesses()
    pair = Reduction(P, Q)
    is_reduced = pair.P is not P or pair.Q is not Q
    if found := (is_reduced and _small_witness(pair.P, pair.Q)) or pair.relabelling():
        yield pair.lifted(found)
        return
    if is_reduced or not search:
        search = _order_search(pair.P, pair.Q)
        yield from map(pair.lifted, search.quick_witnesses())
    if _weight(P, Q) > 1 and (found := _small_witness(pair.P, pair.Q, is_patient=True)):
        yield pair.lifted(found)
    yield from map(pair.lifted, search.order_witnesses())


def _order_search(P: Matrix, Q: Matrix, solver: str | None = None) -> "Search":
    return _search(P, Q, read_prior(None, len(P)), solver)


def _brackets(
    P: Experiment, Q: Experiment, prior: Prior | None, width: Fraction, solver: str | None
) -> Iterator[Bracket]:
    if not solver and _is_small_deficiency(P, Q):
        yield exact_bracket(P, Q, prior)
        return
    limits.at_most(limits.MATRIX_ENTRIES, P.shape[1] * Q.shape[1], "entries in the garbling")
    if not solver and _suits_curves(P, Q):
        yield two_state_bracket(P, Q, prior)
        return
    # A yes makes the deficiency 0, but with very long numbers even that search is too slow.
    if not width and max(P.denominators + Q.denominators).bit_length() > _LONG_BITS:
        _afford_exact(P, Q)
    if not width and isinstance(order := settle_dominance(P, Q, solver), Garbling):
        yield Bracket(
            order.garbling, unit_problem(Matrix([[0]] * len(P)), prior), Fraction(0), Fraction(0)
        )
    pair = Reduction(P, Q)
    if not solver and _is_small_deficiency(pair.P, pair.Q):
        brackets: Iterable[Bracket] = [exact_bracket(pair.P, pair.Q, prior)]
    else:
        if not width:
            _afford_exact(pair.P, pair.Q)
        brackets = _search(pair.P, pair.Q, prior, solver).brackets(width)
    for bracket in brackets:
        yield bracket._replace(garbling=pair.lift(bracket.garbling))


def _afford_exact(P: Matrix, Q: Matrix) -> None:
    advice = "(deficiency_bounds needs few, and dominates tells whether it is 0)"
    expected = 2 * min(P.shape[1], Q.shape[1]) * max(P.denominators).bit_length() * 3 // 10
    what = f"digits to expect in the exact deficiency {advice}"
    limits.at_most(limits.CERTIFICATE_DIGITS, expected, what)
    afford_digits(P, Q, f"an exact deficiency {advice}")


def _search(P: Matrix, Q: Matrix, prior: Prior | None, solver: str | None) -> "Search":
    from blackwell_exact.order.large import Search

    return Search(P, Q, prior, solver)


def _suits_curves(P: Matrix, Q: Matrix) -> bool:
    many = len(P) == 2 and P.shape[1] * Q.shape[1] > _SMALL_CURVES
    return many and _are_rational(P, Q)


def _are_rational(P: Matrix, Q: Matrix) -> bool:
    """Experiments know this already, whereas `is_rational` would read every entry."""
    return P.is_plainly_stochastic() and Q.is_plainly_stochastic()


def _is_small_deficiency(P: Matrix, Q: Matrix) -> bool:
    if not _are_rational(P, Q):
        return True
    (k, n), m = P.shape, Q.shape[1]
    return (n + k * m) * (n + k) * m * _weight(P, Q) <= _SMALL_DEFICIENCY


def _weight(P: Matrix, Q: Matrix) -> int:
    """A tableau of long numbers counts as up to twenty times its size."""
    return min(20, 1 + max(P.denominators + Q.denominators).bit_length() // 128)


class Reduction:
    """`.P` and `.Q` are the minimal forms. A decision problem needs no lifting."""

    def __init__(self, P: Experiment, Q: Experiment) -> None:
        self.full = P, Q
        self.sources, self.targets = signal_classes(P), signal_classes(Q)
        self.P, self.Q = merge_signals(P, self.sources), merge_signals(Q, self.targets)

    def relabelling(self) -> Matrix | None:
        """The permutation that turns `.P` into `.Q`, if there is one."""
        P, Q = self.P, self.Q
        if P.shape != Q.shape:
            return None
        own, rival = [], []  # their rows, over shared denominators
        for p, d, q, e in zip(P.numerators, P.denominators, Q.numerators, Q.denominators):
            if max(p) * e != max(q) * d:
                return None
            own.append([a * e for a in p])
            rival.append([b * d for b in q])
        place = {column: y for y, column in enumerate(zip(*rival))}
        images = [place.get(column, -1) for column in zip(*own)]
        if -1 in images:
            return None
        rows = [[0] * y + [1] + [0] * (len(images) - 1 - y) for y in images]
        return Matrix.from_integers(rows, [1] * len(rows))

    def lifted(self, witness: Matrix | Problem) -> Matrix | Problem:
        return self.lift(witness) if isinstance(witness, Matrix) else witness

    def lift(self, garbling: Matrix) -> Matrix:
        P, Q = self.full
        rows, denominators = garbling.numerators, garbling.denominators
        if self.Q is not Q:
            origins, shares = [0] * Q.shape[1], [ratio(0, 1)] * Q.shape[1]
            masses = list(map(sum, zip(*Q.numerators)))
            for merged, group in enumerate(self.targets):
                total = sum(masses[y] for y in group)
                for y in group:
                    origins[y], shares[y] = merged, ratio(masses[y], total)
            weights, one = common_denominator(shares)
            rows = tuple(tuple([row[y] * w for y, w in zip(origins, weights)]) for row in rows)
            denominators = tuple(own * one for own in denominators)
        merged_row = {x: merged for merged, group in enumerate(self.sources) for x in group}
        order = [merged_row.get(x, 0) for x in range(P.shape[1])]  # an empty signal can go anywhere
        return Matrix.from_integers([rows[x] for x in order], [denominators[x] for x in order])
