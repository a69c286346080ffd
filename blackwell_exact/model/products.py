"""Experiments that remember their factors, so that they need seldom be written out."""

from collections import Counter
from collections.abc import Sequence
from copy import copy
from functools import cached_property
from itertools import combinations_with_replacement, product
from math import prod
from typing import Self

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.factors import Factor, Factors, bits, merged, width, written_out
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.model.experiment import Experiment, NamedMatrix, signal_names
from blackwell_exact.model.names import Names, ValueNames, taken

_FEW_ENTRIES = 100_000
LABELLED = 2_000  # signals; more than these are only numbered


class Product(Experiment):
    """Independent draws from its `factors`. Its entries are worked out when they are first read."""

    def __init__(self, factors: Factors, states: Names, signals: Names) -> None:
        self.factors, self.states, self.signals = factors, states, signals
        self._shape = len(factors[0].experiment), width(factors)

    @cached_property
    def numerators(self) -> tuple[tuple[int, ...], ...]:  # type: ignore[override]
        return written_out(self.factors).numerators

    @cached_property
    def denominators(self) -> tuple[int, ...]:  # type: ignore[override]
        limits.computed_matrix(len(self), sum(x.draws * bits(x.experiment) for x in self.factors))
        powers = [[d**x.draws for d in x.experiment.denominators] for x in self.factors]
        return tuple(map(prod, zip(*powers)))

    @cached_property
    def labels(self) -> Names:  # type: ignore[override]
        """Such as '{pos: 2, neg: 1}' for three draws, and '(pos, high)' for two factors."""
        if self.shape[1] > LABELLED:
            return None
        outcomes = product(*map(_outcomes, self.factors))
        return tuple([f"({', '.join(each)})" if each[1:] else each[0] for each in outcomes])

    def with_columns(self, names: Names, what: str = "signal") -> Self:
        if (own := super().with_columns(names, what)) is not self:
            own.labels = None  # they follow the factors' order, which the signals have left
        return own

    @property
    def shape(self) -> tuple[int, int]:
        return self._shape

    def __len__(self) -> int:
        return self._shape[0]

    def is_rational(self) -> bool:
        return all(each.experiment.is_rational() or not each.draws for each in self.factors)

    def take_states(self, indices: Sequence[int]) -> Self:
        """Entries that have been read are kept, since their signals may have been reordered."""
        own = super().take_states(indices) if "numerators" in vars(self) else copy(self)
        own.factors = tuple(
            [Factor(_named(x.experiment).take_states(indices), x.draws) for x in self.factors]
        )
        own.states, own._shape = taken(self.states, indices), (len(indices), self._shape[1])
        vars(own).pop("denominators", None)
        return own

    def __repr__(self) -> str:
        if len(self) * self.shape[1] > _FEW_ENTRIES:
            return f"<an experiment: {' with '.join(map(str, self.factors))}>"
        return repr(Experiment(self))


def _named(matrix: Matrix) -> NamedMatrix:
    return matrix if isinstance(matrix, NamedMatrix) else NamedMatrix(matrix)


def _outcomes(factor: Factor) -> Sequence[str]:
    """In the order of its entries, with the first signal's count falling."""
    if not factor.draws:
        return ["{}"]
    names = signal_names(_named(factor.experiment))
    if factor.draws == 1:
        return names
    counts = map(Counter, combinations_with_replacement(names, factor.draws))
    return [f"{{{', '.join(f'{name}: {n}' for name, n in each.items())}}}" for each in counts]


def factors_of(experiment: Matrix, draws: int = 1) -> Factors:
    """The simplest experiments of which it is a product, up to equivalence."""
    if not isinstance(experiment, Product):
        return (Factor(experiment, draws),)
    inner = [factors_of(each.experiment, each.draws * draws) for each in experiment.factors]
    return tuple([each for own in inner for each in own])


def condensed(experiment: Experiment) -> Experiment:
    """For a question whose answer is the same for equivalent experiments.

    A large product comes back with each factor's outcomes of one likelihood ratio merged. Its
    signals are then named, so that no witness is read by the positions of the original's.
    """
    is_large = len(experiment) * experiment.shape[1] > _FEW_ENTRIES
    if not (is_large and isinstance(experiment, Product) and experiment.is_rational()):
        return experiment
    found = merged(factors_of(experiment))
    if (count := found.shape[1]) == experiment.shape[1]:
        return experiment
    names = ValueNames.of([f"ratio {place + 1}" for place in range(count)], [0] * count, False)
    return Experiment.from_integers(found.numerators, found.denominators).named(
        experiment.states, names
    )
