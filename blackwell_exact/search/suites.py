"""Seeded test cases with certified answers.

A builder only proposes a case. Every answer that the case states comes from the checker, and a
proposal that is not of the kind asked for is drawn again.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import partial
from operator import sub
from random import Random
from typing import Any, cast

from blackwell_exact.errors import InputError, Undecided, require_known
from blackwell_exact.information.ladder import Order, order_named
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import as_text, show
from blackwell_exact.kernel.rules.order import RELATIONS
from blackwell_exact.kernel.rules.risk import action_costs
from blackwell_exact.model.display import spell_list
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.numbers import Number, exact, whole
from blackwell_exact.model.operations import perfect
from blackwell_exact.model.variables import about, points, show_value
from blackwell_exact.order.deficiency import deficiency
from blackwell_exact.order.dominance import Comparison, compare, dominates
from blackwell_exact.results import Result
from blackwell_exact.risk.bayes import bayes_risk, optimal_rule
from blackwell_exact.search.rows import Choose, draw_law

Pair = tuple[Experiment, Experiment]
Builder = Callable[["RelatedPairs"], "KnownCase | None"]
Kind = tuple[Builder, tuple[str, ...]]  # with the relations that it allows

MOST_CASES = 100_000
MOST_STATES = 100
MOST_SIGNALS = 512
MOST_ENTRIES = 5_000_000  # in all the experiments of a suite
DENOMINATOR_DIGITS = 1_000  # of the rows' denominator, and of the margin's
_ATTEMPTS = 300
_SECONDS = 3  # for a pair near a boundary, after which another is drawn
_RELATION_CHECKS = {
    "dominates": "strictly_dominates(P, Q)",
    "dominated": "strictly_dominates(Q, P)",
    "equivalent": "equivalent(P, Q)",
    "incomparable": "incomparable(P, Q)",
}


@dataclass(frozen=True)
class RelatedPairs:
    """Each relation is a method. P has `n` signals, and Q has `m`."""

    choose: Choose
    states: int
    denominators: tuple[int, ...]
    n: int
    m: int
    margin: Fraction = Fraction(0)  # how far an inside or an outside case is from the boundary

    def equivalent(self) -> Pair:
        fewer = min(self.n, self.m)
        common = self.stochastic(self.states, fewer - self.choose(2) * (fewer > 2))
        return self._split(common, self.n), self._split(common, self.m)

    def dominates(self) -> Pair:
        P = self.informative(self.n)
        Q = Experiment(P @ self.stochastic(self.n, self.m))
        if dominates(Q, P):  # halving the distance between two rows cannot be undone
            Q = Experiment([_between(row, Q[0]) for row in Q])
        return P, Q

    def dominated(self) -> Pair:
        return replace(self, n=self.m, m=self.n).dominates()[::-1]

    def incomparable(self) -> Pair:
        P, Q = self.informative(self.n), self.informative(self.m)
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
        other = _between(own, other)
    rows[1 - state] = other
    return Experiment(rows)


@dataclass(frozen=True)
class KnownCase:
    """A pair of experiments whose relation is certified, as `generate` makes them.

    Attributes
    ----------
    P, Q : Experiment
        The pair.
    answers : dict
        Every result about the pair, by name, each with its certificate.
    checks : tuple of str
        With the definitions in `let`, the case as a claim.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> (case,) = bx.search.generate("outside", count=1, margin="1/1000")
    >>> print(case.id, case.answers["deficiency"].value)
    outside-1 1/1000
    """

    P: Experiment
    Q: Experiment
    answers: dict[str, Result[Any]] = field(default_factory=dict)
    checks: tuple[str, ...] = ()  # with `let`, the case as a claim
    let: dict[str, str] = field(default_factory=dict)
    given: dict[str, Any] = field(default_factory=dict)
    id: str = ""
    kind: str = ""
    order: str = "dominates"

    @property
    def comparison(self) -> Comparison:
        """In Blackwell's order, whichever the case is about."""
        found = self.answers.get("relation")
        return compare(self.P, self.Q) if found is None else cast(Comparison, found)

    @property
    def verdicts(self) -> tuple[bool, bool]:
        """In the case's own order: is P above Q, and is Q above P?"""
        if "forward" in self.answers:
            return self.answers["forward"].value, self.answers["backward"].value
        return self.comparison.forward.value, self.comparison.backward.value

    @property
    def relation(self) -> str:
        """ "dominates", "dominated", "equivalent" or "incomparable", in the case's own order."""
        return RELATIONS[self.verdicts]


def _bayes_output(pairs: RelatedPairs) -> tuple[Experiment, Experiment, Matrix]:
    """P, the action that it takes in a random problem, and that problem's loss."""
    P = pairs.informative(pairs.n)
    loss = Matrix([[pairs.choose(10 * pairs.m) for _ in range(pairs.m)] for _ in range(len(P))])
    return P, Experiment(P @ _function(optimal_rule(P, loss=loss).actions, pairs.m)), loss


def _boundary(pairs: RelatedPairs) -> KnownCase | None:
    """Q does as well as P in a problem, so any trace of the true state makes it do better."""
    P, Q, loss = _bayes_output(pairs)
    own, rival, ideal = (optimal_rule(each, loss=loss) for each in (P, Q, perfect(len(P))))
    if len(set(Q)) == 1 or not own.value == rival.value > ideal.value:
        return None
    check = (
        f"risk(P, loss=L) == risk(Q, loss=L) == {as_text(own.value)} "
        f"> risk(perfect({len(P)}), loss=L)"
    )
    answers: dict[str, Result[Any]] = {"risk_P": own, "risk_Q": rival, "risk_perfect": ideal}
    return KnownCase(P, Q, answers, (check,), {"L": spell_list(loss)}, {"loss": loss})


def _outside(pairs: RelatedPairs) -> KnownCase | None:
    """Move Q off the boundary, towards the true state, until the deficiency is the margin.

    The deficiency is convex and piecewise linear along the way, so Newton's method ends exactly.
    """
    P, inside, loss = _bayes_output(pairs)
    informed = _function([row.index(min(row)) for row in loss], pairs.m)
    share = Fraction(1)
    while True:
        Q = _mixed(inside, informed, share)
        gap = deficiency(P, Q)
        if gap.value <= pairs.margin:
            break
        problem, rule = gap.problem, optimal_rule(Q, gap.problem).actions
        costs, common = action_costs(inside, problem.loss, problem.prior)
        rule_inside = Fraction(sum(costs[action][x] for x, action in enumerate(rule)), common)
        start = bayes_risk(P, problem) - rule_inside
        share *= (pairs.margin - start) / (gap.value - start)
    if gap.value < pairs.margin:
        return None
    return KnownCase(P, Q, {"deficiency": gap}, (f"deficiency(P, Q) == {as_text(gap.value)}",))


def _equal_risk(pairs: RelatedPairs) -> KnownCase | None:
    """Noise that ignores the state moves the 0-1 risk linearly towards chance."""
    pair = [pairs.informative(pairs.n), pairs.informative(pairs.m)]
    edges = [1 - Fraction(1, pairs.states) - bayes_risk(each) for each in pair]
    better = edges.index(max(edges))
    noise = Experiment([pair[better][0]] * pairs.states)
    pair[better] = _mixed(noise, pair[better], min(edges) / max(edges))
    own, rival = map(optimal_rule, pair)
    if own.value != rival.value:
        return None
    check = f"risk(P) == risk(Q) == {as_text(own.value)}"
    return KnownCase(pair[0], pair[1], {"risk_P": own, "risk_Q": rival}, (check,))


def _stitching(pairs: RelatedPairs) -> KnownCase | None:
    """Swapping two positions loses nothing, but one map shared by both cannot undo it."""
    from blackwell_exact.stitching import conv, network, penalty, z

    choose, count = pairs.choose, min(pairs.n + 2, 12)
    labels = [0, 1, *(choose(2) for _ in range(count - 2))]
    values = [(choose(5) - 2, choose(5) - 2) for _ in labels]
    given: dict[str, Any] = {"label": labels, "r": values, "swapped": [v[::-1] for v in values]}
    Y, r, swapped = (points(*each) for each in given.values())
    A = network(bottom=r, head=z[0] > 0, label=Y)
    plain, crossed = penalty(r, A, conv(1)), penalty(swapped, A, conv(1))
    if not (plain.exact and crossed.exact) or plain.value == crossed.value:
        return None
    let = {name: f"points{show_value(tuple(each))}" for name, each in given.items()}
    let["A"] = "network(bottom=r, head=z[0] > 0, label=label)"
    checks = (
        "equivalent(about(label, r), about(label, swapped))",
        f"penalty(r, A, conv(1)) == {plain.value}",
        f"penalty(swapped, A, conv(1)) == {crossed.value}",
    )
    P, Q = (about(Y, each).named(None, None) for each in (r, swapped))
    return KnownCase(P, Q, {"penalty_r": plain, "penalty_swapped": crossed}, checks, let, given)


def _beside_boundary(pairs: RelatedPairs, order: Order, is_inside: bool) -> KnownCase | None:
    """Halve the way from a Q below P to one that is not, until the ends are within the margin."""
    P, inside = _ordered(pairs, order)
    outside = pairs.informative(inside.shape[1])
    if order.decide(P, outside):
        return None
    while max(sum(map(abs, map(sub, *rows))) for rows in zip(inside, outside)) > 2 * pairs.margin:
        middle = _mixed(inside, outside, Fraction(1, 2))
        is_below = order.decide(P, middle, seconds=_SECONDS)
        inside, outside = (middle, outside) if is_below else (inside, middle)
    Q, R = (inside, outside) if is_inside else (outside, inside)
    answers: dict[str, Result[Any]] = {"across": order.decide(P, R)}
    check = f"{'not ' * is_inside}{order.name}(P, R)"
    return KnownCase(P, Q, answers, (check,), {"R": spell_list(R)}, {"R": R})


def _ordered(pairs: RelatedPairs, order: Order) -> Pair:
    if order.name != "input_dominates":
        return pairs.dominates()
    P = pairs.informative(pairs.n)
    return P, Experiment(pairs.stochastic(pairs.states, pairs.states) @ P)


def _kinds_in(order: Order) -> dict[str, Kind]:
    """Blackwell's order implies all but the input order, so its pairs serve them as proposals."""
    inside = partial(_beside_boundary, order=order, is_inside=True), ("dominates", "equivalent")
    if order.name == "dominates":
        return KINDS | {"inside": inside}
    kinds = {relation: KINDS[relation] for relation in _RELATION_CHECKS}
    if order.name == "input_dominates":
        kinds["dominates"] = lambda x: KnownCase(*_ordered(x, order)), ("dominates",)
        kinds["dominated"] = lambda x: KnownCase(*_ordered(x, order)[::-1]), ("dominated",)
        kinds["equivalent"] = _reversed_states, ("equivalent",)
    outside = partial(_beside_boundary, order=order, is_inside=False), ("dominated", "incomparable")
    return kinds | {"inside": inside, "outside": outside}


def _reversed_states(pairs: RelatedPairs) -> KnownCase:
    P = pairs.informative(pairs.n)
    return KnownCase(P, Experiment(P.tolist()[::-1]))


def _in_relation(relation: str) -> Builder:
    return lambda pairs: KnownCase(*getattr(pairs, relation)())


KINDS: dict[str, Kind] = {
    **{relation: (_in_relation(relation), (relation,)) for relation in _RELATION_CHECKS},
    "boundary": (_boundary, ("dominates", "equivalent")),
    "outside": (_outside, ("dominated", "incomparable")),
    "equal-risk": (_equal_risk, ("incomparable",)),
    "stitching": (_stitching, ("equivalent",)),
}


def generate(
    kinds: str | Iterable[str] | None = None,
    count: int = 5,
    *,
    order: str | Callable[..., Any] = "dominates",
    states: int = 3,
    signals: int = 4,
    target_signals: int | None = None,
    denominator: int | None = None,
    margin: Number = None,
    seed: int = 0,
) -> list[KnownCase]:
    """Seeded pairs of experiments with certified answers, for testing other programs.

    A case depends on its kind, its number, the sizes and the seed, and not on the other cases.

    Parameters
    ----------
    kinds
        Any of "dominates", "dominated", "equivalent", "incomparable", "inside" and "outside". In
        Blackwell's order there are also "boundary", "equal-risk" and "stitching".
    count
        The number of cases of each kind.
    order
        The order that the cases are about, as in `partial_order`.
    signals, target_signals
        Of P, and of Q. By default Q has as many as P.
    denominator
        Random rows are in multiples of 1 over this.
    margin
        How far an inside or outside case is from the boundary. By default it is 1e-9 in Blackwell's
        order, and 1/100 in the others.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> [case.relation for case in bx.search.generate(["dominates", "equal-risk"], count=1)]
    ['dominates', 'incomparable']
    """
    chosen = order_named(order)
    known, is_blackwell = _kinds_in(chosen), chosen.name == "dominates"
    if kinds is None:
        kinds = KINDS if is_blackwell else known
    if margin is None:
        margin = "1e-9" if is_blackwell else "1/100"
    names = list(dict.fromkeys([kinds] if isinstance(kinds, str) else kinds))
    for name in names:
        require_known(name, known, "kind")
    each, k, n = whole(count, "count", 1), whole(states, "states", 2), whole(signals, "signals", 2)
    m = n if target_signals is None else whole(target_signals, "target signals", 2)
    d = 5 * max(n, m, 4) if denominator is None else whole(denominator, "denominator", 2)
    if m != n and chosen.name == "input_dominates":
        raise InputError("in the input order P and Q share their signals; leave out target signals")
    limits.at_most(MOST_CASES, each * len(names), "cases")
    limits.at_most(MOST_STATES, k, "states")
    limits.at_most(MOST_SIGNALS, max(n, m), "signals")
    limits.at_most(MOST_ENTRIES, each * len(names) * k * (n + m), "entries in a suite")
    gap, widest = exact(margin), 1 - Fraction(1, min(k, m))
    digits = len(as_text(max(d, gap.denominator)))
    limits.at_most(DENOMINATOR_DIGITS, digits, "digits in the denominator or the margin")
    if {"inside", "outside"} & set(names) and not 0 < gap < widest:
        raise InputError(f"the margin must lie strictly between 0 and {widest}, not {show(gap)}")

    def case(kind: str, number: int) -> KnownCase:
        choose = Random(f"{seed} {kind} {number}").randrange
        return _certified(kind, number, chosen, RelatedPairs(choose, k, (d,), n, m, gap))

    return [case(kind, number) for kind in names for number in range(1, each + 1)]


def _certified(kind: str, number: int, order: Order, pairs: RelatedPairs) -> KnownCase:
    build, relations = _kinds_in(order)[kind]
    for _ in range(_ATTEMPTS):
        with suppress(Undecided):
            if (made := build(pairs)) and (made := _related(made, order)).relation in relations:
                let = {"P": spell_list(made.P), "Q": spell_list(made.Q), **made.let}
                return replace(made, let=let, id=f"{kind}-{number}", kind=kind)
    remedy = "a smaller margin" if kind == "outside" else "more signals or a larger denominator"
    raise InputError(f"no case of kind {kind} came up in {_ATTEMPTS} draws; try {remedy}")


def _related(case: KnownCase, order: Order) -> KnownCase:
    """The case with the answers and the checks that state its relation."""
    P, Q, answers = case.P, case.Q, dict[str, Result[Any]]()
    if order.name == "dominates":
        answers["relation"] = compare(P, Q)
        checks = [_RELATION_CHECKS[answers["relation"].value]]
    else:
        answers |= {"forward": order.decide(P, Q), "backward": order.decide(Q, P)}
        ways = zip(answers.values(), ("P, Q", "Q, P"))
        checks = [f"{'not ' * (not answer)}{order.name}({way})" for answer, way in ways]
    return replace(
        case, answers=answers | case.answers, checks=(*checks, *case.checks), order=order.name
    )


def _function(images: Iterable[int], width: int) -> Experiment:
    return Experiment([[int(image == x) for x in range(width)] for image in images])


def _mixed(start: Matrix, end: Matrix, share: Fraction) -> Experiment:
    return Experiment([_between(first, last, share) for first, last in zip(start, end)])


def _between(
    start: Sequence[Fraction], end: Sequence[Fraction], share: Fraction = Fraction(1, 2)
) -> list[Fraction]:
    return [a + share * (b - a) for a, b in zip(start, end)]
