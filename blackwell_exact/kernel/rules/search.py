"""Proofs by cases: a tree of them, or every member of a finite space, listed plainly."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement, product
from typing import Any, Literal

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.facts import Fact, require
from blackwell_exact.kernel.numbers import common_denominator, printable

MEMBER_ENTRIES = 400
SHAPES = 1_000

Quantifier = Literal["for_all", "exists"]
Verdict = Literal["holds", "fails", "outside", "unsettled"]
Row = tuple[Fraction, ...]
DECISIVE: dict[Quantifier, Verdict] = {"for_all": "fails", "exists": "holds"}


def walk_tree(root: Any, steps: Sequence[Any], take: Callable[[Any, Any], Iterable[Any]]) -> None:
    """A proof by cases lists its steps depth first. `take` splits a branch, or closes it."""
    waiting = [root]
    for position, step in enumerate(steps):
        require(waiting, "the tree has steps after its last branch")
        waiting += take(waiting.pop(), step)
        require(len(waiting) < len(steps) - position, "the tree leaves a branch open")
    require(steps, "the tree leaves a branch open: it has no steps")


def combined(quantifier: Quantifier, verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on a quantified sentence, from those on parts that make up its whole range."""
    found = set(verdicts)
    by_weight: list[Verdict] = [DECISIVE[quantifier], "unsettled", "holds", "fails"]
    return next((verdict for verdict in by_weight if verdict in found), "outside")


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

    def __contains__(self, row: Row) -> bool:
        is_law = sum(row) == 1 and min(row) >= 0
        on_grid = is_law and any(d % common_denominator(row)[1] == 0 for d in self.denominators)
        return len(row) == self.length and (on_grid or set(row) <= set(self.values))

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
        truth = self.quantifier == "for_all"
        for level in self._levels():
            require(level.variable.isidentifier(), "a variable's name is not a plain name")
            require(level.quantifier == self.quantifier, "the spaces differ in their quantifiers")
            level._require_coverage()
            has_all = all(case.fact is not None for case in level.cases)
            require(has_all or level.filters, "a case has no fact, yet no filter is declared")
        require(self._instances(), "no member is left in the space, so nothing is proved")
        for fact in self._instances():
            require(fact.established() is truth, "a case's fact is not {}", truth)
        return truth

    def _instances(self) -> list[Fact[bool]]:
        facts = [case.fact for level in self._levels() for case in level.cases]
        return [fact for fact in facts if fact and not isinstance(fact, Exhausted)]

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
        settled = len(self._instances())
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
