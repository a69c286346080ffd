"""All the orders by name: one pair through each of them, or many experiments through one."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple, cast

from blackwell_exact.budget import SECONDS, Budget
from blackwell_exact.errors import InputError, Undecided, require_known
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.rules.partial_order import (
    PAIRWISE_EXPERIMENTS,
    Inference,
    Pair,
    PairwiseOrder,
)
from blackwell_exact.model.display import Table
from blackwell_exact.model.experiment import Experiment, aligned
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.numbers import Number
from blackwell_exact.order.partial_order import (
    PartialOrder,
    blackwell_order,
    named_experiments,
    neighbours_first,
)
from blackwell_exact.results import Truth

Names = tuple[str, str]


class Order(NamedTuple):
    name: str  # of its function, and of its word in claims
    module: str
    title: str
    meaning: str  # of a yes, with A first and B second
    implies: tuple[str, ...] = ()
    shares_states: bool = True
    is_timed: bool = False

    def decide(
        self, P: Rows, Q: Rows, names: Names = ("P", "Q"), seconds: Number = SECONDS
    ) -> Truth:
        function = getattr(import_module(f"blackwell_exact.{self.module}"), self.name)
        found: Truth = function(P, Q, names=names, **{"seconds": seconds} if self.is_timed else {})
        return found


ORDERS = {
    order.name: order
    for order in (
        Order(
            "dominates",
            "order.dominance",
            "Blackwell's order",
            "B is a garbling of A",
            ("less_noisy", "more_capable", "max_case_dominates", "privacy_dominates", "includes"),
        ),
        Order(
            "less_noisy",
            "information.less_noisy",
            "the less-noisy order",
            "A tells as much about every cause of the state",
            ("more_capable",),
            is_timed=True,
        ),
        Order(
            "more_capable",
            "information.more_capable",
            "the more-capable order",
            "A tells as much about the state, under every prior",
            is_timed=True,
        ),
        Order(
            "max_case_dominates",
            "information.refinement",
            "the max-case order",
            "B's posteriors are mixtures of A's",
            ("privacy_dominates",),
        ),
        Order(
            "privacy_dominates",
            "information.refinement",
            "the privacy order",
            "B's pure epsilon is at most A's, for each two states",
        ),
        Order(
            "input_dominates",
            "information.inclusion",
            "the input order",
            "B's rows are mixtures of A's",
            ("includes",),
            shares_states=False,
        ),
        Order(
            "includes",
            "information.inclusion",
            "Shannon's order",
            "B mixes ways to choose A's state and garble its signal",
            shares_states=False,
            is_timed=True,
        ),
    )
}


def order_named(order: str | Callable[..., Any]) -> Order:
    """From its function, or that function's name, in which hyphens may stand for underscores."""
    name = str(getattr(order, "__name__", order)).replace("-", "_")
    require_known(name, ORDERS, "order")
    return ORDERS[name]


@dataclass(frozen=True)
class Unsettled:
    """In place of an answer: the search did not finish, or the order does not apply."""

    verdict: str
    reason: str

    def __bool__(self) -> bool:
        raise Undecided(self.reason)


Answer = Truth | Unsettled


class Ladder(dict[str, tuple[Answer, Answer]]):
    """For each order's name, whether P is above Q and whether Q is above P."""

    def __init__(self, answers: Mapping[str, tuple[Answer, Answer]], names: Names) -> None:
        super().__init__(answers)
        self.names = names

    def table(self) -> Table:
        first, second = self.names
        rows = [list(map(verdict_of, answers)) for answers in self.values()]
        return Table(rows, tuple(self), (f"{first} >= {second}", f"{second} >= {first}"))

    def denials(self) -> list[Truth]:
        """Each "no" that does not follow from a "no" in a weaker order."""
        found = []
        for way in (0, 1):
            noes = {name: x[way] for name, x in self.items() if verdict_of(x[way]) == "no"}
            found += [no for name, no in noes.items() if not noes.keys() & ORDERS[name].implies]
        return cast(list[Truth], found)

    def __repr__(self) -> str:
        return "\n\n".join([self.table().text(), *map(repr, self.denials())])

    def _repr_html_(self) -> str:
        return "".join([self.table().html(), *[each._repr_html_() for each in self.denials()]])


def verdict_of(answer: Answer) -> str:
    return answer.verdict if isinstance(answer, Unsettled) else "yes" if answer else "no"


def compare_orders(
    P: Rows, Q: Rows, *, seconds: Number = SECONDS, names: Names = ("P", "Q")
) -> Ladder:
    """Put a pair through every order, from Blackwell's down, in both directions.

    Parameters
    ----------
    P, Q
        On the same states. The input order applies only if they have the same signals too.
    seconds
        The time allowed to each search.

    Returns
    -------
    Ladder
        A mapping from each order's name to its two answers. An answer that was not found is an
        `Unsettled`, whose `.verdict` is "open" or "n/a", with a `.reason`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> ladder = bx.compare_orders(bx.bec("2/5"), bx.bsc("1/10"))
    >>> [bool(ladder[name][0]) for name in ("dominates", "less_noisy", "more_capable")]
    [False, False, True]
    """
    P, Q = aligned(P, Q)
    Budget(seconds)  # refuses a bad number here, where it cannot pass for a search's failure

    def answer(order: Order, first: Rows, second: Rows, called: Names) -> Answer:
        if order.name == "input_dominates":
            try:
                on_shared_signals([P, Q])
            except InputError as error:
                return Unsettled("n/a", str(error))
        try:
            return order.decide(first, second, called, seconds)
        except (Undecided, InputError) as error:  # the second is a limit on size
            return Unsettled("open", str(error))

    ways = (P, Q, names), (Q, P, names[::-1])
    return Ladder(
        {x.name: (answer(x, *ways[0]), answer(x, *ways[1])) for x in ORDERS.values()}, names
    )


def on_shared_signals(experiments: list[Experiment]) -> list[Experiment]:
    from blackwell_exact.information.inclusion import with_signals_of

    leader = next((each for each in experiments if each.signals), experiments[0])
    return [with_signals_of(leader, each) for each in experiments]


def partial_order(
    experiments: Mapping[Any, Rows] | Iterable[Rows],
    *,
    order: str | Callable[..., Any] = "dominates",
    solver: str | None = None,
    seconds: Number = SECONDS,
) -> PartialOrder:
    """The relation of every pair of some experiments, in Blackwell's order or another.

    Parameters
    ----------
    experiments
        A mapping by name, or a list. Those in a list are named E1, E2, ...
    order
        `dominates`, `less_noisy`, `more_capable`, `max_case_dominates`, `privacy_dominates`,
        `input_dominates` or `includes`: the function, or its name.
    solver
        A cvxpy solver to make the first proposals in Blackwell's order.
    seconds
        The time allowed to each pair, in the orders whose functions take it.

    Returns
    -------
    PartialOrder
        `.classes` groups the equivalent experiments. `.edges` has each pair (upper, lower) with
        nothing between them.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> channels = {"erasing": bx.bec("3/10"), "flipping": bx.bsc("1/10")}
    >>> bx.partial_order(channels).edges, bx.partial_order(channels, order="less_noisy").edges
    ((), (('erasing', 'flipping'),))
    """
    chosen = order_named(order)
    if chosen.name == "dominates":
        return blackwell_order(experiments, solver)
    if solver is not None:
        raise InputError("a solver can be chosen for Blackwell's order only")
    names, members = named_experiments(experiments, chosen.shares_states)
    limits.at_most(PAIRWISE_EXPERIMENTS, len(members), f"experiments in {chosen.title}")
    members = on_shared_signals(members) if chosen.name == "input_dominates" else members
    known, pairs, failures = Inference(len(members)), [], {}
    for upper, lower in neighbours_first(members):
        if not known.settles(upper, lower):
            try:
                fact: Any = chosen.decide(members[upper], members[lower], seconds=seconds).fact
            except Undecided as error:  # other pairs may yet imply this one
                failures[upper, lower] = error
                continue
            pairs.append(Pair(upper, lower, fact))
            known.add(pairs[-1])
    for (upper, lower), failure in failures.items():
        if not known.settles(upper, lower):
            raise Undecided(f"for {names[upper]!r} and {names[lower]!r}, {failure}")
    name: Any = chosen.name
    whole = PairwiseOrder(names, tuple(members), known.order(), name, tuple(pairs))
    return PartialOrder(whole, members, len(pairs), chosen.title, partial(_both_ways, chosen))


def _both_ways(order: Order, P: Rows, Q: Rows, *, names: Names) -> Ladder:
    answers = order.decide(P, Q, names), order.decide(Q, P, names[::-1])
    return Ladder({order.name: answers}, names)
