"""The answer in one direction: bounds on a deficiency, and the verdict that they support."""

from dataclasses import dataclass
from typing import Literal

from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.neural.confidence import Bounds
from blackwell_exact.neural.reproduction import Reproduction
from blackwell_exact.order.deficiency import Deficiency

Verdict = Literal["does not dominate", "dominates within tolerance", "undecided"]


@dataclass(frozen=True, repr=False)
class Direction(Bounds):
    """How far the first representation is from simulating the second.

    `.estimate` is the deficiency on the evaluation samples, which noise inflates. The population's
    lies in [`.lower`, `.upper`]. `.exact` is the estimate as a certified result.
    """

    exact: Deficiency
    tolerance: float
    samples: int
    reproduction: Reproduction | None

    @property
    def names(self) -> tuple[str, str]:
        return self.exact.names

    @property
    def problem(self) -> DecisionProblem:
        """The decision problem that came nearest to showing a gap, in the labels' names."""
        return self.gap.problem

    @property
    def verdict(self) -> Verdict:
        if self.lower > 0:
            return "does not dominate"
        return "dominates within tolerance" if self.upper <= self.tolerance else "undecided"

    @property
    def samples_needed(self) -> int | None:
        """If undecided, about how many samples in all would settle it."""
        if self.verdict != "undecided":
            return None
        return int(float(f"{self.samples * self.growth_needed(self.tolerance):.2g}"))

    def headline(self) -> str:
        first, second = self.names
        if self.verdict == "does not dominate":
            slight = f", though it comes within {self.tolerance:g}" * (self.upper <= self.tolerance)
            return f"{first} does not dominate {second}{slight}."
        if self.verdict == "dominates within tolerance":
            return f"{first} dominates {second} within {self.tolerance:g}."
        return (
            f"Whether {first} dominates {second} within {self.tolerance:g} is undecided; "
            f"about {self.samples_needed:,} samples would settle it."
        )

    def details(self) -> list[str]:
        (first, second), gap, found = self.names, self.gap, self.reproduction
        lines = [f"deficiency {self.text()}"]
        if gap.significant:
            task = "naming the label" if gap.is_classification else "the problem below"
            risks = f"{first} risks {gap.first_risk:.4f} and {second} only {gap.second_risk:.4f}"
            lines.append(f"in {task}, {risks}")
        if found and found.exact:
            lines.append(
                f"before binning, {found.map} reproduces {second} from {first} "
                f"on all {found.samples:,} samples"
            )
        elif found:
            lines.append(
                f"before binning, {found.map} fails to reproduce {second} on {found.misses:,} of "
                f"{found.samples:,} samples ({found.worst_rate:.1%} in the worst label)"
            )
        return lines

    def __repr__(self) -> str:
        return "\n  ".join([self.headline(), *self.details()])
