"""Findings about two representations, after their samples were counted in cells.

The checker confirms what follows from the counts. The hashes record which files were counted:
confirming that takes the files, and the same binning again.
"""

import re
from dataclasses import dataclass
from typing import Any

from blackwell_exact.kernel.facts import Fact, require
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import show
from blackwell_exact.kernel.rules.curves import CurveGap
from blackwell_exact.kernel.rules.deficiency import ExactDeficiency
from blackwell_exact.kernel.rules.order import OrderFact, Relation

CountRows = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class HashedFile:
    name: str
    sha256: str


@dataclass(frozen=True)
class BinnedSamples(Fact[Any]):
    """Establishes what its first finding does. Counts are labels x cells."""

    kind = "binned-samples"
    files: tuple[HashedFile, ...]
    binning: str
    labels: tuple[str, ...]
    a: CountRows
    b: CountRows
    findings: tuple[Fact[Any], ...]

    def check(self) -> Any:
        for file in self.files:
            require(re.fullmatch("[0-9a-f]{64}", file.sha256), "a hash is not 64 hex digits")
        require(len(self.labels) == len(self.a) > 0, "the labels do not match the rows of counts")
        sizes = list(map(sum, self.a))
        require(sizes == list(map(sum, self.b)), "A and B count different numbers of samples")
        require(all(size > 0 for size in sizes), "a label has no samples")
        require(self.findings, "there are no findings")
        for finding in self.findings:
            self._roles(finding)
        return self.findings[0].established()

    def _roles(self, finding: Fact[Any]) -> tuple[str, str]:
        """Check the finding, and say which of A and B it takes first."""
        pair: Any = finding.forward if isinstance(finding, Relation) else finding
        is_on_a_pair = isinstance(pair, OrderFact | ExactDeficiency | CurveGap)
        require(is_on_a_pair, "a finding is of the wrong kind")
        finding.established()
        A, B = (Matrix.from_integers(rows, map(sum, rows)) for rows in (self.a, self.b))
        # Equality compares the length of each row, so ragged counts match no experiment.
        roles = [(A, B, ("A", "B")), (B, A, ("B", "A"))]
        matches = [names for P, Q, names in roles if pair.P == P and pair.Q == Q]
        require(matches, "a finding concerns other experiments than the counts give")
        return matches[0]

    def statement(self) -> str:
        findings = "; ".join(map(self._wording, self.findings))
        subject = f"{show(sum(map(sum, self.a)))} samples of {len(self.labels)} labels"
        files = [f"\nrecorded file {file.name!r}: sha256 {file.sha256}" for file in self.files]
        A, B = (Matrix(rows).inline() for rows in (self.a, self.b))
        return (
            f"for {subject}, binned by {self.binning!r}: {findings}{''.join(files)}\n"
            f"not confirmed: that the samples give the recorded counts, {A} for A and {B} for B"
        )

    def _wording(self, finding: Fact[Any]) -> str:
        first, second = self._roles(finding)
        if isinstance(finding, ExactDeficiency | CurveGap):
            weighting = finding.weighting() if isinstance(finding, ExactDeficiency) else ""
            return f"the deficiency d({first}, {second}){weighting} is {show(finding.deficiency)}"
        if isinstance(finding, Relation):
            return f"the relation of {first} to {second} is {finding.relation!r}"
        return f"{first} {'dominates' if finding.established() else 'does not dominate'} {second}"
