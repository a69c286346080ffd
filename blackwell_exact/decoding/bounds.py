"""Proposition 3 of Harvey, Lipshutz and Williams: readouts bound the Procrustes distance."""

from dataclasses import dataclass, fields

from blackwell_exact.decoding.arithmetic import Real
from blackwell_exact.decoding.kernels import KernelPair
from blackwell_exact.model.display import Table


@dataclass(frozen=True, repr=False)
class ProcrustesBounds:
    """s - sqrt(s^2 - R D^2) <= P^2 <= sqrt(R D^2), where sqrt(R D^2) is the nuclear norm."""

    lower: Real
    squared_procrustes: Real  # P^2
    upper: Real  # the nuclear norm of K_X - K_Y
    lower_slack: Real  # P^2 - lower
    upper_slack: Real  # upper - P^2
    squared_distance: Real  # D^2
    total_trace: Real  # s
    participation_ratio: Real | None  # R, which is 0/0 for equal kernels

    def __repr__(self) -> str:
        from blackwell_exact.decoding.exact.expressions import show_number

        values = {field.name: getattr(self, field.name) for field in fields(self)}
        rows = [["0/0" if value is None else show_number(value)] for value in values.values()]
        return Table(rows, tuple(values)).text()


def procrustes_bounds(pair: KernelPair) -> ProcrustesBounds:
    arithmetic, s, D2 = pair.arithmetic, pair.total_trace, pair.squared_distance
    upper, P2 = pair.nuclear_distance, pair.squared_procrustes
    size = 4 * (pair.x.sensitivity + pair.y.sensitivity)
    lower = s - arithmetic.sqrt(arithmetic.settle(s * s - upper * upper, s * size))
    slacks = [arithmetic.settle(slack, size) for slack in (P2 - lower, upper - P2)]
    ratio = None if D2 == 0 else arithmetic.publish(upper * upper / D2)
    published = map(arithmetic.publish, (lower, P2, upper, *slacks, D2, s))
    return ProcrustesBounds(*published, ratio)  # type: ignore[call-arg]
