"""A head, a loss and labelled points; and the loss of a linear class, as linear conditions.

A head divides its input space into cases, each a set of linear conditions with one action. Under a
class that is linear in its parameters, these become conditions on the parameters. The loss is then
its worst value, less a gain for each term (a point and a case) whose conditions all hold.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from operator import add, mul, sub
from typing import Literal, NamedTuple

from blackwell_exact import limits
from blackwell_exact.certificates.checker import require, require_prior
from blackwell_exact.certificates.facts.stitching.maps import MOST_ENTRIES, Maps, Vector
from blackwell_exact.model.matrix import Matrix
from blackwell_exact.model.numbers import common_denominator, ratio

Condition = tuple[Vector, bool]  # form . (variables, 1) > 0 if the flag is set, else >= 0
Case = tuple[int, tuple[Condition, ...]]  # an action, and where the head takes it


class Term(NamedTuple):
    """At most one term of a point holds. They are listed together, the largest gain first."""

    point: int
    gain: int
    conditions: tuple[Condition, ...]
    case: int


@dataclass(frozen=True)
class Head:
    """argmax: each row is a score, its bias last, and the first of the highest scores acts.

    table: each row is an input with its own action, and one more action serves all other inputs.
    """

    rule: Literal["argmax", "table"]
    rows: Matrix
    actions: tuple[int, ...]

    def require_fits(self, size: int, actions: int) -> None:
        count, is_table = len(self.rows), self.rule == "table"
        require(self.rows.shape[1] == size + (not is_table), "the head does not fit the bottom")
        require(len(self.actions) == count + is_table, "the head's rows and actions do not match")
        require(all(0 <= a < actions for a in self.actions), "the loss lacks an action of the head")
        require(not is_table or len(self._table) == count, "the head's table lists an input twice")

    @cached_property
    def _scores(self) -> Sequence[Sequence[int]]:
        return self.rows.over_one_denominator()[0]

    @cached_property
    def _table(self) -> dict[tuple[Fraction, ...], int]:
        return dict(zip(self.rows, self.actions))

    def decide(self, values: Matrix) -> Iterator[int]:
        """The action at each point."""
        if self.rule == "table":
            yield from (self._table.get(value, self.actions[-1]) for value in values)
            return
        for value, one in zip(values.numerators, values.denominators):
            scores = [sum(map(mul, row, value)) + row[-1] * one for row in self._scores]
            yield self.actions[scores.index(max(scores))]

    @cached_property
    def cases(self) -> list[Case]:
        """Every input of the head lies in exactly one."""
        count, size = self.rows.shape
        entries = count * size * (4 * size * size if self.rule == "table" else count)
        limits.at_most(MOST_ENTRIES, entries, "entries in the head's conditions")
        if self.rule == "table":
            return list(self._table_cases(list(self._table), 0, ()))
        scores = list(enumerate(self._scores))
        return [
            (action, tuple((tuple(map(sub, own, rival)), j < i) for j, rival in scores if j != i))
            for action, (i, own) in zip(self.actions, scores)
        ]

    def _table_cases(
        self, keys: list[tuple[Fraction, ...]], entry: int, given: tuple[Condition, ...]
    ) -> Iterator[Case]:
        """The next entry is that of some keys, or else it lies in a gap between them."""
        size = self.rows.shape[1]
        if entry == size:
            yield self._table[keys[0]], given
            return

        def side(sign: int, value: Fraction) -> Vector:
            weights = [sign * value.denominator * (i == entry) for i in range(size)]
            return (*weights, -sign * value.numerator)

        groups: dict[Fraction, list[tuple[Fraction, ...]]] = {}
        for key in sorted(keys):
            groups.setdefault(key[entry], []).append(key)
        above = given
        for value, group in groups.items():
            yield self.actions[-1], (*above, (side(-1, value), True))
            equal = (side(1, value), False), (side(-1, value), False)
            yield from self._table_cases(group, entry + 1, (*given, *equal))
            above = (*given, (side(1, value), True))
        yield self.actions[-1], above


@dataclass(frozen=True)
class Problem:
    """Point i has probability masses[i], and action a costs loss[labels[i]][a] there."""

    masses: tuple[Fraction, ...]
    labels: tuple[int, ...]
    loss: Matrix
    head: Head
    maps: Maps

    def require_well_formed(self) -> None:
        self.maps.require_well_formed()
        count, size = self.maps.bottom.shape
        require_prior(self.masses, count)
        require(len(self.labels) == count, "{} labels for {} points", len(self.labels), count)
        require(all(0 <= y < len(self.loss) for y in self.labels), "the loss lacks a label's row")
        self.head.require_fits(size, self.loss.shape[1])

    @cached_property
    def costs(self) -> tuple[list[list[int]], int]:
        """Mass times loss, for each point and action, over one denominator."""
        limits.at_most(MOST_ENTRIES, len(self.labels) * self.loss.shape[1], "points x actions")
        masses, total = common_denominator(self.masses)
        loss, scale = self.loss.over_one_denominator()
        rows = [[mass * cost for cost in loss[y]] for mass, y in zip(masses, self.labels)]
        return rows, total * scale

    def loss_of(self, values: Matrix) -> Fraction:
        """The head's expected loss when it is fed these values."""
        costs, scale = self.costs
        return ratio(sum([row[a] for row, a in zip(costs, self.head.decide(values))]), scale)

    def pooled(self, keys: Sequence[object]) -> dict[int, list[int]]:
        """The summed costs of the points that share a key, under the first of those points."""
        firsts: dict[object, int] = {}
        pools: dict[int, list[int]] = {}
        for point, (key, costs) in enumerate(zip(keys, self.costs[0])):
            first = firsts.setdefault(key, point)
            pools[first] = list(map(add, pools[first], costs)) if first != point else costs
        return pools

    def least_loss(self, seen: Matrix, actions: Sequence[int]) -> Fraction:
        """The least loss of any rule from these values to these actions."""
        pools = self.pooled(list(seen)).values()
        return ratio(sum([min([costs[a] for a in actions]) for costs in pools]), self.costs[1])

    @cached_property
    def terms(self) -> tuple[list[Term], int]:
        """The terms, over the weights row by row; and the worst loss, in the units of `costs`."""
        require(self.maps.is_linear, "the class is not linear in its parameters")
        (features, one), (channels, width) = self.maps.features, self.maps.weights_shape
        cases = self.head.cases
        used = {i for _, each in cases for form, _ in each for i, w in enumerate(form[:-1]) if w}
        read = sorted({index // channels for index in used})
        seen = [tuple([point[position] for position in read]) for point in features]

        def over_weights(form: Vector, columns: Sequence[Vector]) -> Vector:
            mixes = [[form[p * channels + channel] for p in read] for channel in range(channels)]
            return (*[sum(map(mul, mix, at)) for mix in mixes for at in columns], form[-1] * one)

        terms, worst, entries = [], 0, 0
        for point, costs in self.pooled(seen).items():
            most = max([costs[action] for action in self.head.actions])
            worst += most
            columns = list(zip(*seen[point])) or [()] * width
            for case in sorted(range(len(cases)), key=lambda case: costs[cases[case][0]]):
                action, conditions = cases[case]
                if costs[action] == most:
                    break
                forms = []
                for form, strict in conditions:
                    long = (max(map(abs, form)) * one).bit_length() // 256  # counts as many
                    entries += channels * width * max(1, len(read)) * (1 + long)
                    limits.at_most(MOST_ENTRIES, entries, "entries in the points' conditions")
                    forms.append((over_weights(form, columns), strict))
                terms.append(Term(point, most - costs[action], tuple(forms), case))
        return terms, worst

    def describe(self) -> str:
        head = self.head
        return (
            f"the network with bottom {self.maps.bottom.inline()}, {head.rule} head "
            f"{head.rows.inline()} with actions {Matrix([list(head.actions)]).inline()}, labels "
            f"{Matrix([list(self.labels)]).inline()}, loss {self.loss.inline()} and probabilities "
            f"{Matrix([list(self.masses)]).inline()}"
        )
