"""Claims about one real parameter: the whole line, cut into pieces that each have a witness."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import get_args

from blackwell_exact import limits
from blackwell_exact.certificates.algebra.multivariate import Multivariate, dense
from blackwell_exact.certificates.algebra.polynomials import (
    End,
    Point,
    Root,
    count_roots,
    enclosure,
    sign_at,
    sign_beside,
)
from blackwell_exact.certificates.algebra.rational_functions import Domain, Signs
from blackwell_exact.certificates.checker import Fact, require
from blackwell_exact.certificates.facts.regions.pieces import (
    DECISIVE,
    Question,
    Verdict,
    Witness,
    read_piece,
    read_pieces,
    shortened,
)
from blackwell_exact.certificates.facts.regions.truth_sets import TruthSet, cell_span, point_text
from blackwell_exact.certificates.facts.spaces import Quantifier
from blackwell_exact.certificates.meter import metered

PIECES = 5_001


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

    def where(self, *wanted: Verdict, case: int | None = None) -> TruthSet:
        cells = zip(self.verdicts, self.cases)
        chosen = [verdict in wanted and case in (None, own) for verdict, own in cells]
        return TruthSet.of_cells(self.parameter, self.cuts, chosen)


@dataclass(frozen=True)
class TruthSetFact(Fact[Partition]):
    """Nothing is said of a piece that has no witness."""

    kind = "truth-set"
    parameter: str
    statements: tuple[str, ...]
    cuts: tuple[Point, ...]
    pieces: tuple[Witness | None, ...]

    @metered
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

    @metered
    def check(self) -> bool:
        require_rising([self.value])
        verdict, _ = self._read()
        require(verdict in ("holds", "fails"), "the claim is {} at this point", verdict)
        return verdict == "holds"

    def statement(self) -> str:
        verdict, question = self._read()
        place = f"{self.parameter} = {point_text(self.value)}"
        return f"{shortened(str(question))}\n  {verdict} for {place}."
