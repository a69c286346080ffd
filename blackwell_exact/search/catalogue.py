"""The named spaces. A size is a number, or a range or list of numbers."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import product
from typing import Any, TypeAlias

from blackwell_exact.errors import InputError
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.rules.search import MEMBER_ENTRIES, SHAPES
from blackwell_exact.model.display import spell_list
from blackwell_exact.model.experiment import Experiment, as_experiment
from blackwell_exact.model.matrix import Rows, UserMatrix
from blackwell_exact.model.numbers import Number, exact, whole
from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.model.variables import RandomVariable, Variable, joint, show_value
from blackwell_exact.model.variables import points as on_points
from blackwell_exact.search.rows import Laws, Vectors
from blackwell_exact.search.space import Code, Grid, Shape, Space

_SIGNS = range(-1, 2)
_BITS = (Fraction(0), Fraction(1))

CHOICES = 1_000  # in one range or list of sizes or values
LARGEST_SIZE = 1_000_000

Sizes: TypeAlias = Any  # a whole number, or a range or list of them


def experiments(states: Sizes = 2, signals: Sizes = 2, denominator: Sizes = 4) -> Space:
    """The finite space of experiments whose rows are in multiples of 1 / denominator.

    Each size is a number, or a range or list of them. A signal may be empty. With several
    denominators, each row may use any one of them.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.search.experiments(states=2, signals=2, denominator=4)
    <space of 25 experiments>
    """
    denominators = read_sizes(denominator, "denominator")
    return Grid(
        "experiments",
        _shapes(
            lambda k, n: Shape((Laws(n, denominators),) * k, k), states=states, signals=signals
        ),
        Experiment,
        lambda code: f"Experiment({spell_list(code)})",
        ("is informative", _rows_differ),
    )


def garblings(source: Rows | Sizes, signals: Sizes = 2, denominator: Sizes = 4) -> Space:
    """The finite space of garblings of `source`, with rows in multiples of 1 / denominator.

    The source is an experiment, or its number of signals. With the denominator 1, these are the
    functions of its signal.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.search.garblings(bx.bec("1/2"), signals=2, denominator=1).count
    8
    """
    return experiments(signal_counts(source), signals, denominator)


def priors(states: Sizes = 2, denominator: Sizes = 4) -> Space:
    """The finite space of priors in multiples of 1 / denominator, zeros included.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> [str(prior[0]) for prior in bx.search.priors(states=2, denominator=4)]
    ['1', '0', '1/2', '3/4', '1/4']
    """
    denominators = read_sizes(denominator, "denominator")
    return Grid(
        "priors",
        _shapes(lambda k: Shape((Laws(k, denominators),)), states=states),
        lambda code: code[0],
        lambda code: show_value(code[0], str),
        ("gives weight to every state", all),
    )


def decision_problems(
    states: Sizes = 2,
    actions: Sizes = 2,
    losses: Sequence[Number] = range(2),
    denominator: Sizes | None = None,
) -> Space:
    """The finite space of decision problems whose losses are among `losses`.

    The prior is uniform. With a `denominator`, each loss meets every prior in multiples of
    1 / denominator instead.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.search.decision_problems(states=2, actions=2, losses=[0, 1])
    <space of 16 decision problems>
    """
    values = read_values(losses, "losses")
    denominators = None if denominator is None else read_sizes(denominator, "denominator")

    def shape(k: int, n: int) -> Shape:
        prior = (Laws(k, denominators),) if denominators else ()
        return Shape((Vectors(n, values),) * k + prior, k)

    def parts(code: Code) -> tuple[Code, Any]:
        return (code[:-1], code[-1]) if denominators else (code, None)

    def spell(code: Code) -> str:
        loss, prior = parts(code)
        weighting = f", prior={spell_list(prior)}" if prior else ""
        return f"DecisionProblem(loss={spell_list(loss)}{weighting})"

    return Grid(
        "decision problems",
        _shapes(shape, states=states, actions=actions),
        lambda code: DecisionProblem(*parts(code)),
        spell,
        ("has no action that is best in every possible state", _needs_information),
    )


def matrices(rows: Sizes = 3, columns: Sizes = 1, values: Sequence[Number] = _SIGNS) -> Space:
    """The finite space of matrices whose entries are among `values`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.search.matrices(rows=3, columns=1, values=[0, 1])
    <space of 8 matrices>
    """
    entries = read_values(values, "values")
    return Grid(
        "matrices",
        _shapes(lambda k, n: Shape((Vectors(n, entries),) * k, k), rows=rows, columns=columns),
        UserMatrix,
        lambda code: f"Matrix({spell_list(code)})",
        ("has two rows that differ", _rows_differ),
    )


def representations(
    points: Sizes | Variable = 2, values: Sequence[Number] = _SIGNS, width: Sizes = 1
) -> Space:
    """The finite space of random variables on equally likely points, with these values.

    Parameters
    ----------
    points
        The number of points, or a network or a variable that was made with `points(...)`.
    width
        The number of positions. Above 1, each value is a tuple.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.search.representations(points=2, values=[0, 1])
    <space of 4 representations>
    """
    entries, sizes = read_values(values, "values"), _point_counts(points)
    return Grid(
        "representations",
        _shapes(lambda n, w: Shape((Vectors(n, entries),) * w), points=sizes, width=width),
        _variable,
        _spell_variable,
        ("is not constant", _varies),
    )


def networks(
    points: Sizes = range(2, 5),
    values: Sequence[Number] = _SIGNS,
    width: Sizes = 1,
    thresholds: Sequence[Number] = (0,),
) -> Space:
    """The finite space of networks on equally likely points, with the head `z > threshold`.

    The label is 0 or 1 at each point, and the bottom takes its entries from `values`. With a
    `width` above 1, the head first weights the positions by numbers from `values`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.search.networks(points=2, values=[0, 1])
    <space of 16 networks>
    """
    entries, cuts = read_values(values, "values"), read_values(thresholds, "thresholds")

    def shape(n: int, w: int) -> Shape:
        weights = Vectors(w, entries if w > 1 else (Fraction(1),))
        rows = (Vectors(n, _BITS), *[Vectors(n, entries)] * w, weights, Vectors(1, cuts))
        return Shape(rows, 1 + w)

    return Grid(
        "networks",
        _shapes(shape, points=points, width=width),
        _network,
        _spell_network,
        ("has a head that beats chance", _beats_chance),
    )


def nondegenerate(space: Space) -> Space:
    """A finite space without its constant or useless members.

    It keeps experiments and matrices with two rows that differ, priors with no zero, problems with
    no action that is best in every possible state, representations that are not constant, and
    networks that beat the best constant guess. A verdict's scope names the filter.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> len(list(bx.search.nondegenerate(bx.search.priors(states=2, denominator=4))))
    3
    """
    if not isinstance(space, Grid):
        raise InputError("nondegenerate takes a named space, such as networks(points=3)")
    description, keep = space.nondegenerate
    return space.where(keep, description)


def _shapes(shape: Callable[..., Shape], **sizes: Sizes) -> tuple[Shape, ...]:
    choices = list(product(*[read_sizes(given, name) for name, given in sizes.items()]))
    limits.at_most(SHAPES, len(choices), "shapes in a space")
    limits.at_most(MEMBER_ENTRIES, max(choices[-1]), "entries in a member of a space")
    limits.at_most(MEMBER_ENTRIES, shape(*choices[-1]).entries, "entries in a member of a space")
    return tuple(shape(*choice) for choice in choices)


def _point_counts(points: Any) -> Sizes:
    carrier = getattr(points, "label", points)
    if not isinstance(carrier, RandomVariable):
        return points
    shared = on_points(*range(len(carrier.values))).sources[0]
    own = [(source.key, source.probabilities) for source in carrier.sources]
    if own != [(shared.key, shared.probabilities)]:
        raise InputError("representations needs a label made by points(...), with equal weights")
    return len(carrier.values)


def _point_values(channels: Code) -> Iterable[Any]:
    return channels[0] if len(channels) == 1 else zip(*channels)


def _variable(channels: Code) -> RandomVariable:
    values = list(_point_values(channels))
    return on_points(*values, weights=[1] if len(values) == 1 else None)


def _spell_variable(channels: Code) -> str:
    texts = [show_value(value, str) for value in _point_values(channels)]
    return f"points({', '.join(texts)}{', weights=[1]' * (len(texts) == 1 < len(channels))})"


def _network(code: Code) -> Any:
    from blackwell_exact.stitching import network, z

    label, bottom, weights, (cut,) = code[:1], code[1:-2], code[-2], code[-1]
    score: Any = z if len(weights) == 1 else sum(w * z[i] for i, w in enumerate(weights))
    return network(bottom=_variable(bottom), head=score > cut, label=_variable(label))


def _spell_network(code: Code) -> str:
    label, bottom, weights, (cut,) = code[:1], code[1:-2], code[-2], code[-1]
    terms = [f"{w}*z[{i}]" for i, w in enumerate(weights)] if len(weights) > 1 else ["z"]
    head = f"{' + '.join(terms).replace('+ -', '- ')} > {cut}"
    return f"network(bottom={_spell_variable(bottom)}, head={head}, label={_spell_variable(label)})"


def _rows_differ(matrix: Matrix) -> bool:
    return len(set(matrix)) > 1


def _varies(variable: RandomVariable) -> bool:
    return len(set(variable.values)) > 1


def _needs_information(problem: DecisionProblem) -> bool:
    rows = [row for row, weight in zip(problem.loss, problem.prior) if weight]
    return not any(all(row[a] == min(row) for row in rows) for a in range(len(rows[0])))


def _beats_chance(network: Any) -> bool:
    return bool(network.own_loss < 1 - max(joint(network.label).values()))


def read_sizes(sizes: Sizes, what: str, least: int = 1) -> tuple[int, ...]:
    found = sorted({whole(size, what, least) for size in _choices(sizes, what)})
    if found[-1] > LARGEST_SIZE:
        raise InputError(f"{what} can be at most {LARGEST_SIZE:,}")
    return tuple(found)


def read_values(values: Any, what: str) -> tuple[Fraction, ...]:
    found = [exact(value) for value in _choices(values, what)]
    if any(type(value) is not Fraction for value in found):
        raise InputError(f"{what} must be fixed numbers, with no real parameter in them")
    return tuple(sorted(set(found)))


def signal_counts(source: Any) -> Sizes:
    """The signals of an experiment, or sizes as they are."""
    is_rows = isinstance(source, list | tuple) and any(isinstance(r, list | tuple) for r in source)
    if is_rows or isinstance(source, Matrix) or getattr(source, "ndim", 0) == 2:
        return as_experiment(source).shape[1]
    return source


def _choices(given: Any, what: str) -> Any:
    choices = given if isinstance(given, range | list | tuple) else [given]
    if choices[CHOICES:]:
        raise InputError(f"too many choices of {what}: the limit is {CHOICES:,}")
    if not choices:
        raise InputError(f"there is no choice of {what}; note that range(a, b) stops before b")
    return choices


def spell_value(value: Any) -> str | None:
    """A number, a list of numbers or an experiment, with its names. None for anything else."""
    if isinstance(value, Experiment):
        names = {"states": value.states, "signals": value.signals}
        named = "".join(f", {key}={list(given)!r}" for key, given in names.items() if given)
        return f"Experiment({spell_list(value)}{named})"
    return spell_list(value) if _is_numeric(value) else None


def _is_numeric(value: Any) -> bool:
    return all(map(_is_numeric, value)) if type(value) is list else type(value) in (int, Fraction)
