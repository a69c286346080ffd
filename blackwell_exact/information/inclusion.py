"""The orders in which P's state may be chosen: the input order, and Shannon's inclusion.

Inclusion is a linear program with a column for each code, and there are exponentially many. So
it is solved on a few, and its prices, read as a game, show which code to add next.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import chain

from blackwell_exact.budget import SECONDS, Budget
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.information.refinement import combine_columns, non_negative_solution
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import common_denominator, without_common_factor
from blackwell_exact.kernel.rules.inclusion import (
    GAME_ENTRIES,
    Code,
    Inclusion,
    InputBet,
    InputMixing,
    NoInclusion,
    Term,
    best_code,
    score,
)
from blackwell_exact.kernel.rules.order import Garbling, Separation
from blackwell_exact.model.display import Table, show_with_decimal
from blackwell_exact.model.experiment import (
    Experiment,
    NamedMatrix,
    as_experiment,
    signal_names,
    state_names,
)
from blackwell_exact.model.matrix import Rows
from blackwell_exact.model.numbers import Number, proposing
from blackwell_exact.order.dominance import named_garbling
from blackwell_exact.order.routes import settle_dominance
from blackwell_exact.order.two_states import two_state_garbling
from blackwell_exact.results import Tabular, Truth, ask

Names = tuple[str, str]
_UNAIDED_ENTRIES = 12  # of Q; above this, floats suggest the codes
_TERMS_SHOWN = 4


class InputDominance(Truth):
    """True with a stochastic `.mixing` K such that K P = Q, or false with a `.bet`.

    The bet's gains, by signal, have a positive mean in some state of Q and in none of P.
    """

    def __init__(
        self, fact: InputMixing | InputBet, P: Experiment, Q: Experiment, names: Names
    ) -> None:
        super().__init__(fact)
        self.P, self.Q, self.names = P, Q, names
        self.mixing = self.bet = None
        if isinstance(fact, InputMixing):
            self.mixing = Experiment(fact.mixing).named(Q.states, P.states)
        else:
            self.bet = tuple(gain for (gain,) in fact.bet)

    def summary(self) -> str:
        first, second = self.names
        if self.value:
            return (
                f"{first} dominates {second} in the input order: every row of {second} is a "
                f"mixture of {first}'s."
            )
        return (
            f"{first} does not dominate {second} in the input order: a bet on the signal pays in "
            f"some state of {second} and in none of {first}."
        )

    def witnesses(self) -> dict[str, Tabular | Table]:
        if self.mixing is None:
            signals = self.P.shown_signals or signal_names(self.Q)
            return {"The bet's gains": Table([self.bet], top=signals)}
        caption = "Weights that mix the rows of {} into those of {}".format(*self.names)
        return {caption: Table(self.mixing, state_names(self.Q), state_names(self.P))}


def input_dominates(P: Rows, Q: Rows, *, names: Names = ("P", "Q")) -> InputDominance:
    """Is every row of Q a mixture of P's rows, so that K P = Q for a stochastic K?

    Parameters
    ----------
    P, Q
        They share their signals, which are matched by name. Their states may differ.

    Returns
    -------
    InputDominance
        With the `.mixing` K, or a `.bet` on the signal that pays under Q alone.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.input_dominates("1 0; 1/4 3/4", "1 0; 1/2 1/2").mixing
    Experiment('1 0; 1/3 2/3')
    """
    Q = with_signals_of(P := as_experiment(P), Q)
    fact = ask(("input_dominates", P, Q), lambda: _settle_input_order(P, Q))
    return InputDominance(fact, P, Q, names)


def with_signals_of(P: Experiment, other: Rows) -> Experiment:
    """An experiment with P's signals, in P's order if both name them."""
    Q = as_experiment(other)
    if P.shape[1] != Q.shape[1]:
        raise InputError(
            f"the experiments have different signals: {P.shape[1]} columns in the first and "
            f"{Q.shape[1]} in the second"
        )
    return Q.with_columns(P.signals)


def _settle_input_order(P: Matrix, Q: Matrix) -> InputMixing | InputBet:
    """Rows sum to 1, so weights that combine them do too."""
    mixing, bet = combine_columns(Matrix(zip(*P)), Matrix(zip(*Q)))
    return InputMixing(P, Q, Matrix(mixing)) if mixing else InputBet(P, Q, Matrix(zip(bet)))


class ShannonInclusion(Truth):
    """True with `.terms` (weight, K, T) whose products K P T mix to Q, or false with a `.game`.

    The game has a gain for each state and signal of Q. No K P T earns as much in it as Q does.
    """

    def __init__(
        self, fact: Inclusion | NoInclusion, P: Experiment, Q: Experiment, names: Names
    ) -> None:
        super().__init__(fact)
        self.P, self.Q, self.names = P, Q, names

    @property
    def terms(self) -> list[tuple[Fraction, Experiment, Experiment]] | None:
        if not isinstance(self.fact, Inclusion):
            return None
        P, Q = self.P, self.Q
        return [
            (
                term.weight,
                Experiment(_function(term.inputs, len(P))).named(Q.states, P.states),
                named_garbling(term.garbling, P, Q),
            )
            for term in self.fact.terms
        ]

    @property
    def game(self) -> NamedMatrix | None:
        if not isinstance(self.fact, NoInclusion):
            return None
        return NamedMatrix(self.fact.gains).named(self.Q.states, self.Q.shown_signals)

    def summary(self) -> str:
        first, second = self.names
        if self.game is None:
            count = len(self.terms or ())
            ways = "one way" if count == 1 else f"a mixture of {count} ways"
            return (
                f"{first} includes {second}: {ways} to choose {first}'s state and garble its "
                f"signal gives {second}."
            )
        earned = show_with_decimal(score(self.Q, self.game) / len(self.Q))
        return (
            f"{first} does not include {second}: with equally likely states, {second} earns "
            f"{earned} in a game, and {first} less however its state is chosen and its signal read."
        )

    def witnesses(self) -> dict[str, Table]:
        first, second = self.names
        if self.game is not None:
            gains = Table(self.game, state_names(self.Q), signal_names(self.Q))
            return {f"The game's gains, by state and signal of {second}": gains}
        found: dict[str, Table] = {}
        terms = self.terms or []
        states = state_names(self.Q), state_names(self.P)
        signals = signal_names(self.P), signal_names(self.Q)
        for number, (weight, K, T) in enumerate(terms * (len(terms) <= _TERMS_SHOWN), 1):
            way = f"Way {number}, with weight {show_with_decimal(weight)}"
            found[f"{way}: {first}'s state for each of {second}'s"] = Table(K, *states)
            found[f"Way {number}: the garbling of {first}'s signal"] = Table(T, *signals)
        return found


def includes(
    P: Rows, Q: Rows, *, seconds: Number = SECONDS, names: Names = ("P", "Q")
) -> ShannonInclusion:
    """Is Q a mixture of products K P T, with K and T stochastic (Shannon, 1958)?

    Then any code for Q gives one for P that errs no more.

    Parameters
    ----------
    P, Q
        Of any two shapes. The names and the order of states and signals make no difference.
    seconds
        The time allowed, after which the question stays undecided.

    Returns
    -------
    ShannonInclusion
        With the `.terms` of the mixture, or a `.game` in which Q beats every K P T.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bool(bx.includes("1 0; 1/4 3/4", "1/2 1/2; 0 1"))
    True
    >>> bx.includes("3/4 1/4; 1/4 3/4", "4/5 1/5; 1/5 4/5").game
    Matrix('1 0; 0 1')
    """
    P, Q, budget = as_experiment(P), as_experiment(Q), Budget(seconds)
    fact = ask(("includes", P, Q), lambda: _settle_inclusion(P, Q, budget))
    return ShannonInclusion(fact, P, Q, names)


@proposing
def _settle_inclusion(P: Experiment, Q: Experiment, budget: Budget) -> Inclusion | NoInclusion:
    if len(P) == len(Q) and not isinstance(order := settle_dominance(P, Q), Separation):
        garbling = order.garbling if isinstance(order, Garbling) else two_state_garbling(P, Q)
        return Inclusion(P, Q, (Term(Fraction(1), tuple(range(len(P))), garbling),))
    (k, n), (states, m) = P.shape, Q.shape
    limits.at_most(GAME_ENTRIES, k * n * states * m, "states x signals of P x those of Q")
    codes = [Code((0,) * states, (0,) * n)]
    try:
        if is_aided := states * m > _UNAIDED_ENTRIES and P.is_rational() and Q.is_rational():
            from blackwell_exact.information.codes import suggested_codes

            found = suggested_codes(P, Q, budget)
            if isinstance(found, NoInclusion):
                return found
            codes = found
        return _exactly(P, Q, codes, is_aided, budget)
    except InputError as error:
        raise Undecided(f"inclusion was not settled: {error}") from None


def _exactly(
    P: Matrix, Q: Matrix, codes: list[Code], is_suggested: bool, budget: Budget
) -> Inclusion | NoInclusion:
    (laws, one), (targets, unit), m = P.over_one_denominator(), Q.over_one_denominator(), Q.shape[1]
    columns = [_image(laws, code, m) for code in codes]
    while budget.left():
        # The unknowns are the weights times `unit`.
        rows, wanted = list(zip(*columns)), [q * one for q in chain(*targets)]
        solution = non_negative_solution(rows, wanted, range(len(codes) * is_suggested))
        is_suggested = False
        if solution.status == "optimal":
            weights = [weight / unit for weight in solution.point]
            return Inclusion(P, Q, tuple(_terms(codes, weights, m)))
        prices = without_common_factor(common_denominator(solution.duals)[0])
        gains = _from_zero([prices[at : at + m] for at in range(0, len(prices), m)])
        better = best_code(P, gains, score(Q, gains))
        if better is None:
            plainer = (x for x in _coarser(gains) if not best_code(P, x, score(Q, x)))
            return NoInclusion(P, Q, next(plainer, gains))
        codes.append(better)
        columns.append(_image(laws, better, m))
    raise Undecided(f"inclusion was not settled {budget.advice()}")


def _image(laws: Sequence[Sequence[int]], code: Code, signals: int) -> list[int]:
    """What the code makes of P, row after row."""
    image = [0] * (len(code.inputs) * signals)
    for s, u in enumerate(code.inputs):
        for chance, y in zip(laws[u], code.outputs):
            image[s * signals + y] += chance
    return image


def _from_zero(gains: Sequence[Sequence[int]]) -> Matrix:
    """A constant in one state changes every score alike."""
    shifted = without_common_factor([gain - min(row) for row in gains for gain in row])
    return Matrix(zip(*[iter(shifted)] * len(gains[0])))


def _coarser(gains: Matrix) -> Iterator[Matrix]:
    if gains.is_rational():
        most = max(map(max, gains.numerators))
        for scale in (scale for scale in (1, 2, 3, 5, 10, 100) if scale < most):
            yield Matrix([[round(gain * scale / most) for gain in row] for row in gains])


def _terms(codes: Sequence[Code], weights: Sequence[Fraction], signals: int) -> Iterator[Term]:
    """One for all the codes that choose the same states."""
    groups: dict[tuple[int, ...], list[tuple[Fraction, tuple[int, ...]]]] = {}
    for weight, (inputs, outputs) in zip(weights, codes):
        if weight:
            groups.setdefault(inputs, []).append((weight, outputs))
    for inputs, group in groups.items():
        total = sum((weight for weight, _ in group), Fraction(0))
        rows = [[Fraction(0)] * signals for _ in group[0][1]]
        for weight, outputs in group:
            for row, y in zip(rows, outputs):
                row[y] += weight / total
        yield Term(total, inputs, Matrix(rows))


def _function(images: Sequence[int], width: int) -> list[list[int]]:
    return [[int(image == x) for x in range(width)] for image in images]
