"""Shrinking a pair before a search, and lifting its garbling back."""

from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.numbers import common_denominator, ratio
from blackwell_exact.model.operations import merge_signals, signal_classes


class Reduction:
    """`.P` and `.Q` are the minimal forms. A decision problem needs no lifting."""

    def __init__(self, P: Experiment, Q: Experiment) -> None:
        self.full = P, Q
        self.sources, self.targets = signal_classes(P), signal_classes(Q)
        self.P, self.Q = merge_signals(P, self.sources), merge_signals(Q, self.targets)

    def relabelling(self) -> Matrix | None:
        """The permutation that turns `.P` into `.Q`, if there is one."""
        peaks = [ratio(max(each.numerators[0]), each.denominators[0]) for each in (self.P, self.Q)]
        if self.P.shape != self.Q.shape or peaks[0] != peaks[1]:
            return None
        place = {column: y for y, column in enumerate(zip(*self.Q))}
        images = [place.get(column, -1) for column in zip(*self.P)]
        if -1 in images:
            return None
        rows = [[0] * y + [1] + [0] * (len(images) - 1 - y) for y in images]
        return Matrix.from_integers(rows, [1] * len(rows))

    def lift(self, garbling: Matrix) -> Matrix:
        P, Q = self.full
        rows, denominators = garbling.numerators, garbling.denominators
        if self.Q is not Q:
            origins, shares = [0] * Q.shape[1], [ratio(0, 1)] * Q.shape[1]
            masses = list(map(sum, zip(*Q.numerators)))
            for merged, group in enumerate(self.targets):
                total = sum(masses[y] for y in group)
                for y in group:
                    origins[y], shares[y] = merged, ratio(masses[y], total)
            weights, one = common_denominator(shares)
            rows = tuple(tuple([row[y] * w for y, w in zip(origins, weights)]) for row in rows)
            denominators = tuple(own * one for own in denominators)
        merged_row = {x: merged for merged, group in enumerate(self.sources) for x in group}
        order = [merged_row.get(x, 0) for x in range(P.shape[1])]  # an empty signal can go anywhere
        return Matrix.from_integers([rows[x] for x in order], [denominators[x] for x in order])
