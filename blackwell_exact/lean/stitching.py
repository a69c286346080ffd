"""Witnesses about stitching, in the form that text/stitching.lean checks.

A lower bound over all real weights is always a tree of conflicts here, never the kernel's sweep.
"""

from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from operator import mul
from typing import Any

from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import as_text
from blackwell_exact.kernel.rules.networks import Condition, Head, Maps, StitchingProblem
from blackwell_exact.kernel.rules.stitching import LowerBound, branches, linear_system
from blackwell_exact.lean.data import Row, Stitchers, at_most, listed, rows_text
from blackwell_exact.lean.logic import CHECK
from blackwell_exact.stitching.branching import Branching, independent_columns, solve_or_refute
from blackwell_exact.stitching.linear_search import best_linear_map
from blackwell_exact.stitching.penalties import BUDGET, best_function

MEMBERS = 120  # of a finite class
TREE_SIZE = 20_000  # nodes x outcomes

Task = tuple[Row, tuple[int, ...], Matrix, Head]  # masses, labels, loss and head


def indices(values: Sequence[Hashable]) -> list[int]:
    """Each value's number, in the order in which they first appear."""
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(value, len(numbers)) for value in values]


def _test_text(condition: Condition) -> str:
    (*weights, constant), strict = condition
    return f"⟨{listed(weights)}, {as_text(constant)}, {str(strict).lower()}⟩"


def cases_text(head: Head) -> str:
    cases = [f"⟨{action}, [{', '.join(map(_test_text, each))}]⟩" for action, each in head.cases]
    return f"[{', '.join(cases)}]"


def by_cases(network: str) -> str:
    """A proof that the head, as the statement writes it, acts as its cases say."""
    return (
        f"by intro z; simp [{network}, Test.Met, Test.margin, sum] <;> grind (splits := 200) only"
    )


def own_loss(task: Task, bottom: Sequence[Row]) -> Fraction:
    values = Matrix(bottom)
    return StitchingProblem(*task, Maps(values, values, "identity")).loss_of(values)


class Stitch:
    """A class of maps from some inputs to a bottom. `evidence` shows Lean what the class is."""

    def __init__(
        self, inputs: Sequence[Row], bottom: Sequence[Row], within: Stitchers, proof: str
    ) -> None:
        family, values = within.family, Matrix(inputs)
        members = [[[sum(map(mul, w, (*x, 1))) for w in W] for x in inputs] for W in within.members]
        self.maps = Maps(
            values,
            Matrix(bottom),
            family,
            within.channels,
            within.bias,
            within.kernel,
            tuple(map(Matrix, members)),
        )
        self.is_any_function = family == "functions"
        if self.is_any_function:  # its weights are its values, and its features say which input
            places = indices(inputs)
            which = Matrix([[int(x == each) for each in range(max(places) + 1)] for x in places])
            self.maps = Maps(which, self.maps.bottom, "affine", bias=False)
        name = {"convolution": "conv", "list": "among"}.get(family, family)
        name = "linear" if family == "affine" and not within.bias else name
        self.evidence = f"({'weighted' if self.maps.is_linear else 'listed'}_{name} {proof})"
        if not self.maps.is_linear:
            at_most(MEMBERS, self.maps.size(), "maps in a finite class")

    def _each(self) -> Iterator[Matrix]:
        return map(self.maps.values, self.maps.each())

    def least_loss(self, task: Task, network: str) -> tuple[Fraction, str]:
        problem = StitchingProblem(*task, self.maps)
        if not self.maps.is_linear:
            best = min(map(problem.loss_of, self._each()))
            return best, f"(by_listing {network} {self.evidence} ({as_text(best)}) {CHECK})"
        if self.is_any_function:
            weights = Matrix(zip(*dict(zip(self.maps.inputs, best_function(problem)[0])).values()))
        else:
            weights = best_linear_map(problem, BUDGET)[0]
        best = problem.loss_of(self.maps.values(weights))
        bound = _Bound(problem, best)
        parts = rows_text(weights), listed(bound.pools()), bound.conflicts(), f"({bound.dear})"
        witness = "\n  ".join([" ".join(parts), f"{bound.steps()} ({as_text(best)})"])
        return best, f"(by_bounding {network} {self.evidence} {witness} {CHECK})"

    def reproduces(self, bottom: str) -> tuple[bool, str]:
        maps = self.maps
        if not maps.is_linear:
            iff = f"(listed_reproduces {bottom} {self.evidence})"
            found = maps.bottom in self._each()
            return found, f"{iff}.2 {CHECK}" if found else f"mt {iff}.1 {CHECK}"
        channels, rows = maps.weights_shape[0], []
        for channel in range(channels):
            system: list[Any] = [(*row, -value) for row, value in linear_system(maps, channel)]
            sides = [(x, sign) for x in range(len(system)) for sign in (1, -1)]
            forms = [Matrix([[sign * a for a in system[x]]]) for x, sign in sides]
            conditions = [(form.numerators[0], False) for form in forms]
            solution, weights = solve_or_refute(conditions, [1] * len(conditions))
            if solution is None:
                cited = [
                    self._equation(*sides[at], channel, weight * forms[at].denominators[0])
                    for at, weight in weights.items()
                ]
                return False, f"by_equations {bottom} {self.evidence} [{', '.join(cited)}] {CHECK}"
            rows.append([Fraction(weight, solution[-1]) for weight in solution[:-1]])
        return True, f"by_weights {bottom} {self.evidence} {rows_text(rows)} {CHECK}"

    def _equation(self, number: int, sign: int, channel: int, weight: Fraction) -> str:
        """One side of: an output equals the bottom's, at some outcome."""
        channels, size = self.maps.weights_shape[0], self.maps.bottom.shape[1]
        outcome, position = divmod(number, size // channels)
        target = self.maps.bottom[outcome, place := position * channels + channel]
        form = [sign * target.denominator * (j == place) for j in range(size)]
        test = _test_text(((*form, -sign * target.numerator), False))
        return f"⟨{outcome}, {test}, {as_text(weight / target.denominator)}⟩"


class _Bound:
    """Why no weights have a loss below `best`."""

    def __init__(self, problem: StitchingProblem, best: Fraction) -> None:
        self.problem, (self.terms, worst), self.unit = problem, problem.terms, problem.costs[1]
        # A case that a branch rules out is charged more than all the losses can differ by.
        spread = sum([max(row) - min(row) for row in problem.costs[0]])
        self.dear = spread // self.unit + 1
        self.proof = LowerBound("tree", tree=((),))
        if self.terms:
            gain = int(worst - best * self.unit)
            columns = independent_columns(self.terms, len(self.terms[0].conditions[0][0]))
            most, self.proof = Branching(self.terms, columns or [], gain).run(BUDGET)
            if most != gain:
                raise Undecided("no short proof of the least stitched loss was found")
        at_most(
            TREE_SIZE, len(self.proof.tree) * len(problem.masses), "steps in a bound on a penalty"
        )
        numbers = {(term.point, term.case): index for index, term in enumerate(self.terms)}
        self.members = [sorted({numbers[x[:2]] for x in each}) for each in self.proof.conflicts]

    def pools(self) -> list[int]:
        """For each outcome, the first whose features agree wherever the head reads."""
        maps, firsts = self.problem.maps, dict[Any, int]()
        forms = [form[:-1] for _, each in self.problem.head.cases for form, _ in each]
        read = {j // maps.weights_shape[0] for form in forms for j, w in enumerate(form) if w}
        seen = [tuple([point[x] for x in read]) for point in maps.features[0]]
        return [firsts.setdefault(each, outcome) for outcome, each in enumerate(seen)]

    def conflicts(self) -> str:
        cases, found = self.problem.head.cases, []
        for members, conflict in zip(self.members, self.proof.conflicts):
            pairs = [f"({self.terms[x].point}, {self.terms[x].case})" for x in members]
            rows = [
                f"⟨{outcome}, {_test_text(cases[case][1][place])}, {as_text(weight)}⟩"
                for outcome, case, place, weight in conflict
            ]
            found.append(f"\n  ⟨[{', '.join(pairs)}], [{', '.join(rows)}]⟩")
        return f"[{','.join(found)}]"

    def steps(self) -> str:
        return self._node(iter(self.proof.tree), 0, 0)

    def _node(self, nodes: Iterator[Any], lost: int, kept: int) -> str:
        """The tree lists each node's branches from last to first."""
        node = next(nodes)
        if not isinstance(node, int):
            return self._leaf(node, lost, kept)
        steps = f"(.use {node} {self.dear} .done)"
        for fails, holds in reversed(list(branches(self.members[node], lost, kept))):
            term = self.terms[(fails ^ lost).bit_length() - 1]
            steps = f"(.split {term.point} {term.case} {self._node(nodes, fails, holds)} {steps})"
        return steps

    def _leaf(self, conflicts: Sequence[int], lost: int, kept: int) -> str:
        """Each conflict costs the least by which one of its doubtful terms leads the next."""
        left = [(index, term) for index, term in enumerate(self.terms) if not lost >> index & 1]

        def lead(index: int) -> int:
            own = self.terms[index]
            rivals = [term.gain for at, term in left if term.point == own.point and at != index]
            return max(0, own.gain - max(rivals, default=0))

        steps = ".done"
        for conflict in conflicts:
            least = min(lead(x) for x in self.members[conflict] if not kept >> x & 1)
            steps = f"(.use {conflict} ({as_text(Fraction(least, self.unit))}) {steps})"
        return steps
