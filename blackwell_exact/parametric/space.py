"""Several real parameters: look for a decisive point, and cover everything else with witnesses.

Each pattern of signs that no piece covers goes to z3. If it has a point, the run there adds a
piece. If not, an identity that the checker can confirm rules it out, or failing that z3's word.
"""

from collections.abc import Sequence
from typing import Any

from blackwell_exact import limits
from blackwell_exact.certificates.algebra.multivariate import polynomial_text
from blackwell_exact.certificates.algebra.polynomials import Root
from blackwell_exact.certificates.algebra.rational_functions import ANY_SIGN, Signs
from blackwell_exact.certificates.checker import Fact
from blackwell_exact.certificates.facts.regions.cover import (
    COVER_PIECES,
    FACTORS,
    PARAMETERS,
    Cover,
    Piece,
)
from blackwell_exact.certificates.facts.regions.line import AlgebraicInstance
from blackwell_exact.certificates.facts.regions.pieces import DECISIVE, statements_of
from blackwell_exact.certificates.facts.regions.sign_cover import (
    Condition,
    Pattern,
    Product,
    Term,
    gaps,
)
from blackwell_exact.certificates.facts.spaces import Quantifier
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.model.surds import sign
from blackwell_exact.parametric.identities import find_identity
from blackwell_exact.parametric.points import Bounds, Exploration, Location, try_points
from blackwell_exact.parametric.realise import Realiser
from blackwell_exact.parametric.samples import Judge, Run, Sample, run, symbols_near

FIRST_TRIES = 24  # random rational points, before any algebra


def explore(
    names: Sequence[str], judge: Judge, quantifier: Quantifier, bounds: Bounds
) -> Exploration:
    limits.at_most(PARAMETERS, len(names), "real parameters")
    if early := try_points(names, judge, quantifier, bounds, FIRST_TRIES):
        return early
    covering = _Covering(names, judge, quantifier)
    try:
        found = covering.complete()
    except (InputError, Undecided) as limit:
        found = Exploration(None, notes=(f"The search for a proof stopped: {limit}.",))
    if found.truth is None:
        found = try_points(names, judge, quantifier, bounds) or found
    if found.truth is None and covering.undefined:
        place, reason = covering.undefined
        where = f"the claim cannot be evaluated at {place}: " * covering.has_verdict()
        raise InputError(f"{where}{reason}")
    return found


class _Covering:
    def __init__(self, names: Sequence[str], judge: Judge, quantifier: Quantifier) -> None:
        self.names, self.judge, self.quantifier = tuple(names), judge, quantifier
        self.factors = [x.top for x in symbols_near(**dict.fromkeys(names, 0)).values()]
        self.realiser = Realiser(self.factors, len(names))
        self.covered: list[tuple[Condition, ...]] = []
        self.pieces: list[tuple[tuple[Condition, ...], Run]] = []
        self.identities: list[tuple[Term, ...]] = []
        self.empty: list[tuple[Condition, ...]] = []
        self.undefined: tuple[str, InputError] | None = None
        self.undecided = ""

    def complete(self) -> Exploration:
        for pattern in gaps(self.covered, self.identities):
            location = self.realiser.point(pattern)
            if location is None:
                self._rule_out(pattern)
            elif self._add_piece(location).verdict == DECISIVE[self.quantifier]:
                return Exploration(self.quantifier == "exists", self._instance(location), location)
        if self.undefined or self.undecided:
            return Exploration(None, notes=(f"It is not settled at {self.undecided}.",))
        cover = self._cover()
        truth = cover.check_outside(self.empty) if self.empty else cover.established()
        notes = (
            f"It holds {'everywhere' if truth else 'nowhere'} in the region.",
            f"Pieces of the space, each with its own witness: {len(cover.pieces)}.",
            *[f"On z3's word, no point has {cover.conditions_text(each)}." for each in self.empty],
        )
        return Exploration(truth, None if self.empty else cover, None, notes, self.has_verdict())

    def _rule_out(self, pattern: Pattern) -> None:
        parameters = range(len(self.names))  # they are the first factors
        identity = find_identity(self.factors, pattern, parameters)
        if identity is None:
            pattern = self.realiser.core(pattern)
            identity = find_identity(self.factors, pattern, parameters)
        if identity is None:  # completing a square takes a derivative
            slopes = [self.factors[f].derivative(x) for f in pattern for x in parameters]
            extra = [self._index(factor) for slope in slopes for factor, _ in slope.factor()[1]]
            identity = find_identity(self.factors, pattern, [*parameters, *extra])
        if identity is None:
            self.empty.append(tuple(Condition((f,), tuple(signs)) for f, signs in pattern.items()))
            self.covered.append(self.empty[-1])
        else:
            self.identities.append(identity)

    def _add_piece(self, location: Location) -> Run:
        limits.at_most(COVER_PIECES, len(self.pieces) + 1, "pieces of the region")
        sample = location.sample_of(self.names)
        found = run(self.judge, sample)
        self.covered.append(self._conditions(sample))
        self.pieces.append((self.covered[-1], found))
        if found.verdict == "unsettled":
            place = location.text(self.names)
            if found.error is None:
                self.undecided = self.undecided or place
            elif self.undefined is None:
                self.undefined = place, found.error
        return found

    def has_verdict(self) -> bool:
        return any(found.verdict in ("holds", "fails") for _, found in self.pieces)

    def _conditions(self, sample: Sample) -> tuple[Condition, ...]:
        allowed: dict[Product, Signs] = {}
        for polynomial, signs in sample.conditions.values():
            scale, factors = polynomial.factor()
            product = tuple(sorted(self._index(f) for f, power in factors for _ in range(power)))
            allowed[product] = allowed.get(product, ANY_SIGN) & {sign(scale) * s for s in signs}
        return tuple(Condition(product, tuple(sorted(s))) for product, s in allowed.items())

    def _index(self, factor: Any) -> int:
        if factor not in self.factors:
            limits.at_most(FACTORS, len(self.factors) + 1, "polynomials whose signs matter")
            self.factors.append(factor)
        return self.factors.index(factor)

    def _instance(self, location: Location) -> Fact[bool] | None:
        if not isinstance(location.at, Root):
            return self.judge(location.values(self.names, location.at))
        found = run(
            lambda at: self.judge(location.values(self.names, at["t"])), location.sample_of_t()
        )
        return AlgebraicInstance("t", location.at, found.witness or {})

    def _cover(self) -> Cover:
        statements, _ = statements_of([found.question for _, found in self.pieces])
        factors = tuple(polynomial_text(factor.to_dict(), self.names) for factor in self.factors)
        pieces = tuple(Piece(conditions, found.witness or {}) for conditions, found in self.pieces)
        return Cover(
            self.quantifier, self.names, statements, factors, pieces, tuple(self.identities)
        )
