"""Named families of experiments."""

from blackwell_exact import limits
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.numbers import Number, probability, whole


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
    limits.at_most(limits.STATES, count, "states in a named family")
    return range(count)
