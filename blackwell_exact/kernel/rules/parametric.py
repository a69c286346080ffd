"""Real parameters: pieces that cover every value, on which each comparison has one answer.

Every point gives each polynomial (a factor) a sign. So it is enough that each pattern of signs lies
in a piece or cannot occur. A pattern cannot occur if it makes some sum of products of factors
nonzero, when that sum is the zero polynomial: an identity.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import groupby, pairwise
from math import prod
from typing import get_args

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.arithmetic import sign
from blackwell_exact.kernel.facts import Fact, require
from blackwell_exact.kernel.meter import metered, spend
from blackwell_exact.kernel.numbers import common_denominator
from blackwell_exact.kernel.polynomials import (
    DEGREE,
    End,
    Multivariate,
    Point,
    Root,
    count_roots,
    dense,
    enclosure,
    read_polynomial,
    sign_at,
    sign_beside,
)
from blackwell_exact.kernel.rational_functions import ANY_SIGN, POSITIVE, Domain, Signs
from blackwell_exact.kernel.rules.formulas import (
    DECISIVE,
    Quantifier,
    Question,
    Verdict,
    Witness,
    read_piece,
    read_pieces,
    shortened,
)
from blackwell_exact.kernel.rules.truth_sets import Spans, cell_span, point_text

PIECES = 5_001

CASE_STEPS = 5_000_000  # cases, times the conditions and terms to look at in each

Product = tuple[int, ...]  # positions in the list of factors, rising, with repeats
Pattern = Mapping[int, Signs]  # what is known of the factors' signs

PARAMETERS = 12
FACTORS = 300
COVER_PIECES = 300
_RELATIONS = {(-1,): "<", (-1, 0): "<=", (0,): "==", (-1, 1): "!=", (0, 1): ">=", (1,): ">"}


class Cell(Domain):
    """An open interval, or the single point `lower` if `upper` is the same."""

    def __init__(self, name: str, lower: End, upper: End) -> None:
        super().__init__([name])
        self.lower, self.upper = lower, upper
        self._signs = {self.one: 1}

    def has_sign(self, top: Multivariate, bottom: Multivariate, signs: Signs) -> bool:
        return self._sign(top) * self._sign(bottom) in signs

    def _sign(self, polynomial: Multivariate) -> int:
        if polynomial not in self._signs:
            p = dense(polynomial)
            if self.lower is not None and self.lower == self.upper:
                self._signs[polynomial] = sign_at(p, self.lower)
            else:
                roots = p.degree > 0 and count_roots(p, self.lower, self.upper)
                require(not roots, "a comparison has no single answer on a piece of the range")
                self._signs[polynomial] = sign_beside(p, self.lower, 1)
        return self._signs[polynomial]


def require_rising(points: Sequence[Point]) -> None:
    for point in points:
        if isinstance(point, Root):
            point.check()
    rising = all(enclosure(a)[1] < enclosure(b)[0] for a, b in pairwise(points))
    require(rising, "the cuts are not in rising order with enclosures apart")


@dataclass(frozen=True)
class Partition:
    """The verdict on each cell (interval, cut, ..., interval), and which statement it is about."""

    parameter: str
    cuts: tuple[Point, ...]
    verdicts: tuple[Verdict, ...]
    cases: tuple[int | None, ...]

    def where(self, *wanted: Verdict, case: int | None = None) -> Spans:
        cells = zip(self.verdicts, self.cases)
        chosen = [verdict in wanted and case in (None, own) for verdict, own in cells]
        return Spans.of_cells(self.parameter, self.cuts, chosen)


@dataclass(frozen=True)
class TruthSetFact(Fact[Partition]):
    """Nothing is said of a piece that has no witness."""

    kind = "truth-set"
    parameter: str
    statements: tuple[str, ...]
    cuts: tuple[Point, ...]
    pieces: tuple[Witness | None, ...]

    @metered()
    def check(self) -> Partition:
        count = len(self.pieces)
        limits.at_most(PIECES, count, "pieces of the parameter's range")
        require(count == 2 * len(self.cuts) + 1, "{} pieces do not cover the line", count)
        require_rising(self.cuts)
        spans = [cell_span(self.cuts, index, index) for index in range(count)]
        cells = [Cell(self.parameter, span.lower, span.upper) for span in spans]
        verdicts, cases = read_pieces(self.pieces, cells, self.statements)
        return Partition(self.parameter, self.cuts, verdicts, cases)

    def statement(self) -> str:
        found = self.established()
        parts = []
        for case, text in enumerate(self.statements):
            if len(self.statements) > 1:
                parts.append(f"Only for {found.where(*get_args(Verdict), case=case)}:")
            holds, fails = found.where("holds", case=case), found.where("fails", case=case)
            parts.append(f"{shortened(text)}\n  holds for {holds}, and fails for {fails}.")
        if unsettled := found.where("unsettled"):
            parts.append(f"Nothing is said for {unsettled}.")
        return "\n".join(parts)


@dataclass(frozen=True)
class RegionFact(Fact[bool]):
    """Establishes whether the claim holds for all, or for some, values that meet its assumption."""

    kind = "region"
    quantifier: Quantifier
    truth_set: TruthSetFact

    def check(self) -> bool:
        found = self.truth_set.established()
        if DECISIVE[self.quantifier] in found.verdicts:
            return self.quantifier == "exists"
        require("unsettled" not in found.verdicts, "a piece of the range has no witness")
        return self.quantifier == "for_all"

    def statement(self) -> str:
        amount = "every" if self.quantifier == "for_all" else "some"
        verb = "true" if self.established() else "false"
        values = f"{amount} real {self.truth_set.parameter} that meets the assumption"
        subject = "this" if len(self.truth_set.statements) == 1 else "the statement made there"
        return f"{self.truth_set.statement()}\nSo it is {verb} that for {values}, {subject} holds."


@dataclass(frozen=True)
class AlgebraicInstance(Fact[bool]):
    """Establishes whether a claim holds where the parameter is one algebraic number."""

    kind = "algebraic-instance"
    parameter: str
    value: Point
    witness: Witness

    def _read(self) -> tuple[Verdict, Question]:
        return read_piece(self.witness, Cell(self.parameter, self.value, self.value))

    @metered()
    def check(self) -> bool:
        require_rising([self.value])
        verdict, _ = self._read()
        require(verdict in ("holds", "fails"), "the claim is {} at this point", verdict)
        return verdict == "holds"

    def statement(self) -> str:
        verdict, question = self._read()
        place = f"{self.parameter} = {point_text(self.value)}"
        return f"{shortened(str(question))}\n  {verdict} for {place}."


@dataclass(frozen=True)
class SignCondition:
    """The product of these factors has one of these signs."""

    factors: tuple[int, ...]
    signs: tuple[int, ...]

    def under(self, pattern: Pattern) -> bool | None:
        possible = possible_signs(self.factors, pattern)
        return possible.issubset(self.signs) or (False if possible.isdisjoint(self.signs) else None)


@dataclass(frozen=True)
class Monomial:
    coefficient: Fraction
    factors: tuple[int, ...]


def possible_signs(product: Product, pattern: Pattern, start: Signs = POSITIVE) -> Signs:
    spend(2 * len(product))
    found = start
    for factor, repeats in groupby(product):
        found = _times(found, pattern.get(factor, ANY_SIGN), len(list(repeats)))
    return found


@cache
def _times(first: Signs, second: Signs, power: int) -> Signs:
    return frozenset([a * b**power for a in first for b in second])


def rules_out(identity: Sequence[Monomial], pattern: Pattern) -> bool:
    """Would the terms have a sum that is certainly positive?"""
    strict = False
    for term in identity:
        possible = possible_signs(term.factors, pattern, frozenset({sign(term.coefficient)}))
        if -1 in possible:
            return False
        strict = strict or possible == POSITIVE
    return strict


def gaps(
    pieces: Sequence[Sequence[SignCondition]], identities: Sequence[Sequence[Monomial]]
) -> Iterator[Pattern]:
    """Patterns that are in no piece and that no identity rules out.

    A search may add to the lists after each one, which is then looked at again.
    """
    waiting: list[Pattern] = [{}]
    steps = 0
    while waiting:
        pattern = waiting.pop()
        steps += 1 + sum(map(len, [*pieces, *identities]))
        limits.at_most(CASE_STEPS, steps, "steps in going through the cases of signs")
        unknowns = [_unknown_in(piece, pattern) for piece in pieces]
        if [] in unknowns or any(rules_out(identity, pattern) for identity in identities):
            continue
        unknown = next(filter(None, unknowns), None)
        if unknown:
            factor = min(set(unknown[0].factors) - pattern.keys())
            waiting += [{**pattern, factor: frozenset({each})} for each in (0, -1, 1)]
        else:
            yield pattern
            waiting.append(pattern)


def _unknown_in(piece: Sequence[SignCondition], pattern: Pattern) -> list[SignCondition] | None:
    """The conditions that the pattern leaves open, or None if it breaks one."""
    unknown = []
    for condition in piece:
        answer = condition.under(pattern)
        if answer is False:
            return None
        unknown += [condition] * (answer is None)
    return unknown


class SignedPiece(Domain):
    """The points that meet the conditions. A sign is known by dividing out the listed factors."""

    def __init__(
        self,
        names: Sequence[str],
        factors: Sequence[Multivariate],
        conditions: Sequence[SignCondition],
    ) -> None:
        super().__init__(names)
        self._factors = factors
        self._given = {each.factors: ANY_SIGN.intersection(each.signs) for each in conditions}
        self._known: dict[Multivariate, Signs] = {}

    def has_sign(self, top: Multivariate, bottom: Multivariate, signs: Signs) -> bool:
        possible = {a * b for a in self._signs(top) for b in self._signs(bottom)}
        settled = possible <= signs or possible.isdisjoint(signs)
        require(settled, "a piece's conditions do not settle a comparison")
        return possible <= signs

    def _signs(self, polynomial: Multivariate) -> Signs:
        if polynomial not in self._known:
            rest, product = polynomial, []
            for index, factor in enumerate(self._factors):
                while not rest.is_constant() and (quotient := rest.quotient(factor)):
                    rest = quotient
                    product.append(index)
            given = self._given.get(tuple(product), possible_signs(tuple(product), {}))
            scales = [sign(rest.leading_coefficient())] if rest.is_constant() else ANY_SIGN
            self._known[polynomial] = frozenset(a * b for a in given for b in scales)
        return self._known[polynomial]


@dataclass(frozen=True)
class Piece:
    conditions: tuple[SignCondition, ...]
    witness: Witness


@dataclass(frozen=True)
class Cover(Fact[bool]):
    """Establishes that a claim holds wherever its assumption is met, or that it holds nowhere."""

    kind = "region-cover"
    quantifier: Quantifier
    parameters: tuple[str, ...]
    statements: tuple[str, ...]
    factors: tuple[str, ...]
    pieces: tuple[Piece, ...]
    identities: tuple[tuple[Monomial, ...], ...]

    @metered()
    def check(self) -> bool:
        return self.check_outside(())

    def check_outside(self, excused: Sequence[Sequence[SignCondition]]) -> bool:
        """`check`, leaving out the points that meet one of these lists of conditions."""
        verdicts, _ = self._read()
        agree = {DECISIVE[self.quantifier], "unsettled"}.isdisjoint(verdicts)
        require(agree, "a piece's witness does not bear the statement out")
        covering = [*(piece.conditions for piece in self.pieces), *excused]
        gap = next(gaps(covering, self.identities), None)
        require(gap is None, "the pieces are not shown to cover every point")
        return self.quantifier == "for_all"

    def _read(self) -> tuple[Sequence[Verdict], Sequence[int | None]]:
        limits.at_most(PARAMETERS, len(self.parameters), "real parameters")
        limits.at_most(FACTORS, len(self.factors), "polynomials whose signs matter")
        limits.at_most(COVER_PIECES, len(self.pieces), "pieces of the region")
        factors = [read_polynomial(text, self.parameters) for text in self.factors]
        require(not any(factor.is_constant() for factor in factors), "a factor is constant")
        products = [each.factors for piece in self.pieces for each in piece.conditions]
        for product in products + [term.factors for terms in self.identities for term in terms]:
            require(set(product) <= set(range(len(factors))), "a factor is not in the list")
            degree = sum(factors[index].total_degree() for index in product)
            limits.at_most(DEGREE, degree, "powers of the parameters")
        for identity in self.identities:
            require(not self._total(identity, factors), "an identity does not sum to zero")
        domains = [SignedPiece(self.parameters, factors, p.conditions) for p in self.pieces]
        return read_pieces([piece.witness for piece in self.pieces], domains, self.statements)

    def _total(self, terms: Sequence[Monomial], factors: Sequence[Multivariate]) -> Multivariate:
        weights, _ = common_denominator([term.coefficient for term in terms])
        one = Multivariate({(0,) * len(self.parameters): 1})
        products = [
            prod([factors[index] for index in term.factors], start=one * weight)
            for term, weight in zip(terms, weights)
        ]
        return sum(products, Multivariate({}))

    def conditions_text(self, conditions: Sequence[SignCondition]) -> str:
        parts = [
            ("*".join(f"({self.factors[index]})" for index in each.factors) or "1")
            + f" {_RELATIONS.get(each.signs, f'has a sign in {each.signs} against')} 0"
            for each in conditions
        ]
        return " and ".join(parts) or "0 == 0"

    def statement(self) -> str:
        verb = "holds" if self.quantifier == "for_all" else "fails"
        everywhere = f"\n  {verb} for all real {', '.join(self.parameters)}"
        if len(self.statements) == 1:
            return f"{shortened(self.statements[0])}{everywhere}."
        places: list[list[str]] = [[] for _ in self.statements]
        for piece, case in zip(self.pieces, self._read()[1]):
            places[case or 0].append(self.conditions_text(piece.conditions))
        return "\n".join(
            f"{shortened(text)}{everywhere} with {shortened(', or with '.join(own))}."
            for text, own in zip(self.statements, places)
        )
