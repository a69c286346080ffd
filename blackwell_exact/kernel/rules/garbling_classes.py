"""Classes of garblings: deterministic, doubly stochastic, masked, or linearly constrained."""

from collections import defaultdict
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.arithmetic import show_factor
from blackwell_exact.kernel.facts import require
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import show
from blackwell_exact.kernel.writing import mark

GARBLING_ENTRIES = 250_000
_LISTED, _LISTED_CELLS = 8, 40  # in a description: constraints or terms, and entries of a support

Allowed = list[list[int]]  # for each signal of P, the signals of Q that it may become
Inequality = tuple[dict[tuple[int, int], Fraction], Fraction]  # sum of c K[x, y] <= bound


@dataclass(frozen=True)
class Constraint:
    """The sum of c K[x, y] over the terms (x, y, c) equals the bound, or is at most the bound."""

    terms: tuple[tuple[int, int, Fraction], ...]
    equal: bool
    bound: Fraction

    def __str__(self) -> str:
        parts = [f"{show_factor(c)}*" * (c != 1) + f"K[{x}, {y}]" for x, y, c in self.terms]
        parts[6:] = [f"{len(parts) - 6} more terms"] if len(parts) > _LISTED else parts[6:]
        left = " + ".join(parts).replace("+ -", "- ").replace(" 1*K", " K") or "0"
        return f"{left} {'==' if self.equal else '<='} {show(self.bound)}"

    @cached_property
    def inequalities(self) -> list[Inequality]:
        """Scaled so that no number exceeds 1."""
        size = max([abs(self.bound), *(abs(c) for _, _, c in self.terms)]) or Fraction(1)
        sums: dict[tuple[int, int], Fraction] = defaultdict(Fraction)
        for x, y, c in self.terms:
            sums[x, y] += c
        return [
            ({cell: c / unit for cell, c in sums.items()}, self.bound / unit)
            for unit in ([size, -size] if self.equal else [size])
        ]


@dataclass(frozen=True)
class GarblingClass:
    """A permutation is deterministic and doubly stochastic. `support` lists each row's columns."""

    deterministic: bool
    doubly_stochastic: bool
    support: tuple[tuple[int, ...], ...] | None
    constraints: tuple[Constraint, ...]

    @property
    def permutation(self) -> bool:
        return self.deterministic and self.doubly_stochastic

    @cached_property
    def terms(self) -> int:
        """In all the constraints, their bounds included."""
        return sum([len(constraint.terms) + 1 for constraint in self.constraints])

    def __str__(self) -> str:
        adjective = (
            "deterministic " * self.deterministic + "doubly stochastic " * self.doubly_stochastic
        )
        name = "permutations" if self.permutation else f"{adjective}garblings"
        conditions = [str(constraint) for constraint in self.constraints[:_LISTED]]
        if hidden := self.constraints[_LISTED:]:
            conditions.append(f"{len(hidden)} more constraints")
        if self.support is not None:
            cells = sum(map(len, self.support))
            rows = f"{list(map(list, self.support))} by row"
            listed = rows if cells <= _LISTED_CELLS else f"{cells} entries"
            conditions.insert(0, f"support within {listed}")
        return name + f" with {' and '.join(conditions)}" * bool(conditions)

    def identified(self) -> str:
        """Its description, with a fingerprint if that leaves out terms or entries."""
        lists = self.constraints, *[constraint.terms for constraint in self.constraints]
        is_cut = max(map(len, lists)) > _LISTED or sum(map(len, self.support or ())) > _LISTED_CELLS
        return f"{self}{mark(self) if is_cut else ''}"

    def allowed(self, n: int, m: int) -> Allowed:
        limits.at_most(GARBLING_ENTRIES, n * m, "entries in a restricted garbling")
        rows = [sorted(set(row)) for row in self.support or [range(m)] * n]
        require(self.support != () and len(rows) == n, "the support needs a row for each signal")
        cells = [(x, y) for constraint in self.constraints for x, y, _ in constraint.terms]
        cells += [(0, y) for row in rows for y in row[:1] + row[-1:]]
        require(all(0 <= x < n and 0 <= y < m for x, y in cells), "the class names no such entry")
        require(all(rows), "a row of the support allows nothing")
        return rows

    def inequalities(self, n: int, m: int) -> list[Inequality]:
        """Column sums first, if they are fixed: with n = m, at most 1 each means exactly 1."""
        one = Fraction(1)
        rows: list[Inequality] = []
        if self.doubly_stochastic:
            rows = (
                [({(x, y): one for x in range(n)}, one) for y in range(m)]
                if n == m
                else [({}, -one)]
            )
        return rows + [row for each in self.constraints for row in each.inequalities]

    def contains(self, garbling: Matrix) -> bool:
        for row, allowed in zip(garbling.numerators, self.allowed(*garbling.shape)):
            used = {y for y, entry in enumerate(row) if entry}
            if not used.issubset(allowed) or (self.deterministic and len(used) > 1):
                return False
        return all(
            sum([c * garbling[x, y] for (x, y), c in terms.items() if garbling.numerators[x][y]])
            <= bound
            for terms, bound in self.inequalities(*garbling.shape)
        )
