"""Named families of experiments, and new experiments from old ones."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.factors import Factor, bits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import ratio, without_common_factor
from blackwell_exact.model.experiment import (
    Experiment,
    aligned,
    as_experiment,
    on_shared_states,
    signal_names,
)
from blackwell_exact.model.matrix import Rows, cells
from blackwell_exact.model.names import Law, ValueNames, as_names, listed, matched, positions
from blackwell_exact.model.numbers import Number, exact, probability, whole
from blackwell_exact.model.problem import Weights, read_prior
from blackwell_exact.model.products import LABELLED, Product, condensed

STATES = 2_000

DRAWS = 5_000


def bsc(flip: Number) -> Experiment:
    """The binary symmetric channel, which flips a bit with the probability e = `flip`.

        1 - e    e
          e    1 - e

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.bsc("1/10")
    Experiment('9/10 1/10; 1/10 9/10')
    """
    return randomised_response(2, 1 - probability(flip, "the flip probability"))


def bec(erase: Number) -> Experiment:
    """The binary erasure channel, which erases a bit with the probability e = `erase`.

    The erasure is the last signal:

        1 - e    0     e
          0    1 - e   e

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.bec("1/4")
    Experiment('3/4 0 1/4; 0 3/4 1/4')
    """
    return erasure(2, erase)


def z_channel(flip: Number) -> Experiment:
    """The Z channel, which misreports only the second state, with the probability e = `flip`.

        1     0
        e   1 - e

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.z_channel("1/4")
    Experiment('1 0; 1/4 3/4')
    """
    e = probability(flip, "the flip probability")
    return Experiment([[1, 0], [e, 1 - e]])


def erasure(states: Number, erase: Number) -> Experiment:
    """The state itself, or with the probability `erase` a last signal that says nothing.

    `states` is the number of states. `erasure(2, e)` is `bec(e)`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.erasure(3, "1/4")
    Experiment('3/4 0 0 1/4; 0 3/4 0 1/4; 0 0 3/4 1/4')
    """
    each, e = _states(states), probability(erase, "the erasure probability")
    kept = 1 - e
    return Experiment([[*(kept if s == x else 0 for x in each), e] for s in each])


def randomised_response(states: Number, truth: Number) -> Experiment:
    """The state itself with the probability `truth`, and else any other with equal chance.

    With k = `states`, each false signal has the probability (1 - truth) / (k - 1).

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.randomised_response(3, "1/2")
    Experiment('1/2 1/4 1/4; 1/4 1/2 1/4; 1/4 1/4 1/2')
    """
    each, p = _states(states, least=2), probability(truth, "the probability of the truth")
    lie = (1 - p) / (len(each) - 1)
    return Experiment([[p if s == x else lie for x in each] for s in each])


def truncated_geometric(states: Number, decay: Number) -> Experiment:
    """The state plus two-sided geometric noise, clamped to the range of the states.

    With a = `decay`, state s gives signal x with the probability

        a^|s - x| (1 - a) / (1 + a)

    and without the factor 1 - a at the two ends. Neighbouring states then have likelihood ratios
    between a and 1/a, which is differential privacy with epsilon = log(1/a).

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.truncated_geometric(3, "1/2")
    Experiment('2/3 1/6 1/6; 1/3 1/3 1/3; 1/6 1/6 2/3')
    """
    each, a = _states(states, least=2), probability(decay, "the decay")
    limits.computed_matrix(len(each) ** 2, a.denominator.bit_length() * len(each))
    at_end = [a**distance / (1 + a) for distance in each]
    inside = [mass * (1 - a) for mass in at_end]
    ends = (each[0], each[-1])
    return Experiment([[(at_end if x in ends else inside)[abs(s - x)] for x in each] for s in each])


def perfect(states: Number) -> Experiment:
    """The identity matrix, whose signal is the state.

    It dominates every experiment with that number of states.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.perfect(2)
    Experiment('1 0; 0 1')
    """
    each = _states(states)
    return Experiment([[int(s == x) for x in each] for s in each])


def blank(states: Number) -> Experiment:
    """The experiment with one signal, which says nothing.

    Every experiment with that number of states dominates it.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.blank(2)
    Experiment('1; 1')
    """
    return Experiment([[1] for _ in _states(states)])


def _states(states: Number, least: int = 1) -> range:
    count = whole(states, "the number of states", least)
    limits.at_most(STATES, count, "states in a named family")
    return range(count)


def garble(experiment: Rows, garbling: Rows) -> Experiment:
    """The product P K: the signal of P, passed through the stochastic matrix K.

    K has a row for each signal of P. Unlike `P @ K`, this insists that both are stochastic.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.garble(bx.bec("1/5"), "1 0; 0 1; 1/2 1/2") == bx.bsc("1/10")
    True
    """
    P = as_experiment(experiment)
    K = garbling_of(P, garbling)
    limits.computed_matrix(len(P) * K.shape[1], bits(P) + bits(K))
    image = Experiment(P @ K)
    image.rounding = P.rounding + getattr(K, "rounding", 0)
    return image


def garbling_of(P: Experiment, garbling: Rows) -> Experiment:
    """A user's garbling with its rows in the order of P's signals."""
    K = as_experiment(garbling)
    if len(K) != P.shape[1]:
        raise InputError(
            f"the garbling has {len(K)} rows but the experiment has {P.shape[1]} signals; "
            "a garbling has one row for each signal"
        )
    return K.with_rows(P.signals, "signal")


def product(first: Rows, *others: Rows) -> Experiment:
    """The experiment that shows every factor's signal, drawn independently given the state.

    In state s the signal (x, y) has the probability P[s, x] Q[s, y]. The first factor's signal
    varies slowest along the columns.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.product(bx.bsc("1/4"), bx.z_channel("1/2"))
    Experiment('3/4 0 1/4 0; 1/8 1/8 3/8 3/8')
    """
    return reduce(_product_of_two, others, as_experiment(first))


def _product_of_two(first: Rows, second: Rows) -> Experiment:
    P, Q = aligned(first, second)
    signals = None
    if P.signals and Q.signals:
        limits.computed_matrix(len(P) * P.shape[1] * Q.shape[1], 0)
        signals = tuple([f"({x}, {y})" for x in P.signals for y in Q.signals])
        if not all(getattr(each.signals, "as_written", True) for each in (P, Q)):
            signals = ValueNames.of(signals, [0] * len(signals), False)
    # Entries that have been read may since have been reordered.
    is_unread = [isinstance(E, Product) and "numerators" not in vars(E) for E in (P, Q)]
    first, second = (
        vars(E)["factors"] if x else (Factor(E, 1),) for E, x in zip((P, Q), is_unread)
    )
    return Product(first + second, P.states or Q.states, signals)


def copies(experiment: Rows, draws: Number) -> Experiment:
    """Several independent draws from one experiment, all in the same state.

    A signal says how often each of the experiment's signals came up, which loses nothing, so each
    row is a multinomial law. The first signal's count falls along the columns.

    Notes
    -----
    The entries are worked out only when they are read. A question about order seldom reads them.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> print(bx.copies(bx.Experiment("3/4 1/4; 1/2 1/2", signals=["pos", "neg"]), 2))
    {pos: 2}  {pos: 1, neg: 1}  {neg: 2}
        9/16               3/8      1/16
         1/4               1/2       1/4
    """
    P, n = as_experiment(experiment), whole(draws, "the number of draws")
    limits.at_most(DRAWS, n, "draws")
    return Product((Factor(P, n),), P.states, None)


def mixture(experiments: Iterable[Rows], weights: Weights = None) -> Experiment:
    """Run one of several experiments, chosen at random whatever the state, and see which.

    The matrices stand side by side, each times its weight. The weights sum to 1, and are equal by
    default. To hide which one was run, write a weighted sum of the matrices instead.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.mixture([bx.perfect(2), bx.blank(2)], ["3/4", "1/4"]) == bx.bec("1/4")
    True
    """
    if not (given := cells(experiments)):
        raise InputError("a mixture needs at least one experiment")
    parts = on_shared_states(given)
    leader = parts[0]
    limits.computed_matrix(len(leader) * sum(p.shape[1] for p in parts), max(map(bits, parts)))
    try:
        shares = read_prior(weights, len(parts))
    except InputError as error:
        raise InputError(f"a mixture's weights are a prior over its parts, and {error}") from None
    rows = [
        [share * entry for share, part in zip(shares, parts) for entry in part[s]]
        for s in range(len(leader))
    ]
    mixed = Experiment(rows, leader.states)
    if mixed.shape[1] <= LABELLED and any(part.shown_signals for part in parts):
        names = [f"{x} of part {n}" for n, part in enumerate(parts, 1) for x in signal_names(part)]
        mixed.labels = tuple(names)
    return mixed


def restrict(experiment: Rows, states: Iterable[Any]) -> Experiment:
    """The experiment on some of its states: those rows, in the order given.

    States are given by name, or by position from 0.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.restrict(bx.randomised_response(3, "1/2"), [0, 2])
    Experiment('1/2 1/4 1/4; 1/4 1/4 1/2')
    """
    P, wanted = as_experiment(experiment), cells(states)
    names, texts = P.states or (), as_names(wanted, "state")
    numerals = any(name.lstrip("-").isdigit() and name != str(s) for s, name in enumerate(names))
    are_positions = set(texts) <= set(map(str, range(len(P))))
    if names and (any(isinstance(state, str) for state in wanted) or not are_positions):
        kept = positions(texts, names)
    elif numerals:
        raise InputError(
            f"the states are named {listed(names)}, so a number could be a name or a position; "
            f"put names in quotes, as in [{names[0]!r}]"
        )
    else:
        matched(P.states, None)
        kept = [whole(state, "a state's position") for state in wanted]
    if not kept or len(set(kept)) < len(kept) or max(kept) >= len(P):
        raise InputError(f"choose one or more distinct states, at positions 0 to {len(P) - 1}")
    return P.take_states(kept)


def signal_classes(experiment: Experiment) -> list[list[int]]:
    """The signals that can occur, grouped where their columns are proportional."""
    columns = list(zip(*experiment.numerators))
    possible = [signal for signal, column in enumerate(columns) if any(column)]
    keys: list[Any]
    if experiment.is_rational():
        keys = [tuple(without_common_factor(columns[x])) for x in possible]
    else:  # symbolic numbers can be compared but not hashed
        shapes = [[ratio(entry, sum(columns[x])) for entry in columns[x]] for x in possible]
        keys = list(map(shapes.index, shapes))
    classes: dict[Any, list[int]] = {}
    for signal, key in zip(possible, keys):
        classes.setdefault(key, []).append(signal)
    return list(classes.values())


def merge_signals(experiment: Experiment, classes: Sequence[Sequence[int]]) -> Experiment:
    return experiment if len(classes) == experiment.shape[1] else summed(experiment, classes)


def summed(experiment: Matrix, classes: Sequence[Sequence[int]]) -> Experiment:
    """The experiment that tells only which class the signal is in."""
    rows = [
        [row[group[0]] if len(group) == 1 else sum([row[x] for x in group]) for group in classes]
        for row in experiment.numerators
    ]
    return Experiment.from_integers(rows, experiment.denominators)


def minimal(experiment: Rows) -> Experiment:
    """The equivalent experiment with the fewest signals.

    Signals that never occur are dropped. Those with proportional columns give the same posterior
    under every prior, and are merged.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.minimal("1/2 1/4 1/4 0; 0 1/2 1/2 0")
    Experiment('1/2 1/2; 0 1')
    """
    given = as_experiment(experiment)
    P = condensed(given) if given.signals is None else given
    classes, names = signal_classes(P), given.shown_signals if P is given else None
    merged = names and tuple(" | ".join(names[x] for x in group) for group in classes)
    found = merge_signals(P, classes).named(P.states, merged if given.signals else None)
    found.labels = None if given.signals else merged
    return found


class Posterior(NamedTuple):
    signal: int
    probability: Fraction
    belief: tuple[Fraction, ...]


def posteriors(experiment: Rows, prior: Weights = None) -> list[Posterior]:
    """For each signal that can occur, its probability and the law of the state given it.

    By Bayes' rule, the belief in state s after signal x is proportional to prior[s] P[s, x]. The
    prior is uniform by default.

    Returns
    -------
    list of Posterior
        Each has the position of its `.signal`, that signal's `.probability`, and the `.belief`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> first = bx.posteriors(bx.z_channel("1/2"))[0]
    >>> print(first.probability, *first.belief)
    3/4 2/3 1/3
    """
    P = as_experiment(experiment)
    weights = read_prior(prior, len(P), P.states)
    found = []
    for signal, column in enumerate(zip(*P)):
        joint = [weight * entry for weight, entry in zip(weights, column)]
        total = exact(sum(joint))
        if total != 0:
            belief = Law.of([ratio(mass, total) for mass in joint], P.states)
            found.append(Posterior(signal, total, belief))
    return found
