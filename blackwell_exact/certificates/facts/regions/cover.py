"""Claims about several real parameters: pieces cut out by signs, which cover the whole space."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod

from blackwell_exact import limits
from blackwell_exact.certificates.algebra.multivariate import Multivariate, read_polynomial
from blackwell_exact.certificates.algebra.polynomials import DEGREE
from blackwell_exact.certificates.algebra.rational_functions import ANY_SIGN, Domain, Signs
from blackwell_exact.certificates.checker import Fact, require
from blackwell_exact.certificates.facts.regions.pieces import (
    DECISIVE,
    Verdict,
    Witness,
    read_pieces,
    shortened,
)
from blackwell_exact.certificates.facts.regions.sign_cover import (
    Condition,
    Term,
    gaps,
    possible_signs,
)
from blackwell_exact.certificates.facts.spaces import Quantifier
from blackwell_exact.certificates.meter import metered
from blackwell_exact.model.numbers import common_denominator
from blackwell_exact.model.surds import sign

PARAMETERS = 12
FACTORS = 300
COVER_PIECES = 300
_RELATIONS = {(-1,): "<", (-1, 0): "<=", (0,): "==", (-1, 1): "!=", (0, 1): ">=", (1,): ">"}


class SignedPiece(Domain):
    """The points that meet the conditions. A sign is known by dividing out the listed factors."""

    def __init__(
        self, names: Sequence[str], factors: Sequence[Multivariate], conditions: Sequence[Condition]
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
    conditions: tuple[Condition, ...]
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
    identities: tuple[tuple[Term, ...], ...]

    @metered
    def check(self) -> bool:
        return self.check_outside(())

    def check_outside(self, excused: Sequence[Sequence[Condition]]) -> bool:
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

    def _total(self, terms: Sequence[Term], factors: Sequence[Multivariate]) -> Multivariate:
        weights, _ = common_denominator([term.coefficient for term in terms])
        one = Multivariate({(0,) * len(self.parameters): 1})
        products = [
            prod([factors[index] for index in term.factors], start=one * weight)
            for term, weight in zip(terms, weights)
        ]
        return sum(products, Multivariate({}))

    def conditions_text(self, conditions: Sequence[Condition]) -> str:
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
