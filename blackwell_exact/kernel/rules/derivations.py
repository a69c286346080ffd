"""Proofs from laws: some instances of them, and a tree of cases that each end in a contradiction.

Each word applied to its terms is an unknown number, and so is a truth, which is positive if it
holds. Amounts of information are sums of joint entropies. What is left is linear arithmetic.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from blackwell_exact.kernel.facts import require
from blackwell_exact.kernel.meter import spend
from blackwell_exact.kernel.rules.laws import LAWS, parsed
from blackwell_exact.kernel.rules.search import walk_tree
from blackwell_exact.kernel.rules.terms import (
    COMPARISONS,
    Make,
    Term,
    Values,
    bind,
    substituted,
    subterms,
)

# A product of unknowns, each a term or the set of variables of a joint entropy. () is 1.
Monomial = tuple[Any, ...]
Sum = dict[Monomial, Any]
Weights = tuple[tuple[int, Fraction], ...]
Step = int | Weights  # the place in its branch of the cases to split, or of each bound to add

OPPOSITE = dict(zip(COMPARISONS, (">=", ">", "!=", "==", "<", "<=")))


class Bound(NamedTuple):
    """The sum is at least 0, or above it if `strict`. It stems from `term` having this `truth`."""

    sum: Sum
    strict: bool
    term: Term
    truth: bool


class Cases(NamedTuple):
    """Everything in one of the alternatives holds."""

    alternatives: Sequence[Sequence[Any]]


Condition = Bound | Cases


@dataclass(frozen=True)
class Use:
    """A law, with the text of a term for each of its variables."""

    law: str
    terms: tuple[str, ...]


@dataclass(frozen=True)
class Derivation:
    uses: tuple[Use, ...]
    tree: tuple[Step, ...]


def instance(name: str, given: Sequence[Term], make: Make) -> Term:
    """The statement of the law, at these values of its variables."""
    require(name in LAWS, "there is no law {}", repr(name[:40]))
    variables, statement = parsed(name)
    values: Values = {}
    suit = len(given) == len(variables) and all(map(bind, variables, given, [values] * len(given)))
    require(suit, "the terms do not suit the variables of the law {}", name)
    return substituted(statement, values, make)


def combination(parts: Iterable[tuple[Any, Sum]]) -> Sum:
    total: Sum = {}
    for weight, each in parts:
        spend(len(each))
        for monomial, coefficient in each.items():
            total[monomial] = total.get(monomial, 0) + weight * coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def joined(*variables: Term) -> frozenset[Term]:
    return frozenset().union(*[joined(*x.parts) if x.word == "tuple" else [x] for x in variables])


def _information(X: frozenset[Term], Y: frozenset[Term], given: frozenset[Term]) -> Sum:
    """I(X; Y | Z) = H(X, Z) + H(Y, Z) - H(X, Y, Z) - H(Z)."""
    signed = (1, X | given), (1, Y | given), (-1, X | Y | given), (-1, given)
    return combination((sign, {(each,): 1}) for sign, each in signed if each)


def as_sum(term: Term) -> Sum:
    word, parts = term.word, term.parts
    if word == "number":
        return {(): term.label} if term.label else {}
    if word in ("+", "-"):
        return combination(zip([1, -1] if word == "-" else [1] * len(parts), map(as_sum, parts)))
    if word == "*":
        left, right = map(as_sum, parts)
        products = ((a + b, x * y) for a, x in left.items() for b, y in right.items())
        return combination(
            (x, {tuple(sorted(m, key=_name)) if m[1:] else m: 1}) for m, x in products
        )
    if word in ("entropy", "mutual_information"):
        return _information(joined(parts[0]), joined(parts[-2]), joined(parts[-1]))
    return {(term,): 1}


def _name(unknown: Any) -> list[str]:
    return sorted(map(repr, unknown)) if type(unknown) is frozenset else [repr(unknown)]


def _dependence(term: Term) -> Sum:
    """Information that is 0 where the term holds, and positive elsewhere."""
    each = list(map(joined, term.parts))
    if term.word == "function_of":
        return _information(each[0], each[0], each[1])
    if term.word == "independent":
        return _information(*each)
    links = range(1, len(each) - 1)  # the past and the next, given the present
    return combination(
        (1, _information(joined(*term.parts[:k]), each[k + 1], each[k])) for k in links
    )


def conditions(term: Term, truth: bool = True) -> list[Condition]:
    """What holds exactly where the term has this truth value."""
    word, parts = term.word, term.parts
    spend(len(parts) + 1)
    if word == "not":
        return conditions(parts[0], not truth)
    if word in ("and", "or", "implies"):
        truths = [not truth, truth] if word == "implies" else [truth] * len(parts)
        each = list(map(conditions, parts, truths))
        return [x for own in each for x in own] if (word == "and") == truth else _either(each)
    if word == "iff":
        return [
            condition
            for first in (False, True)
            for condition in _either(list(map(conditions, parts, (first, first != truth))))
        ]

    def bound(sign: int, total: Sum, strict: bool) -> list[Condition]:
        if total.keys() <= {()}:
            value = sign * total.get((), 0)
            return [] if value > 0 or (value == 0 and not strict) else [Cases([])]
        return [Bound({key: sign * x for key, x in total.items()}, strict, term, truth)]

    if word in ("markov", "independent", "function_of"):
        return bound(-1 if truth else 1, _dependence(term), not truth)
    if word not in COMPARISONS:
        return bound(1 if truth else -1, {(term,): 1}, truth)
    word = word if truth else OPPOSITE[word]
    excess = combination(zip((1, -1), map(as_sum, parts)))
    if word == "==":
        return bound(1, excess, False) + bound(-1, excess, False)
    if word == "!=":
        return _either([conditions(Term(sign, "truth", parts)) for sign in "<>"])
    return bound(1 if ">" in word else -1, excess, "=" not in word)


def _either(alternatives: list[list[Condition]]) -> list[Condition]:
    flat: list[Sequence[Condition]] = []
    for each in alternatives:
        if Cases([]) not in each:
            flat += each[0].alternatives if len(each) == 1 and type(each[0]) is Cases else [each]
    return [] if not all(flat) else list(flat[0]) if len(flat) == 1 else [Cases(flat)]


def extremes(statements: Iterable[Term]) -> list[Term]:
    """What each min and max in them means."""
    meanings = []
    for term in subterms(statements):
        if term.word in ("min", "max"):
            beyond, within = ("<=", ">=") if term.word == "min" else (">=", "<=")
            for joint, sign in (("and", beyond), ("or", within)):
                parts = [Term(sign, "truth", [term, part]) for part in term.parts]
                meanings.append(Term(joint, "truth", parts))
    return meanings


def first_branch(statements: Sequence[Term]) -> list[Condition]:
    return [x for each in (*statements, *extremes(statements)) for x in conditions(each)]


def require_impossible(statements: Sequence[Term], tree: Sequence[Step]) -> None:
    """The tree lists its steps depth first, and the alternatives of each from last to first."""

    def take(branch: list[Any], step: Step) -> list[list[Any]]:
        places = [step] if isinstance(step, int) else [place for place, _ in step]
        sort = Cases if isinstance(step, int) else Bound
        known = all(0 <= place < len(branch) and type(branch[place]) is sort for place in places)
        require(known, "a step cites something that its branch does not hold")
        if isinstance(step, int):
            spend(len(branch) * len(branch[step].alternatives) // 50)
            return [[*branch, *each] for each in branch[step].alternatives]
        require(all(weight > 0 for _, weight in step), "a weight is not positive")
        total = combination((weight, branch[place].sum) for place, weight in step)
        constant = total.pop((), 0)
        false = constant < 0 or (constant == 0 and any(branch[place].strict for place in places))
        require(false and not total, "the weighted bounds do not contradict each other")
        return []

    walk_tree(first_branch(statements), tree, take)
