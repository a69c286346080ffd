"""A sentence settled by visiting every member of a finite space.

The checker lists the space again, in the plainest way and with no use of symmetry.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement, product
from typing import Literal

from blackwell_exact import limits
from blackwell_exact.certificates.checker import Fact, require
from blackwell_exact.model.display import printable

MEMBER_ENTRIES = 400
SHAPES = 1_000

Quantifier = Literal["for_all", "exists"]
Row = tuple[Fraction, ...]


@dataclass(frozen=True)
class RowSet:
    """The rows with entries from `values`, and the laws in multiples of 1/d for each given d."""

    length: int
    values: tuple[Fraction, ...] = ()
    denominators: tuple[int, ...] = ()

    def rows(self, most: int) -> set[Row]:
        require(self.length >= 1 + bool(self.denominators), "a row's length is too small")
        found = set()
        for row in self._each(most):
            found.add(row)
            require(len(found) <= most, "the space has more members than there are cases")
        require(found, "a set of rows is empty")
        return found

    def _each(self, most: int) -> Iterator[Row]:
        yield from product(set(self.values), repeat=self.length)
        for d in set(self.denominators):
            require(1 <= d <= most, "the denominator {} does not fit {} cases", d, most)
            for cuts in combinations_with_replacement(range(d + 1), self.length - 1):
                yield tuple(Fraction(b - a, d) for a, b in zip((0, *cuts), (*cuts, d)))


@dataclass(frozen=True)
class Case:
    """A member and the sentence's truth there. A member that a filter left out has no fact."""

    member: tuple[Row, ...]
    fact: Fact[bool] | None = None


@dataclass(frozen=True)
class Exhausted(Fact[bool]):
    """Every case is true (for_all), or every case is false (exists).

    A member takes one row from each set of one shape. Later variables nest inside the cases.
    """

    kind = "exhausted-space"
    quantifier: Quantifier
    variable: str
    shapes: tuple[tuple[RowSet, ...], ...]
    filters: tuple[str, ...]
    cases: tuple[Case, ...]

    def check(self) -> bool:
        require(self.variable.isidentifier(), "a variable's name is not a plain name")
        self._require_coverage()
        truth = self.quantifier == "for_all"
        for case in self.cases:
            if case.fact is None:
                require(self.filters, "a case has no fact, yet no filter is declared")
            else:
                require(case.fact.established() is truth, "a case's fact is not {}", truth)
        return truth

    def _require_coverage(self) -> None:
        limits.at_most(SHAPES, len(self.shapes), "shapes in a space")
        unseen = {case.member for case in self.cases}
        require(len(unseen) == len(self.cases), "a member has two cases")
        for shape in self.shapes:
            limits.at_most(MEMBER_ENTRIES, sum(abs(s.length) for s in shape), "entries in a member")
            for member in product(*[row_set.rows(len(unseen)) for row_set in shape]):
                require(member in unseen, "a member of the space has no case")
                unseen.remove(member)
        require(not unseen, "a case lies outside the space")

    def statement(self) -> str:
        levels = list(self._levels())
        cases = [case for level in levels for case in level.cases]
        left_out = sum(case.fact is None for case in cases)
        settled = sum(not isinstance(case.fact, Exhausted) for case in cases) - left_out
        names = ", ".join(dict.fromkeys(level.variable for level in levels))
        filters = "; ".join(dict.fromkeys(text for level in levels for text in level.filters))
        return (
            f"the cases cover every choice of {names} from the recorded spaces, and the "
            f"facts of all {settled:,} instances are {'true' if self.established() else 'false'}\n"
            + f"not confirmed: that a filter ({printable(filters)}) rightly left out {left_out:,}\n"
            * bool(left_out)
            + "not confirmed: that the recorded spaces are the claim's, and that each fact is the "
            "claim's sentence at its member"
        )

    def _levels(self) -> Iterator["Exhausted"]:
        yield self
        for case in self.cases:
            if isinstance(case.fact, Exhausted):
                yield from case.fact._levels()
