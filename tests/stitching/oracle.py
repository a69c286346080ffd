"""Random small networks, and their least loss by z3, from the definitions alone."""

import random
from dataclasses import dataclass
from fractions import Fraction

import z3

from blackwell_exact.model.variables import points
from blackwell_exact.stitching import affine, argmax, conv, linear, lookup, network, scores

CLASSES = {  # name: the class, and its width, left padding, bias and wrapping
    "affine": (affine, None),
    "linear": (linear, None),
    "conv1": (conv(1), (1, 0, True, False)),
    "conv1-no-bias": (conv(1, bias=False), (1, 0, False, False)),
    "conv2-left": (conv(2, "left"), (2, 1, True, False)),
    "conv2-right": (conv(2, "right"), (2, 0, True, False)),
    "conv3": (conv(3), (3, 1, True, False)),
    "conv2-circular": (conv(2, "circular"), (2, 0, True, True)),
}
HEADS = (">", ">=", "<", "first", "last", "table")


@dataclass
class Instance:
    inputs: list  # for each point: positions of channels
    bottoms: list
    labels: list
    masses: list
    loss: list
    rule: str
    rows: list  # the scores, bias last; or the table's keys
    maps: str

    def variable(self, values):
        return points(*values, weights=self.masses)

    def network(self):
        weights, biases = [row[:-1] for row in self.rows], [row[-1] for row in self.rows]
        if self.rule == "table":
            head = lookup([(tuple(key), i % 2) for i, key in enumerate(self.rows)], otherwise=2)
        elif self.rule in ("first", "last"):
            head = argmax(scores(weights, biases), ties=self.rule)
        else:
            head = _compared(scores(weights[0], biases[0]), self.rule)
        return network(self.variable(self.bottoms), head, self.variable(self.labels), self.loss)

    def cost(self, flat, label):
        """The loss at one point, as a z3 term."""
        losses = [z3.RealVal(entry) for entry in self.loss[label]]
        if self.rule == "table":
            cost = losses[2]
            for i, key in enumerate(self.rows):
                cost = z3.If(z3.And([a == b for a, b in zip(flat, key)]), losses[i % 2], cost)
            return cost
        values = [z3.Sum([w * x for w, x in zip(row, flat)]) + row[-1] for row in self.rows]
        if self.rule not in ("first", "last"):
            return z3.If(_compared(values[0], self.rule), losses[1], losses[0])
        cost, best = losses[0], values[0]
        for loss, value in zip(losses[1:], values[1:]):
            wins = value > best if self.rule == "first" else value >= best
            cost, best = z3.If(wins, loss, cost), z3.If(wins, value, best)
        return cost

    def expected_loss(self, values):
        flats = [[x + z3.RealVal(0) for position in value for x in position] for value in values]
        costs = map(self.cost, flats, self.labels)
        return z3.Sum([z3.RealVal(mass) * cost for mass, cost in zip(self.masses, costs)])

    def stitched(self):
        """Each point's value under a map with unknown real parameters."""
        positions, channels = range(len(self.bottoms[0])), range(len(self.bottoms[0][0]))
        return [[[self._entry(x, p, c) for c in channels] for p in positions] for x in self.inputs]

    def _entry(self, value, position, channel):
        kernel = CLASSES[self.maps][1]
        if kernel is None:
            name, has_bias = f"{position},{channel}", self.maps == "affine"
            read = enumerate(value)
        else:
            (width, left, has_bias, wraps), name = kernel, channel
            places = [position - left + tap for tap in range(width)]
            places = [place % len(value) if wraps else place for place in places]
            read = [(tap, value[p]) for tap, p in enumerate(places) if 0 <= p < len(value)]
        terms = [z3.Real(f"w{name};{i},{j}") * x for i, at in read for j, x in enumerate(at)]
        return z3.Sum([*terms, z3.Real(f"b{name}") * int(has_bias)])


def _compared(value, symbol):
    return value > 0 if symbol == ">" else value >= 0 if symbol == ">=" else value < 0


def possible(*conditions):
    solver = z3.SimpleSolver()
    solver.add(*conditions)
    answer = solver.check()
    assert answer != z3.unknown
    return answer == z3.sat


def instance(seed, most_points=6):
    """Values on a tiny grid, so ties abound. In a third of the heads the weights sum to 0."""
    chance = random.Random(seed)
    maps, rule = chance.choice(list(CLASSES)), chance.choice(HEADS)
    count, positions = chance.randint(2, most_points), chance.randint(1, 3)
    wide, narrow = chance.choice([(1, 1), (1, 1), (2, 1), (1, 2)])
    outputs = positions if CLASSES[maps][1] else chance.randint(1, 2)
    grid = chance.choice([(-1, 0, 1), (-2, -1, 0, 1, 2), (0, Fraction(1, 2), 1, 3)])

    def values(length, channels):
        return tuple(tuple(chance.choices(grid, k=channels)) for _ in range(length))

    size, actions = outputs * narrow, 2 if rule in HEADS[:3] else 3
    rows = [chance.choices((-2, -1, 0, 1, 2), k=size + 1) for _ in range(actions)]
    if rule == "table":
        rows = [list(key) for key in {tuple(row[:-1]): None for row in rows}]
    elif chance.random() < 1 / 3:
        for row in rows:
            row[0] -= sum(row[:-1])
    weights = [chance.choice((1, 1, 2, 3)) for _ in range(count)]
    loss = [[int(a != y) for a in range(actions)] for y in range(actions)]
    if chance.random() < 0.4:
        loss = [chance.choices((0, 1, 2, Fraction(1, 2), -1), k=actions) for _ in range(actions)]
    return Instance(
        [values(positions, wide) for _ in range(count)],
        [values(outputs, narrow) for _ in range(count)],
        chance.choices(range(actions), k=count),
        [Fraction(weight, sum(weights)) for weight in weights],
        loss,
        rule,
        rows,
        maps,
    )
