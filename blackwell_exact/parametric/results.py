"""The answer to a claim about one real parameter."""

from collections.abc import Sequence
from typing import Any

from blackwell_exact.certificates.facts.regions.line import Partition, TruthSetFact
from blackwell_exact.certificates.result import Result
from blackwell_exact.parametric.samples import Run


class Region(Result[Partition]):
    """Four `TruthSet`s that divide the real line.

    The claim `.holds`, `.fails`, or is `.unsettled` (undefined, as at a pole); or the parameter is
    `.outside` its range or the assumption. `.errors` says why the claim is undefined.
    """

    fact: TruthSetFact

    def __init__(self, fact: TruthSetFact, runs: Sequence[Run]) -> None:
        super().__init__(fact)
        self.parameter, self.runs = fact.parameter, runs
        self.errors = tuple(each.error for each in runs if each.error)
        self.holds, self.fails = self.value.where("holds"), self.value.where("fails")
        self.outside, self.unsettled = self.value.where("outside"), self.value.where("unsettled")

    def summary(self) -> str:
        complete = not self.unsettled
        lines = ["It holds nowhere in the range."] * (complete and not self.holds)
        if self.holds:
            lines.append(f"It holds {'exactly ' * complete}for {self.holds}.")
        if self.fails:
            lines.append(f"It fails for {self.fails}.")
        if self.errors:
            lines.append(f"It cannot be evaluated for {self.unsettled}: {self.errors[0]}")
        elif self.unsettled:
            lines.append(f"It is not settled for {self.unsettled}.")
        return "\n".join(lines)

    def to_sympy(self) -> Any:
        """The set where the claim holds."""
        return self.holds.to_sympy()
