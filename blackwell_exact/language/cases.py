"""Claims in which a comparison of logarithms or exponentials has no one answer on a piece.

Each answer is then a case. The claim is evaluated in every case, and interval bounds must show that
no point of the piece falls into one that goes against it.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.facts import require
from blackwell_exact.kernel.polynomials import Powers
from blackwell_exact.kernel.rational_functions import (
    ANY_SIGN,
    ZERO,
    Domain,
    RationalFunction,
    Signs,
)
from blackwell_exact.kernel.reals import signs
from blackwell_exact.kernel.reals.boxes import Obstacle, obstacle, solved
from blackwell_exact.kernel.reals.curves import must_vanish
from blackwell_exact.kernel.reals.forms import Form
from blackwell_exact.kernel.reals.substitution import Substitution
from blackwell_exact.kernel.rules.parametric import Cell, Span
from blackwell_exact.kernel.rules.search import DECISIVE, Verdict
from blackwell_exact.language.arguments import OnParameters, Settled, if_decisive
from blackwell_exact.language.certificate import Witness, read_witness
from blackwell_exact.language.run import answering_from
from blackwell_exact.language.sentence import Bindings, Instance, Sentence
from blackwell_exact.model.numbers import PROPOSING

CASES = 256  # on one piece


@contextmanager
def deciding_by(choose: Callable[[Form, Signs], bool] | None) -> Iterator[None]:
    token = signs.BY_CASES.set(choose)
    try:
        yield
    finally:
        signs.BY_CASES.reset(token)


class _Case(Domain):
    """The points of a piece at which the open comparisons come out as `answers` says.

    Any further one is taken to be true. `conditions` collects what is known of these points.
    """

    def __init__(self, piece: Domain, answers: list[bool]) -> None:
        self.piece, self.answers, self.asked = piece, answers, 0
        self.conditions: dict[Form, Signs] = {}
        super().__init__(piece.names)

    def polynomial(self, terms: Mapping[Powers, int]) -> Any:
        return self.piece.polynomial(terms)

    def nearby(self, function: RationalFunction) -> Fraction:
        return self.piece.nearby(function)

    def only_point(self) -> Fraction | None:
        return self.piece.only_point()

    def number(self, top: Any, bottom: Any) -> Any:
        return self.own(self.piece.number(top, bottom))

    def own(self, value: Any) -> Any:
        is_function = isinstance(value, RationalFunction)
        return RationalFunction(value.top, value.bottom, self) if is_function else value

    def has_sign(self, top: Any, bottom: Any, wanted: Signs) -> bool:
        answer = self.piece.has_sign(top, bottom, wanted)
        form = Form(signs.as_terms(top * bottom, self))
        if form.parameters and not PROPOSING.get():
            self._note(*_upright(form, wanted), answer)
        return answer

    def choose(self, form: Form, wanted: Signs) -> bool:
        if (simpler := self._on_face(form)) is not None:
            return signs.has_sign(self, simpler, wanted)
        form, wanted = _upright(form, wanted)
        known = self.conditions.get(form, ANY_SIGN)
        if known <= wanted or not known & wanted:
            return known <= wanted
        self.answers += [True] * (self.asked == len(self.answers))
        answer, self.asked = self.answers[self.asked], self.asked + 1
        self._note(form, wanted, answer)
        return answer

    def _note(self, form: Form, wanted: Signs, answer: bool) -> None:
        known = self.conditions.get(form, ANY_SIGN)
        self.conditions[form] = known & wanted if answer else known - wanted

    def _on_face(self, form: Form) -> Form | None:
        """With a parameter less, if the piece lies where a linear condition is tight."""
        is_thin = any(own == ZERO and signs.is_algebraic(x) for x, own in self.conditions.items())
        for condition, own in list(self.conditions.items()) if is_thin else ():
            name, value, _ = solved(condition) or ("", condition, 0)
            if name in form.parameters and 0 in own and signs.has_sign(self, condition, ZERO):
                with suppress(ArithmeticError):  # only where the case has no points
                    return Substitution(name, value, partial(signs.is_positive, self)).whole(form)
        return None


def _upright(form: Form, wanted: Signs) -> tuple[Form, Signs]:
    """The same comparison, written as any positive or negative multiple of it would be."""
    lead = form.top[max(form.top)]
    return Form((form / lead).top), frozenset([sign if lead > 0 else -sign for sign in wanted])


class InCases(Sentence):
    """The sentence, with a verdict that is not decisive wherever all its cases allow that one.

    A piece on which it holds may then have points that miss the assumption, and one that is
    `outside` may have points at which it holds. `obstacles` says where a piece was not settled.
    """

    def __init__(self, sentence: Sentence) -> None:
        vars(self).update(vars(sentence))
        self.obstacles: list[Obstacle] = []
        self.may_apply = False  # at a point of a piece that was said to be outside

    def evaluate(self, bindings: Bindings) -> Instance:
        pieces = [x.domain for x in bindings.values() if isinstance(x, RationalFunction)]
        if not pieces:
            return super().evaluate(bindings)
        cases = list(self._cases(pieces[0], bindings))
        if not cases[0][0].asked:
            return cases[0][1]
        usual: Verdict = "holds" if DECISIVE[self.quantifier] == "fails" else "fails"
        answers = {key: each for _, instance in cases for key, each in instance.answers.items()}
        for case, instance in cases:
            is_against = instance.verdict not in (usual, "outside")
            if is_against and (found := obstacle(case.conditions, case.names)):
                self.blocked(found)
                return Instance("unsettled", (), (), answers)
        fitting = [(case, instance) for case, instance in cases if instance.verdict == usual]
        is_mixed = any(instance.verdict == "outside" for _, instance in cases)
        for case, instance in fitting:
            found = obstacle(case.conditions, case.names) if is_mixed else None
            if not is_mixed or (found and found.meets_them):
                return instance._replace(answers=answers)
            self.may_apply |= bool(found)
        return Instance("outside", (), (), answers)

    def blocked(self, found: Obstacle) -> None:
        self.obstacles.append(found)

    def _cases(self, piece: Domain, bindings: Bindings) -> Iterator[tuple[_Case, Instance]]:
        waiting: list[list[bool]] = [[]]
        for _ in range(CASES):
            given = len(waiting[-1])
            case = _Case(piece, waiting.pop())
            try:
                with deciding_by(case.choose):
                    instance = super().evaluate({x: case.own(v) for x, v in bindings.items()})
            except (InputError, Undecided):
                if not case.asked:
                    raise
                instance = Instance("unsettled", (), (), {})
            yield case, instance
            waiting += [[*case.answers[:place], False] for place in range(given, case.asked)]
            if not waiting:
                return
        raise Undecided(f"its comparisons of logarithms fall into more than {CASES} cases")


@dataclass(frozen=True)
class ByCases(OnParameters):
    """The pieces of `within`, each settled case by case."""

    kind = "by-cases"
    within: OnParameters

    def on_parameters(self, sentence: Sentence) -> Settled:
        verdict = self.within.on_parameters(InCases(sentence)).verdict
        require(verdict != DECISIVE[sentence.quantifier], "a piece goes against the verdict")
        return Settled(verdict, "wherever it applies")


@dataclass(frozen=True)
class AtCrossing(OnParameters):
    """The first open comparison changes sign between the ends, so its sides meet at some point."""

    kind = "at-crossing"
    lower: Fraction
    upper: Fraction
    witness: Witness

    def on_parameters(self, sentence: Sentence) -> Settled:
        cell = self.cell(sentence)
        with answering_from(read_witness(self.witness, cell)):
            verdict = self.instance(sentence, cell).verdict
        place = f"somewhere in {Span(self.lower, self.upper, False, False).text(cell.names[0])}"
        return if_decisive(sentence, verdict, place)

    def cell(self, sentence: Sentence) -> Cell:
        fits = len(sentence.parameters) == 1 and self.lower < self.upper
        require(fits, "a crossing needs one parameter, and an interval of it")
        return Cell(sentence.parameters[0], self.lower, self.upper)

    def instance(self, sentence: Sentence, piece: Domain) -> Instance:
        vanishing: list[Form] = []

        def choose(form: Form, wanted: Signs) -> bool:
            form, wanted = _upright(form, wanted)
            if not vanishing and must_vanish(form, self.lower, self.upper):
                vanishing.append(form)
            if form not in vanishing:
                raise Undecided("another comparison is open at the crossing")
            return 0 in wanted

        with deciding_by(choose):
            return sentence.evaluate(piece.parameters())
