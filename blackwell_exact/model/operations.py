"""Named families of experiments, and new experiments from old ones."""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.factors import Factor, bits
from blackwell_exact.kernel.numbers import ratio, without_common_factor
from blackwell_exact.model.experiment import (
    Experiment,
    aligned,
    as_experiment,
    on_shared_states,
    positions,
    signal_names,
)
from blackwell_exact.model.matrix import Rows, cells
from blackwell_exact.model.names import ValueNames, listed, matched
from blackwell_exact.model.numbers import Number, exact, probability, whole
from blackwell_exact.model.problem import Law, read_prior
from blackwell_exact.model.products import LABELLED, Product, condensed

STATES = 2_000

DRAWS = 5_000


def bsc(flip: Number) -> Experiment:
    """The binary symmetric channel, [1-e e; e 1-e]."""
    return randomised_response(2, 1 - probability(flip, "the flip probability"))


def bec(erase: Number) -> Experiment:
    """The binary erasure channel, [1-e 0 e; 0 1-e e]."""
    return erasure(2, erase)


def z_channel(flip: Number) -> Experiment:
    """[1 0; e 1-e]: only the second state is ever misreported."""
    e = probability(flip, "the flip probability")
    return Experiment([[1, 0], [e, 1 - e]])


def erasure(states: Number, erase: Number) -> Experiment:
    """The state itself, or with probability `erase` a last signal that says nothing."""
    each, e = _states(states), probability(erase, "the erasure probability")
    kept = 1 - e
    return Experiment([[*(kept if s == x else 0 for x in each), e] for s in each])


def randomised_response(states: Number, truth: Number) -> Experiment:
    """The state itself with probability `truth`, else one of the others, uniformly."""
    each, p = _states(states, least=2), probability(truth, "the probability of the truth")
    lie = (1 - p) / (len(each) - 1)
    return Experiment([[p if s == x else lie for x in each] for s in each])


def truncated_geometric(states: Number, decay: Number) -> Experiment:
    """The state plus two-sided geometric noise of ratio `decay`, clamped to the states' range."""
    each, a = _states(states, least=2), probability(decay, "the decay")
    limits.computed_matrix(len(each) ** 2, a.denominator.bit_length() * len(each))
    at_end = [a**distance / (1 + a) for distance in each]
    inside = [mass * (1 - a) for mass in at_end]
    ends = (each[0], each[-1])
    return Experiment([[(at_end if x in ends else inside)[abs(s - x)] for x in each] for s in each])


def perfect(states: Number) -> Experiment:
    """The signal is the state."""
    each = _states(states)
    return Experiment([[int(s == x) for x in each] for s in each])


def blank(states: Number) -> Experiment:
    """One signal, which says nothing."""
    return Experiment([[1] for _ in _states(states)])


def _states(states: Number, least: int = 1) -> range:
    count = whole(states, "the number of states", least)
    limits.at_most(STATES, count, "states in a named family")
    return range(count)


def garble(experiment: Rows, garbling: Rows) -> Experiment:
    """P K: pass the signal through a stochastic matrix with one row for each signal."""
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
    """See every experiment's signal, independently given the state."""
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
    """n independent draws. A signal is the vector of counts, which loses nothing.

    The entries are worked out only when they are read. A question about order seldom reads them.
    """
    P, n = as_experiment(experiment), whole(draws, "the number of draws")
    limits.at_most(DRAWS, n, "draws")
    return Product((Factor(P, n),), P.states, None)


def mixture(experiments: Iterable[Rows], weights: Any = None) -> Experiment:
    """Run one of the experiments, chosen by the weights whatever the state, and see which."""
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
    """Keep some states: by name if the experiment names them, else by position from 0."""
    P, wanted = as_experiment(experiment), cells(states)
    names, texts = P.states or (), list(map(str, wanted))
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
    if len(classes) == experiment.shape[1]:
        return experiment
    rows = [
        [row[group[0]] if len(group) == 1 else sum([row[x] for x in group]) for group in classes]
        for row in experiment.numerators
    ]
    return Experiment.from_integers(rows, experiment.denominators)


def minimal(experiment: Rows) -> Experiment:
    """The equivalent experiment with no empty signal and no two signals of one posterior."""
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


def posteriors(experiment: Rows, prior: Any = None) -> list[Posterior]:
    """For each signal that can occur, its probability and the law of the state given it."""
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
