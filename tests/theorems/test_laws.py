"""Each law's own text goes to the ordinary evaluator, at values that are rich in zeros and ties."""

import ast
from fractions import Fraction
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import blackwell_exact as bx
from blackwell_exact.kernel.rules.laws import LAWS, parsed
from blackwell_exact.kernel.rules.statements import Reader
from blackwell_exact.language.expressions import evaluate
from blackwell_exact.language.operators import truth_of
from blackwell_exact.language.run import judging
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.syntax import Written
from blackwell_exact.stitching import argmax, functions, identity, linear, permutations

CLASSES = [identity, permutations, linear, bx.affine, bx.conv(1), functions, [-bx.z]]


class Values:
    """Later values are often made from earlier ones, so that premises hold."""

    def __init__(self, random):
        self.random, self.made = random, {}
        self.states = random.choice([1, 2, 2, 2, 3, 3])
        self.weights = self.law(random.choice([2, 3, 4, 4, 5, 6]))

    def law(self, length):
        counts = [self.random.choice([0, 0, 1, 1, 2, 3]) for _ in range(length)]
        counts[self.random.randrange(length)] += not any(counts)
        return [Fraction(count, sum(counts)) for count in counts]

    def matrix(self, rows):
        width = self.random.choice([1, 2, 2, 3])
        return bx.Experiment([self.law(width) for _ in range(rows)])

    def experiment(self, rows):
        earlier = [x for x in self.made.values() if isinstance(x, bx.Experiment) and len(x) == rows]
        if not earlier or self.random.random() < 0.3:
            return self.matrix(rows)
        source = self.random.choice([earlier[-1], *earlier])
        options = [source, bx.garble(source, self.matrix(source.shape[1])), bx.perfect(rows)]
        return self.random.choice([*options, options[1]])

    def channel(self):
        """They share their signals, as the input order asks."""
        rows, earlier = self.random.choice([1, 2, 2, 3]), list(self.made.values())[-1:]
        if earlier and self.random.random() < 0.6:
            return bx.garble([self.law(len(earlier[0])) for _ in range(rows)], earlier[0])
        return bx.Experiment([self.law(self.states) for _ in range(rows)])

    def variable(self):
        earlier = [x.values for x in self.made.values() if hasattr(x, "sources")]
        keys = self.random.choice([range(len(self.weights))] * 2 + earlier + earlier[-1:])
        images = {key: self.random.randint(-1, 2) for key in keys}
        values = [images[key] for key in keys]
        if keys in earlier and self.random.random() < 0.5:
            values = [key * self.random.choice([[1], [-1], [2]][len(keys) % 3]) for key in keys]
        return bx.points(*values, weights=self.weights)

    def problem(self, losses):
        actions = range(self.random.choice([1, 2, 2, 3]))
        loss = [[self.random.choice(losses) for _ in actions] for _ in range(self.states)]
        return bx.DecisionProblem(loss, self.law(self.states))

    def network(self):
        earlier = [x for x in self.made.values() if hasattr(x, "sources")]
        bottom = self.random.choice([self.variable(), *earlier])
        label = bx.points(*[self.random.randrange(3) for _ in self.weights], weights=self.weights)
        loss = [[self.random.randint(-1, 3) for _ in range(3)] for _ in range(3)]
        head = self.random.choice([bx.z > 0, bx.z <= 1, argmax(bx.z, 0, -bx.z - 1)])
        return bx.network(bottom, head, label, loss)

    def of(self, space):
        choose, half = self.random.choice, Fraction(1, 2)
        if space.startswith("all_garblings"):
            return self.experiment(self.made[space[-2]].shape[1])
        return {
            "all_experiments()": lambda: self.experiment(self.states),
            "all_experiments(states=2)": lambda: self.experiment(2),
            "all_problems()": lambda: self.problem([-3, 0, 0, 1, 5]),
            "all_problems(unit_losses=True)": lambda: self.problem([0, 0, half, 1, 1]),
            "all_priors()": lambda: self.law(self.states),
            "all_variables()": self.variable,
            "all_networks()": self.network,
            "channels": self.channel,
            "scores": lambda: choose(["log", "brier", "guesses"]),
            "classes": lambda: choose(CLASSES),
            "reals": lambda: choose([0, 1, half, half, Fraction(1, 4), Fraction(3, 4), 2, -1]),
            "naturals": lambda: choose([0, 1, 1, 2, 2, 3]),
        }[space]()


def holds(statement, variables, random):
    values = Values(random)
    for letter, space in variables.items():
        values.made[letter] = values.of(space)
    with judging(None):
        truth = truth_of(evaluate(Written(statement, 0, 0), Scope(None, values.made)))
    return truth or (truth is None and "capacity" in statement)  # bounds cannot settle a tie


@pytest.mark.parametrize("law", LAWS.values(), ids=lambda law: law.name.replace(" ", "-"))
def test_the_evaluator_agrees(law):
    @settings(max_examples=settings().max_examples // 4)
    @given(st.randoms(use_true_random=True))
    def check(random):
        assert holds(law.statement, law.variables, random)

    check()


def without_a_condition(law):
    """The law with one premise dropped, or with any losses in place of those in [0, 1]."""
    tree = ast.parse(law.statement, mode="eval").body
    if "U" in law.variables:
        yield law.statement, law.variables | {"U": "all_problems()"}
    if isinstance(tree, ast.Call) and tree.func.id == "implies":
        premise, conclusion = tree.args
        is_joint = isinstance(premise, ast.BoolOp) and isinstance(premise.op, ast.And)
        parts = list(map(ast.unparse, premise.values if is_joint else [premise]))
        for part in parts:
            rest = " and ".join(other for other in parts if other != part) or "True"
            yield f"implies({rest}, {ast.unparse(conclusion)})", law.variables


def test_a_dropped_side_condition_is_caught():
    def is_caught(statement, variables):
        try:
            return not all(holds(statement, variables, Random(seed)) for seed in range(1500))
        except bx.InputError:  # such as a mixture with a negative weight
            return True

    weakened = [each for law in LAWS.values() for each in without_a_condition(law)]
    assert len(weakened) > 60
    assert [
        statement for statement, variables in weakened if not is_caught(statement, variables)
    ] == []


def test_a_prior_with_a_zero_is_caught():
    law = LAWS["the uniform prior misses no state"]
    statement, variables = (
        law.statement.replace('"uniform"', "p"),
        law.variables | {"p": "all_priors()"},
    )
    assert not all(holds(statement, variables, Random(seed)) for seed in range(300))


@pytest.mark.parametrize("name", LAWS)
def test_a_law_prints_as_it_is_read(name):
    variables, statement = parsed(name)
    reader = Reader()
    reader.names = {variable.label: variable for variable in variables}
    again = reader.read(ast.parse(repr(statement), mode="eval").body)
    assert repr(again) == repr(statement)
    assert {
        each.id
        for each in ast.walk(ast.parse(LAWS[name].statement))
        if len(getattr(each, "id", "")) == 1
    } == set(reader.names)
