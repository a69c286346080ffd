"""Several real parameters: look for a decisive point, and cover everything else with witnesses.

Each pattern of signs that no piece covers goes to z3. If it has a point, the run there adds a
piece. If not, an identity that the checker can confirm rules it out, or failing that z3's word.
"""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import islice
from math import prod
from typing import Any

import z3

from blackwell_exact.budget import Budget
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.numbers import as_text
from blackwell_exact.kernel.polynomials import Polynomial, enclosure, polynomial_text
from blackwell_exact.kernel.rational_functions import ANY_SIGN, ZERO, Signs
from blackwell_exact.kernel.reading import read_rational
from blackwell_exact.kernel.rules.parametric import (
    COVER_PIECES,
    FACTORS,
    PARAMETERS,
    Monomial,
    Pattern,
    Product,
    SignCondition,
    conditions_text,
    gaps,
    possible_signs,
)
from blackwell_exact.kernel.rules.search import DECISIVE
from blackwell_exact.kernel.surds import sign
from blackwell_exact.language.certificate import OnCover
from blackwell_exact.language.run import keeping_apart
from blackwell_exact.language.sentence import Sentence
from blackwell_exact.lp.simplex import minimise
from blackwell_exact.model.display import Table
from blackwell_exact.model.numbers import exact
from blackwell_exact.parametric.samples import (
    Exploration,
    Location,
    Run,
    Sample,
    at_location,
    real_roots,
    run,
    symbols_near,
    try_points,
    value_at,
)
from blackwell_exact.results import Result

FIRST_TRIES = 24  # random rational points, before any algebra

_MOST_PRODUCTS = 600
_EXTRA_DEGREES = 3
_MOST_CASES_SHOWN = 6

SECONDS_PER_QUESTION = 20
_DIGITS = 60


def explore(sentence: Sentence) -> Exploration:
    limits.at_most(PARAMETERS, len(sentence.parameters), "real parameters")
    if early := try_points(sentence, FIRST_TRIES):
        return early
    covering = _Covering(sentence)
    try:
        found = covering.complete()
    except (InputError, Undecided) as limit:
        found = Exploration("unsettled", notes=(f"The search for a proof stopped: {limit}.",))
    if found.verdict == "unsettled":
        found = try_points(sentence) or found
    if found.verdict == "unsettled" and covering.undefined:
        place, reason = covering.undefined
        has_verdict = any(run.verdict in ("holds", "fails") for _, run in covering.pieces)
        raise InputError(f"the claim cannot be evaluated at {place}: " * has_verdict + str(reason))
    return found


class _Covering:
    def __init__(self, sentence: Sentence) -> None:
        self.sentence, self.names = sentence, (names := sentence.parameters)
        self.factors = [x.top for x in symbols_near(**dict.fromkeys(names, 0)).values()]
        self.realiser = Realiser(self.factors, len(names))
        self.covered: list[tuple[SignCondition, ...]] = []
        self.pieces: list[tuple[tuple[SignCondition, ...], Run]] = []
        self.identities: list[tuple[Monomial, ...]] = []
        self.empty: list[tuple[SignCondition, ...]] = []
        self.undefined: tuple[str, InputError] | None = None
        self.undecided = ""

    def complete(self) -> Exploration:
        for pattern in gaps(self.covered, self.identities):
            location = self.realiser.point(pattern)
            if location is None:
                self._rule_out(pattern)
            elif self._add_piece(location).verdict == DECISIVE[self.sentence.quantifier]:
                if found := at_location(self.sentence, location):
                    return found
                self.undecided = location.text(self.names)
        if self.undefined or self.undecided:
            return Exploration("unsettled", notes=(f"It is not settled at {self.undecided}.",))
        factors = tuple(polynomial_text(factor.to_dict(), self.names) for factor in self.factors)
        pieces = tuple((conditions, found.witness or {}) for conditions, found in self.pieces)
        cover = OnCover(factors, pieces, tuple(self.identities))
        verdict = cover.on_parameters(self.sentence, self.empty).verdict
        notes = (
            f"It holds {'everywhere' if verdict == 'holds' else 'nowhere'} in the region.",
            *_cases_in_words(factors, [x for x in self.pieces if x[1].verdict == verdict]),
            *[f"On z3's word, no point has {conditions_text(factors, x)}." for x in self.empty],
        )
        return Exploration(verdict, None if self.empty else cover, notes=notes)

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
            self.empty.append(
                tuple(SignCondition((f,), tuple(signs)) for f, signs in pattern.items())
            )
            self.covered.append(self.empty[-1])
        else:
            self.identities.append(identity)

    def _add_piece(self, location: Location) -> Run:
        limits.at_most(COVER_PIECES, len(self.pieces) + 1, "pieces of the region")
        sample = location.sample_of(self.names)
        found = run(self.sentence, sample.parameters(), sample)
        self.covered.append(self._conditions(sample))
        self.pieces.append((self.covered[-1], found))
        if found.verdict == "unsettled":
            place = location.text(self.names)
            if found.error is None:
                self.undecided = self.undecided or place
            elif self.undefined is None:
                self.undefined = place, found.error
        return found

    def _conditions(self, sample: Sample) -> tuple[SignCondition, ...]:
        allowed: dict[Product, Signs] = {}
        for polynomial, signs in sample.conditions.values():
            scale, factors = polynomial.factor()
            product = tuple(sorted(self._index(f) for f, power in factors for _ in range(power)))
            allowed[product] = allowed.get(product, ANY_SIGN) & {sign(scale) * s for s in signs}
        return tuple(SignCondition(product, tuple(sorted(s))) for product, s in allowed.items())

    def _index(self, factor: Any) -> int:
        if factor not in self.factors:
            limits.at_most(FACTORS, len(self.factors) + 1, "polynomials whose signs matter")
            self.factors.append(factor)
        return self.factors.index(factor)


def _cases_in_words(
    factors: Sequence[str], cases: Sequence[tuple[tuple[SignCondition, ...], Run]]
) -> Iterator[str]:
    """Each case's conditions, but for those of the whole region, and its witnesses as formulas."""
    signs = [{x.factors: set(x.signs) for x in conditions} for conditions, _ in cases]

    def is_shared(x: SignCondition) -> bool:
        return all(own.get(x.factors, ANY_SIGN) <= set(x.signs) for own in signs)

    thickest_first = sorted(cases, key=lambda case: sum(x.signs == (0,) for x in case[0]))
    for number, (conditions, found) in enumerate(thickest_first[:_MOST_CASES_SHOWN], 1):
        fixed = {x.factors[0] for x in conditions if len(x.factors) == len(x.signs) == 1}
        telling = [x for x in conditions if len(x.factors) == 1 or not fixed >= set(x.factors)]
        own = [conditions_text(factors, [x]) for x in telling if not is_shared(x)]
        where = " and ".join(x if ")*(" in x else x.replace("(", "").replace(")", "") for x in own)
        yield f"Case {number}, where {where}." if own else "One case serves throughout."
        with keeping_apart():
            checks = found.instance.checks if found.instance else ()
            tables = {x: y for _, value in checks for x, y in _tables_behind(value)}
        for caption, table in list(tables.items())[:_MOST_CASES_SHOWN]:
            yield from [f"  {caption}:", *[f"    {line}" for line in table.text().split("\n")]]
    if len(cases) > _MOST_CASES_SHOWN:
        yield f"The certificate holds {len(cases) - _MOST_CASES_SHOWN} more cases."


def _tables_behind(value: Any) -> Iterator[tuple[str, Table]]:
    if isinstance(getattr(value, "result", None), Result):
        yield from value.result.tables().items()
    for part in getattr(value, "parts", ())[:_MOST_CASES_SHOWN]:
        yield from _tables_behind(part)


def find_identity(
    factors: Sequence[Any], pattern: Pattern, others: Iterable[int]
) -> tuple[Monomial, ...] | None:
    """From the pattern's factors, and `others` of unknown sign, whose squares may be of use."""
    usable = sorted({*pattern, *others})
    degrees = {factor: int(factors[factor].total_degree()) for factor in usable}
    for degree in range(1, max(degrees.values()) + _EXTRA_DEGREES + 1):
        products = list(islice(_products(usable, degrees, degree), _MOST_PRODUCTS + 1))
        if len(products) > _MOST_PRODUCTS:
            break
        if identity := _combination(factors, pattern, products):
            return identity
    return None


def _products(usable: Sequence[int], degrees: dict[int, int], most: int) -> Iterator[Product]:
    yield ()
    for place, factor in enumerate(usable):
        if degrees[factor] <= most:
            for rest in _products(usable[place:], degrees, most - degrees[factor]):
                yield factor, *rest


def _combination(
    factors: Sequence[Any], pattern: Pattern, products: Sequence[Product]
) -> tuple[Monomial, ...] | None:
    """Weights that cancel the products, with each term at least 0 and some term above it."""
    signed = [(p, signs) for p in products if not {-1, 1} <= (signs := possible_signs(p, pattern))]
    directions = [-1 if -1 in signs else 1 for _, signs in signed]
    columns = [
        prod([factors[factor] for factor in product], start=factors[0] ** 0 * direction).to_dict()
        for (product, _), direction in zip(signed, directions)
    ]
    monomials = sorted({powers for column in columns for powers in column})
    cancel = [([int(column.get(powers, 0)) for column in columns], 0) for powers in monomials]
    strict = [int(0 not in signs) for _, signs in signed], 1
    free = {place for place, (_, signs) in enumerate(signed) if signs == ZERO}
    weights = minimise([0] * len(signed), [*cancel, strict], free=free).point
    found = zip(weights, directions, signed)
    return (
        tuple(Monomial(w * direction, product) for w, direction, (product, _) in found if w) or None
    )


class Realiser:
    def __init__(self, factors: Sequence[Any], count: int) -> None:
        """`factors` may grow between questions."""
        self._factors, self._context = factors, z3.Context()
        self._unknowns = [z3.Real(f"x{index}", self._context) for index in range(count)]
        self._comparisons: list[dict[int, Any]] = []

    def point(self, pattern: Pattern) -> Location | None:
        """A point with these signs, or None if there is none."""
        model = self._model(pattern)
        if model is None:
            return None
        values = [model.eval(unknown, model_completion=True) for unknown in self._unknowns]
        if all(map(z3.is_rational_value, values)):
            return Location.rational([_fraction(value) for value in values])
        return _in_one_field(values)

    def core(self, impossible: Pattern) -> Pattern:
        """A part of the pattern that is already impossible, with nothing to spare."""
        kept = dict(impossible)
        for factor in sorted(impossible, reverse=True):
            fewer = {other: signs for other, signs in kept.items() if other != factor}
            kept = fewer if self._model(fewer) is None else kept
        return kept

    def _numeral(self, whole: int) -> Any:
        return z3.RealVal(as_text(whole), self._context)

    def _model(self, pattern: Pattern) -> Any:
        for factor in self._factors[len(self._comparisons) :]:
            value = value_at(factor, self._unknowns, self._numeral)
            self._comparisons.append({-1: value < 0, 0: value == 0, 1: value > 0})
        solver = z3.SolverFor("QF_NRA", ctx=self._context)
        seconds = Budget(SECONDS_PER_QUESTION).seconds
        solver.set(timeout=int(seconds * 1000) + 1)
        solver.add([self._comparisons[factor][sign] for factor, (sign,) in pattern.items()])
        answer = solver.check()
        if answer == z3.unknown:
            if solver.reason_unknown() == "interrupted from keyboard":  # z3 takes Ctrl-C for itself
                raise KeyboardInterrupt
            raise Undecided(f"z3 did not settle a system of signs in {seconds:.3g} s")
        return solver.model() if answer == z3.sat else None


def _in_one_field(values: Sequence[Any]) -> Location:
    import sympy

    x, t = sympy.symbols("x t")
    irrational = [value for value in values if not z3.is_rational_value(value)]
    numbers = []
    for value in irrational:
        roots = sympy.Poly([int(_fraction(c)) for c in value.poly()][::-1], x).real_roots(
            radicals=False
        )
        rough = _near(value)
        numbers.append(min(roots, key=lambda root: abs(root.evalf(_DIGITS) - rough)))
    minimal, weights, forms = sympy.primitive_element(numbers, t, ex=True, polys=True)
    whole = tuple(map(int, minimal.clear_denoms()[1].all_coeffs()[::-1]))
    near = sum(int(weight) * _near(value) for weight, value in zip(weights, irrational))
    at = min(real_roots(whole), key=lambda root: abs(enclosure(root)[0] - near))
    forms = iter([exact(c) for c in reversed(form)] for form in forms)
    rows = [[_fraction(v)] if z3.is_rational_value(v) else next(forms) for v in values]
    return Location(tuple(map(Polynomial.of, rows)), at)


def _near(value: Any) -> Fraction:
    return _fraction(value.approx(_DIGITS))


def _fraction(value: Any) -> Fraction:
    """By its text, since z3's own conversion stops at Python's limit of 4,300 digits."""
    return read_rational(value.as_string())
