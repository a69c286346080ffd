"""Garblings within a class: is there one that turns P into Q, and how near can one come?"""

from __future__ import annotations

import ast
import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import pairwise
from typing import Any

from blackwell_exact.budget import SECONDS, Budget
from blackwell_exact.errors import InputError, Undecided, require_known
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.arithmetic import Interval
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import decimal
from blackwell_exact.kernel.replay.functions import SubsetSums
from blackwell_exact.kernel.rules.garbling_classes import (
    GARBLING_ENTRIES,
    Constraint,
    GarblingClass,
)
from blackwell_exact.kernel.rules.restricted import (
    ClassDeficiency,
    ClassGarbling,
    ClassOrder,
    ClassSeparation,
    NoSubsetSums,
    Prices,
)
from blackwell_exact.model.display import show_with_decimal
from blackwell_exact.model.experiment import Experiment, NamedMatrix, aligned, positions
from blackwell_exact.model.matrix import Rows, cells
from blackwell_exact.model.names import matched
from blackwell_exact.model.numbers import Number, exact
from blackwell_exact.model.problem import DecisionProblem, Weights, read_prior
from blackwell_exact.order.dominance import dominates, named_garbling
from blackwell_exact.order.witnesses import best_actions, unit_problem
from blackwell_exact.restricted.class_search import EMPTY, ClassSearch
from blackwell_exact.results import Quantity, Tabular, Truth, ask

CONSTRAINT_CHARACTERS = 10_000
CONSTRAINT_TERMS = 2_000_000
KINDS = {
    "any": (False, False),
    "deterministic": (True, False),
    "doubly_stochastic": (False, True),
    "permutation": (True, True),
}
_SIGNS = {ast.LtE: "<=", ast.Eq: "==", ast.GtE: ">="}
_GRAMMAR = "use numbers, K[x, y], sum(K[x, :]), sum(K[:, y]), + - * / and one of <= == >="

Constraints = str | Iterable[str | tuple[Rows, str, Number]]
Form = dict[tuple[int, int] | None, Fraction]  # a coefficient for each entry; None is the constant


class RestrictedDominance(Truth):
    """True with a `.garbling` in the class, or false of that class only."""

    fact: ClassOrder

    def __init__(
        self, fact: ClassOrder, P: Experiment, Q: Experiment, names: tuple[str, str]
    ) -> None:
        super().__init__(fact)
        self.P, self.Q, self.names = P, Q, names

    @cached_property
    def garbling(self) -> Experiment | None:
        if not isinstance(self.fact, ClassGarbling):
            return None
        return named_garbling(self.fact.garbling, self.P, self.Q)

    def summary(self) -> str:
        first, second = self.names
        task = f"of the {self.fact.within} turns {first} into {second}"
        if self.value:
            return f"One {task}."
        if not isinstance(self.fact, ClassSeparation):
            reason = f"the columns of {first} cannot be summed into those of {second} that way"
        elif self.fact.gap > 1:
            reason = "there are none of this shape"
        else:
            reason = f"each misses by at least {show_with_decimal(self.fact.gap)}"
        return (
            f"None {task}: {reason}.\nThis concerns that class only, and does not say whether "
            f"{first} dominates {second}."
        )

    def witnesses(self) -> dict[str, Tabular]:
        caption = "The garbling of {} into {}".format(*self.names)
        return {} if self.garbling is None else {caption: self.garbling}


class RestrictedDeficiency(Quantity[Fraction | Interval]):
    """`.value` is exact if the search finished, else an Interval from `.lower` to `.upper`.

    `.garbling` is in the class, and its error is `.upper`.
    """

    fact: ClassDeficiency

    def __init__(
        self, fact: ClassDeficiency, P: Experiment, Q: Experiment, names: tuple[str, str]
    ) -> None:
        super().__init__(fact)
        self.names = names
        self.garbling = named_garbling(fact.garbling, P, Q)

    def summary(self) -> str:
        subject = f"{'weighted ' * bool(self.fact.prior)}deficiency d({', '.join(self.names)})"
        amount = show_with_decimal(self.value)
        if isinstance(self.value, Interval):
            amount = (
                f"in proved bounds from about {decimal(self.lower)} to {decimal(self.upper)}; "
                "the search did not finish"
            )
        return f"Within the {self.fact.within}, the least {subject} is {amount}."

    def witnesses(self) -> dict[str, Tabular]:
        return {"The best garbling found in the class": self.garbling}


def dominates_within(
    P: Rows,
    Q: Rows,
    kind: str = "any",
    *,
    support: Rows = None,
    constraints: Constraints = (),
    solver: str | None = None,
    seconds: Number = SECONDS,
    names: tuple[str, str] = ("P", "Q"),
) -> RestrictedDominance:
    """Is there a stochastic K with P K = Q in a given class of garblings?

    A "no" concerns that class only, and does not say whether P dominates Q.

    Parameters
    ----------
    kind
        `"any"`, `"deterministic"`, `"permutation"` or `"doubly_stochastic"`.
    support
        A matrix of K's shape, with 1 where K may be positive and 0 elsewhere.
    constraints
        Linear conditions on K. Each is text such as `"K[0, 1] <= K[1, 0] / 2"` or
        `"sum(K[:, 0]) == 1"`, or a triple `(matrix, "<=", bound)`.
    solver
        The name of a cvxpy solver to make the proposals. The verdict is exact with any.
    seconds
        The time allowed, after which the question stays undecided.

    Returns
    -------
    RestrictedDominance
        A "yes" has the `.garbling` K.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> P, Q = bx.bec("1/5"), bx.bsc("1/10")
    >>> bool(bx.dominates(P, Q)), bool(bx.dominates_within(P, Q, "deterministic"))
    (True, False)
    """
    P, Q = aligned(P, Q)
    within = read_class(P, Q, kind, support, constraints)
    uniform, budget = read_prior(None, len(P)), Budget(seconds)
    fact = ask(
        ("dominates_within", P, Q, within),
        lambda: _settle(ClassSearch((P, Q), within, uniform, True, _checked(solver), budget)),
        solver or "",
    )
    return RestrictedDominance(fact, P, Q, names)


def deficiency_within(
    P: Rows,
    Q: Rows,
    kind: str = "any",
    *,
    support: Rows = None,
    constraints: Constraints = (),
    prior: Weights = None,
    solver: str | None = None,
    seconds: Number = SECONDS,
    names: tuple[str, str] = ("P", "Q"),
) -> RestrictedDeficiency:
    """The least, over K in a class, of the greatest total variation between rows of P K and Q.

    The class is given as for `dominates_within`.

    Parameters
    ----------
    prior
        With a prior, its mean over the states replaces the greatest.
    seconds
        The time allowed. After it the result holds proved bounds, or the question stays undecided
        if no member of the class has been found.

    Returns
    -------
    RestrictedDeficiency
        The value lies from `.lower` to `.upper`, and `.garbling` attains the upper end.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> print(bx.deficiency_within(bx.bec("1/5"), bx.bsc("1/10"), "deterministic").value)
    1/10
    """
    P, Q = aligned(P, Q)
    within = read_class(P, Q, kind, support, constraints)
    weights = None if prior is None else read_prior(prior, len(P), P.states or Q.states)
    budget = Budget(seconds)
    fact = ask(
        ("deficiency_within", P, Q, within, weights),
        lambda: _least(ClassSearch((P, Q), within, weights, False, _checked(solver), budget)),
        f"{solver or ''} {seconds} s",
    )
    return RestrictedDeficiency(fact, P, Q, names)


def _least(search: ClassSearch) -> ClassDeficiency:
    P, Q, within = search.P, search.Q, search.within
    if isinstance(exact_match := _by_subset_sums(search), ClassGarbling):
        search.offer(exact_match.garbling)
    search.run()
    if search.garbling is None:
        if search.lower == EMPTY:
            raise InputError(f"there are no {P.shape[1]} x {Q.shape[1]} {within}")
        raise Undecided(f"none of the {within} was found {search.budget.advice()}")
    bounds = search.upper, min(search.lower, search.upper)
    return ClassDeficiency(P, Q, within, search.prior, search.garbling, *bounds, search.proof)


def _checked(solver: str | None) -> str | None:
    if solver is None:
        return None
    from blackwell_exact.lp.solvers import installed_solver

    return installed_solver(solver)


def _settle(search: ClassSearch) -> ClassOrder:
    P, Q, within = search.P, search.Q, search.within
    if not (within.permutation or search.solver):
        overall = dominates(P, Q)
        if overall.problem is not None:
            search.offer_prices(_prices_of(overall.problem, P, Q, within))
        elif overall.garbling is not None:
            search.offer(overall.garbling)
    if not search.finished() and (fact := _by_subset_sums(search)):
        return fact
    search.run()
    if search.garbling is not None and search.upper == 0:
        return ClassGarbling(P, Q, within, search.garbling)
    if search.lower > 0:
        return ClassSeparation(P, Q, within, search.lower, search.proof)
    raise Undecided(f"the question about the {within} was not settled {search.budget.advice()}")


def _by_subset_sums(search: ClassSearch) -> ClassOrder | None:
    P, Q, within = search.P, search.Q, search.within
    suits = within.deterministic and not within.permutation and not search.solver
    if suits and P.is_rational() and Q.is_rational():
        with suppress(InputError):  # past its limit of sums
            found = SubsetSums(P, Q, within).exact_garbling()
            return (
                NoSubsetSums(P, Q, within) if found is None else ClassGarbling(P, Q, within, found)
            )
    return None


def _prices_of(problem: DecisionProblem, P: Matrix, Q: Matrix, within: GarblingClass) -> Prices:
    """A problem that Q wins rules out every class. Each signal of Q stands for its best action."""
    rule = best_actions(Q, problem.loss, problem.prior)
    weighted = [[weight * row[a] for a in rule] for weight, row in zip(problem.prior, problem.loss)]
    loss, prior = unit_problem(Matrix(weighted), None)
    return Prices(prior, loss, (Fraction(0),) * len(within.inequalities(P.shape[1], Q.shape[1])))


def read_class(
    P: Experiment, Q: Experiment, kind: Any, support: Rows, constraints: Any
) -> GarblingClass:
    if not isinstance(kind, str):
        raise InputError('the kind of garbling is named in quotes, such as "deterministic"')
    name = kind.replace(" ", "_").replace("-", "_")
    require_known(name, KINDS, "kind of garbling")
    limits.at_most(GARBLING_ENTRIES, P.shape[1] * Q.shape[1], "entries in the garbling")
    read, terms = [], 0
    for number, each in enumerate(
        [constraints] if isinstance(constraints, str) else cells(constraints), 1
    ):
        try:
            found = list(_read_constraint(each, P, Q))
        except InputError as error:
            raise InputError(f"constraint {number}: {error}") from None
        read += found
        terms += sum(len(constraint.terms) + 1 for constraint in found)
        limits.at_most(CONSTRAINT_TERMS, terms, "terms in the constraints")
    mask = None if support is None else _read_support(support, P, Q)
    return GarblingClass(*KINDS[name], mask, tuple(read))


def _shaped_like_garbling(rows: Rows, P: Experiment, Q: Experiment, what: str) -> Matrix:
    matrix, shape = NamedMatrix(rows), (P.shape[1], Q.shape[1])
    if matrix.shape != shape:
        raise InputError(
            f"{what} has the shape {matrix.shape}, not {shape}; it needs a row for each signal of "
            "the first experiment and a column for each signal of the second"
        )
    return matrix.with_rows(P.signals, "signal").with_columns(Q.signals)


def _read_support(rows: Rows, P: Experiment, Q: Experiment) -> tuple[tuple[int, ...], ...]:
    mask = _shaped_like_garbling(rows, P, Q, "the support")
    for number, (row, one) in enumerate(zip(mask.numerators, mask.denominators), 1):
        if not all(entry in (0, one) for entry in row) or not any(row):
            raise InputError(
                f"row {number} of the support must hold 0s and 1s, with at least one 1"
            )
    return tuple(tuple([y for y, entry in enumerate(row) if entry]) for row in mask.numerators)


def _read_constraint(given: Any, P: Experiment, Q: Experiment) -> Iterator[Constraint]:
    if isinstance(given, str):
        yield from _Parser(given, P, Q).constraints()
    elif isinstance(given, list | tuple) and len(given) == 3 and str(given[1]) in _SIGNS.values():
        weights = _shaped_like_garbling(given[0], P, Q, "its matrix")
        form: Form = {(x, y): c for x, row in enumerate(weights) for y, c in enumerate(row) if c}
        yield _constraint(form | {None: -exact(given[2])}, given[1])
    else:
        raise InputError("write text such as 'K[0, 1] <= 1/2', or (matrix, '<=', bound)")


def _constraint(form: Form, sign: str) -> Constraint:
    """form <= 0, form == 0 or form >= 0."""
    flip = -1 if sign == ">=" else 1
    terms = [(*cell, flip * c) for cell, c in form.items() if cell is not None and c]
    return Constraint(tuple(terms), sign == "==", -flip * form.get(None, Fraction(0)))


def _combined(parts: Iterable[tuple[Fraction | int, Form]]) -> Form:
    total: Form = defaultdict(Fraction)
    for factor, form in parts:
        for cell, c in form.items():
            total[cell] += factor * c
    return total


class _Parser:
    """Interprets the syntax tree of a constraint. Nothing in it is run."""

    def __init__(self, text: str, P: Experiment, Q: Experiment) -> None:
        limits.at_most(CONSTRAINT_CHARACTERS, len(text), "characters in a constraint")
        self.text, self.experiments = " ".join(text.strip().splitlines()), (P, Q)
        self.encoded = self.text.encode(errors="replace")

    def constraints(self) -> Iterator[Constraint]:
        try:
            tree = ast.parse(self.text, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise InputError(f"cannot read {self.text[:60]!r}; {_GRAMMAR}") from None
        if not isinstance(tree, ast.Compare) or not {*map(type, tree.ops)} <= _SIGNS.keys():
            raise self._refusal(tree)
        sides = [self._form(side, 0) for side in (tree.left, *tree.comparators)]
        for (left, right), sign in zip(pairwise(sides), tree.ops):
            yield _constraint(_combined([(1, left), (-1, right)]), _SIGNS[type(sign)])

    def _form(self, node: ast.expr, depth: int) -> Form:
        limits.at_most(limits.NESTING, depth, "levels of nesting")
        addends = []  # a long sum nests to the left, and needs no recursion
        while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Sub):
            addends.append((1 if isinstance(node.op, ast.Add) else -1, node.right))
            node = node.left
        addends.append((1, node))
        read = self._form if len(addends) > 1 else self._term
        return _combined((sign, read(each, depth + 1)) for sign, each in reversed(addends))

    def _term(self, node: ast.expr, depth: int) -> Form:
        match node:
            case ast.Constant(value=int() | float()):
                return {None: exact(self._source(node))}
            case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
                sign = -1 if isinstance(node.op, ast.USub) else 1
                return _combined([(sign, self._form(node.operand, depth))])
            case ast.BinOp(op=ast.Mult() | ast.Div()):
                return self._product(node, depth)
            case ast.Subscript() if len(entries := self._entries(node)) == 1:
                return entries
            case ast.Call(ast.Name("sum"), [ast.Subscript() as inner], []):
                return self._entries(inner)
        raise self._refusal(node)

    def _product(self, node: ast.BinOp, depth: int) -> Form:
        form, factor = self._form(node.left, depth), self._form(node.right, depth)
        dividing = isinstance(node.op, ast.Div)
        if form.keys() == {None} and not dividing:
            form, factor = factor, form
        if factor.keys() != {None} or (dividing and not factor[None]):
            raise InputError(f"{self._source(node)!r} is not linear in K, or divides by zero")
        operation = operator.truediv if dividing else operator.mul
        return {cell: operation(c, factor[None]) for cell, c in form.items()}

    def _entries(self, node: ast.Subscript) -> Form:
        match node:
            case ast.Subscript(ast.Name("K"), ast.Tuple([row, column])):
                xs, ys = map(self._signals, (row, column), self.experiments)
                return {(x, y): Fraction(1) for x in xs for y in ys}
        raise self._refusal(node)

    def _signals(self, node: ast.expr, experiment: Experiment) -> Iterable[int]:
        count = experiment.shape[1]
        match node:
            case ast.Slice(None, None, None):
                return range(count)
            case ast.Constant(str() as name) if experiment.signals:
                return positions([name], experiment.signals, "signal")
            case ast.Constant(int() as index) if index < count:
                matched(experiment.signals, None, "signal")
                return [int(index)]
        raise InputError(
            f"there is no signal {self._source(node)}; give a position from 0 to {count - 1}"
            + ", or a quoted name" * bool(experiment.signals)
        )

    def _source(self, node: ast.expr) -> str:
        return self.encoded[node.col_offset : node.end_col_offset].decode()

    def _refusal(self, node: ast.expr) -> InputError:
        return InputError(f"cannot use {self._source(node)[:60]!r}; {_GRAMMAR}")
