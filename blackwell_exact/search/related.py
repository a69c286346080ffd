"""Pairs of experiments built to stand in a given relation, from any source of choices."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from blackwell_exact.model.experiment import Experiment
from blackwell_exact.order.dominance import compare, dominates
from blackwell_exact.search.rows import Choose, draw_law

Pair = tuple[Experiment, Experiment]


@dataclass(frozen=True)
class RelatedPairs:
    """Each relation is a method, whose arguments are the numbers of signals of P and of Q."""

    choose: Choose
    states: int
    denominators: tuple[int, ...]

    def equivalent(self, n: int, m: int) -> Pair:
        common = self.stochastic(self.states, min(n, m) - self.choose(2) * (min(n, m) > 2))
        return self._split(common, n), self._split(common, m)

    def dominates(self, n: int, m: int) -> Pair:
        P = self.informative(n)
        Q = Experiment(P @ self.stochastic(n, m))
        if dominates(Q, P):  # halving the distance between two rows cannot be undone
            Q = Experiment([_halfway(row, Q[0]) for row in Q])
        return P, Q

    def dominated(self, n: int, m: int) -> Pair:
        Q, P = self.dominates(m, n)
        return P, Q

    def incomparable(self, n: int, m: int) -> Pair:
        P, Q = self.informative(n), self.informative(m)
        if compare(P, Q).relation == "incomparable":
            return P, Q
        return _ruling_out(P, 0), _ruling_out(Q, 1)

    def stochastic(self, height: int, width: int) -> Experiment:
        return Experiment([self._law(width) for _ in range(height)])

    def informative(self, signals: int) -> Experiment:
        rows = list(self.stochastic(self.states, signals))
        if len(set(rows)) == 1:
            rarest = rows[0].index(min(rows[0]))
            rows[-1] = tuple(Fraction(signal == rarest) for signal in range(signals))
        return Experiment(rows)

    def _law(self, length: int) -> Sequence[Fraction]:
        return draw_law(self.choose, length, self.denominators[self.choose(len(self.denominators))])

    def _split(self, experiment: Experiment, signals: int) -> Experiment:
        """Split signals by a coin until there are enough, then shuffle them."""
        columns = list(zip(*experiment))
        while len(columns) < signals:
            column = columns.pop(self.choose(len(columns)))
            columns += [tuple(share * p for p in column) for share in self._law(2)]
        shuffled = [columns.pop(self.choose(len(columns))) for _ in range(signals)]
        return Experiment(list(zip(*shuffled)))


def _ruling_out(experiment: Experiment, state: int) -> Experiment:
    """Between states 0 and 1, some signal now rules out `state`, and none rules out the other.

    No garbling can make a signal that rules out a state from signals that do not.
    """
    rows = experiment.tolist()
    own, other = rows[state], rows[1 - state]
    own[0], own[-1] = own[0] + own[-1], Fraction(0)
    if not other[-1]:
        other = [Fraction(0)] * (len(other) - 1) + [Fraction(1)]
    if any(p and not q for p, q in zip(own, other)):
        other = _halfway(own, other)
    rows[1 - state] = other
    return Experiment(rows)


def _halfway(first: Sequence[Fraction], second: Sequence[Fraction]) -> list[Fraction]:
    return [(a + b) / 2 for a, b in zip(first, second)]
