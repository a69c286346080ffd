"""Certificates that hold their claim, and are checked by evaluating its text with no search.

Each word that needs a witness finds it among the certificate's answers. For a quantified claim, an
`Argument` says at which members, points or pieces the text is to be evaluated.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from blackwell_exact.errors import InputError, InvalidCertificate, Undecided
from blackwell_exact.kernel.arithmetic import shortened
from blackwell_exact.kernel.facts import Fact, require
from blackwell_exact.kernel.meter import metered
from blackwell_exact.kernel.numbers import printable, show
from blackwell_exact.kernel.polynomials import Point, Polynomial
from blackwell_exact.kernel.rational_functions import Domain
from blackwell_exact.kernel.reading import from_data
from blackwell_exact.kernel.rules.parametric import (
    Cell,
    Monomial,
    Partition,
    SignCondition,
    cells_of,
    point_text,
    require_rising,
    signed_pieces,
)
from blackwell_exact.kernel.rules.reals import has_parameter
from blackwell_exact.kernel.rules.search import DECISIVE, Verdict, combined
from blackwell_exact.kernel.writing import to_data
from blackwell_exact.language import theorems as theorems
from blackwell_exact.language.arguments import (
    Argument,
    Codes,
    OnParameters,
    Settled,
    choices,
    if_decisive,
    member_at,
    refuse_intervals,
    require_meaning,
)
from blackwell_exact.language.expressions import compiled
from blackwell_exact.language.run import RUN, Access, Answer, Reading, Run, answering_from, noted
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.sentence import Bindings, Claim, Instance, Sentence
from blackwell_exact.language.syntax import from_one_line, one_line

Witness = dict[str, Any]  # a `Piece`'s answers as JSON, since their numbers are rational functions


@dataclass(frozen=True)
class _Answers:
    answers: tuple[Answer, ...]


def witness_of(instance: Instance) -> Witness:
    witness: Witness = to_data(_Answers(tuple(instance.answers.values())))
    return witness


def read_witness(witness: Witness, domain: Domain) -> Sequence[Answer]:
    """Its answers, confirmed at every point of the domain.

    A value with no parameter may be kept for other pieces. So its fact must have none either, or it
    would be confirmed on this domain alone, which may be one point or empty.
    """
    try:
        with metered(afresh=True):
            answers = from_data(_Answers, witness, domain.read).answers
            for fact in (answer.inner for answer in answers):
                is_apt = has_parameter(fact.question()) or not has_parameter(fact)
                require(is_apt, "a witness has a parameter, and its question has none")
            return _confirmed(answers)
    except (TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InvalidCertificate(f"a witness cannot take a parameter there ({error})") from None


def _confirmed(answers: Sequence[Answer]) -> Sequence[Answer]:
    for answer in answers:
        require(answer.fact.asks, "a fact of kind {} answers no word", answer.fact.kind)
        answer.fact.established()
    return answers


def _on_piece(sentence: Sentence, witness: Witness, domain: Domain, values: Bindings) -> Verdict:
    with answering_from(read_witness(witness, domain)):
        return sentence.evaluate(values).verdict


@dataclass(frozen=True)
class AtPoint(OnParameters):
    """Each parameter is a polynomial, constant term first, in one real algebraic number."""

    kind = "at-point"
    coordinates: tuple[tuple[Fraction, ...], ...]
    at: Point
    witness: Witness

    def on_parameters(self, sentence: Sentence) -> Settled:
        names = sentence.parameters
        require(len(self.coordinates) == len(names), "the point does not fit the parameters")
        with metered(afresh=True):
            require_rising([self.at])
            cell = Cell("t", self.at, self.at)
            t = cell.read("t")
            values = {x: Polynomial.of(c)(t) + Fraction(0) for x, c in zip(names, self.coordinates)}
        where = ", ".join(f"{name} = {show(value)}" for name, value in values.items())
        if any(type(value) is not Fraction for value in values.values()):
            where += f", where t = {point_text(self.at)}"
        return if_decisive(sentence, _on_piece(sentence, self.witness, cell, values), f"at {where}")


@dataclass(frozen=True)
class OnLine(OnParameters):
    """A piece for each cut and each interval. Of one with no witness, nothing is said."""

    kind = "on-line"
    cuts: tuple[Point, ...]
    pieces: tuple[Witness | None, ...]

    def partition(self, sentence: Sentence) -> Partition:
        require(len(sentence.parameters) == 1, "a line has one parameter")
        (name,) = sentence.parameters
        with metered(afresh=True):
            cells = cells_of(name, self.cuts, len(self.pieces))
        verdicts: list[Verdict] = [
            "unsettled" if piece is None else _on_piece(sentence, piece, cell, cell.parameters())
            for piece, cell in zip(self.pieces, cells)
        ]
        return Partition(name, self.cuts, tuple(verdicts))

    def on_parameters(self, sentence: Sentence) -> Settled:
        found = self.partition(sentence)
        verdict = combined(sentence.quantifier, found.verdicts)
        return Settled(verdict, f"for {found.where(verdict)}")


@dataclass(frozen=True)
class OnCover(OnParameters):
    """Pieces, each cut out by the signs of the factors, that hold every point between them."""

    kind = "on-cover"
    factors: tuple[str, ...]
    pieces: tuple[tuple[tuple[SignCondition, ...], Witness], ...]
    identities: tuple[tuple[Monomial, ...], ...]

    def on_parameters(
        self, sentence: Sentence, excused: Sequence[Sequence[SignCondition]] = ()
    ) -> Settled:
        conditions = [each for each, _ in self.pieces]
        with metered(afresh=True):
            domains = signed_pieces(
                sentence.parameters, self.factors, conditions, self.identities, excused
            )
        verdicts = [
            _on_piece(sentence, witness, domain, domain.parameters())
            for (_, witness), domain in zip(self.pieces, domains)
        ]
        # A piece may be empty, so it can show neither an example nor a counterexample.
        require(DECISIVE[sentence.quantifier] not in verdicts, "a piece goes against the verdict")
        return Settled(combined(sentence.quantifier, verdicts), "wherever it applies")


def _at_members(sentence: Sentence, values: Bindings, within: Argument | None) -> Settled:
    require(bool(within) == bool(sentence.parameters), "only real parameters take an argument")
    if within is None:
        return Settled(sentence.evaluate(values).verdict, "")
    verdict, where = within.settle(sentence.at(values))
    return Settled(verdict, f", {where}")


@dataclass(frozen=True)
class AtMember(Argument):
    """One member of each space: an example, or a counterexample."""

    kind = "at-member"
    member: Codes
    within: OnParameters | None

    def settle(self, sentence: Sentence) -> Settled:
        require(len(self.member) == len(sentence.members) > 0, "the member does not fit the spaces")
        values: Bindings = {}
        shown = []
        for name, code in zip(sentence.members, self.member):
            value, described = member_at(sentence, name, values, code)
            values = values | {name: value}
            shown.append(f"{name} = {described}")
        verdict, where = _at_members(sentence, values, self.within)
        refuse_intervals(sentence, [values], require_meaning)
        return if_decisive(sentence, verdict, f"at {', '.join(shown)}{where}")


@dataclass(frozen=True)
class EveryMember(Argument):
    """The spaces are listed again in the plainest way. With real parameters, each has a case."""

    kind = "every-member"
    cases: tuple[tuple[Codes, OnParameters], ...] = ()

    def settle(self, sentence: Sentence) -> Settled:
        require(sentence.members, "the claim has no finite space")
        cases = dict(self.cases)
        instances = [(x, cases.get(codes)) for codes, x in choices(sentence, [*sentence.members])]
        verdicts = [_at_members(sentence, *each).verdict for each in instances]
        refuse_intervals(sentence, [x for x, _ in instances], require_meaning, at_any=True)
        verdict = combined(sentence.quantifier, verdicts)
        count = (
            f"{verdicts.count(verdict):,} of the {len(verdicts):,} members of these finite spaces"
        )
        return Settled(
            verdict, f"on {count}" + "; the rest miss the assumption" * ("outside" in verdicts)
        )


@dataclass(frozen=True)
class Wording:
    """A claim as it was written, with the definitions that it uses."""

    let: tuple[tuple[str, str], ...]
    quantifier: Literal["", "for_all", "exists"]
    binders: tuple[str, ...]
    assume: tuple[str, ...]
    check: tuple[str, ...]

    @classmethod
    def of(cls, sentence: Sentence) -> "Wording":
        claim = sentence.claim
        used = sentence.definitions(sentence.expressions())
        let = tuple((name, one_line(written.source)) for name, written in used.items())
        binders, assume, check = (
            tuple(x.source.strip() for x in part)
            for part in (claim.binders, claim.assume, claim.check)
        )
        return cls(let, sentence.quantifier if binders else "", binders, assume, check)

    def sentence(self) -> Sentence:
        let = {name: from_one_line(text, compiled) for name, text in self.let}
        require(len(let) == len(self.let), "a name is defined twice")
        require(all(map(str.isidentifier, let)), "a definition's name is not a plain name")
        fits = self.check and bool(self.quantifier) == bool(self.binders)
        require(fits, "a claim needs a check, and binders exactly if it has a quantifier")
        claim = Claim.of(let, self.quantifier, self.binders, self.assume, self.check)
        return Sentence(claim, Scope(None, {}))

    def lines(self) -> list[str]:
        lines = [f"let {name} = {text}" for name, text in self.let]
        lines += [f"{self.quantifier.replace('_', ' ')} {text}" for text in self.binders]
        lines += [f"assume {text}" for text in self.assume] + [f"check {x}" for x in self.check]
        return [_shown(line) for line in lines]


def _shown(text: str) -> str:
    return printable(shortened(text.replace("\n", " ")))


@contextmanager
def _replaying(
    answers: Sequence[Answer], readings: Sequence[Reading], access: Access | None
) -> Iterator[Run]:
    token = RUN.set(run := Run(access, {reading.request: reading for reading in readings}))
    try:
        with answering_from(_confirmed(answers)):
            yield run
    except (InputError, Undecided, RecursionError) as error:
        raise InvalidCertificate(f"the claim cannot be evaluated: {error}") from None
    finally:
        RUN.reset(token)


def _reservations(run: Run) -> list[str]:
    """What the reader must know beyond the wording, such as the tables that were read."""
    lines = []
    for text, note in run.notes.items():
        if isinstance(note, Reading):
            lines += note.lines()
        elif note in ("scope", "witness", "pair"):
            lines.append(f"It concerns {text}.")
        elif note == "grid":
            lines.append(f"Part of it runs over a finite space only: {text}.")
    return list(map(_shown, lines))


@dataclass(frozen=True)
class StatedClaim(Fact[bool]):
    """Establishes whether the wording is true. Its id, file, says and expect are only labels."""

    kind = "stated-claim"
    id: str
    file: str
    says: str
    expect: str
    wording: Wording
    verdict: Literal["proved", "refuted"]
    argument: Argument | None
    answers: tuple[Answer, ...] = ()
    readings: tuple[Reading, ...] = ()

    def check(self) -> bool:
        self.__dict__["_found"] = self.confirm(None)
        return self.verdict == "proved"

    def confirm(self, access: Access | None) -> list[str]:
        """With access to the claim's folder, its data files must also read as they did."""
        with _replaying(self.answers, self.readings, access) as run:
            sentence = self.wording.sentence()
            fits = bool(self.argument) == bool(sentence.variables)
            require(fits, "a claim takes an argument exactly if it has a quantifier")
            if self.argument:
                verdict, where = self.argument.settle(sentence)
            else:
                verdict, where = sentence.evaluate({}).verdict, ""
        reason = {"outside": "nothing meets its assumption", "unsettled": run.unanswered}
        wanted = "holds" if self.verdict == "proved" else "fails"
        failure = "the claim is not {}: {}"
        require(verdict == wanted, failure, self.verdict, reason.get(verdict, f"it {verdict}"))
        self.__dict__["_pairs"] = noted(run, "pair")
        return [*[_shown(f"It {verdict} {where}.")] * bool(where), *_reservations(run)]

    def takes_a_pair_as_a_list(self) -> bool:
        """As in `n in [1, 2]`. Only an audit can tell for sure that this is no interval."""
        self.established()
        return bool(self.__dict__["_pairs"])

    def statement(self) -> str:
        says = [_shown(f'Its description, which is not checked: "{self.says}"')] * bool(self.says)
        lines = [f"  {line}" for line in self.wording.lines()]
        verdict = self.verdict + ", as expected" * (self.verdict == self.expect == "refuted")
        return "\n".join(
            [f"{_shown(self.id)} is {verdict}:", *lines, *self.__dict__["_found"], *says]
        )


@dataclass(frozen=True)
class StatedTruthSet(Fact[Partition]):
    """Establishes where the wording holds, and where it fails, along its one parameter."""

    kind = "stated-truth-set"
    wording: Wording
    line: OnLine
    readings: tuple[Reading, ...] = ()

    def check(self) -> Partition:
        with _replaying((), self.readings, None) as run:
            sentence = self.wording.sentence()
            require(not sentence.members, "a truth set has no finite space")
            found = self.line.partition(sentence)
        self.__dict__["_found"] = _reservations(run)
        return found

    def statement(self) -> str:
        found = self.established()
        lines = [x.removeprefix("for all ") for x in self.wording.lines()]
        lines.append(f"It holds for {found.where('holds')}, and fails for {found.where('fails')}.")
        if unsettled := found.where("unsettled"):
            lines.append(f"Nothing is said for {unsettled}.")
        return "\n".join([*lines, *self.__dict__["_found"]])
