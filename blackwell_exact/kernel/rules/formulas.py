"""Formulas over facts, as the certificates of claims from release 0.1 hold them.

They do not hold their claim, so they print as what they do prove. Only `operation` is still
written, for arithmetic on real numbers in Python.

A piece's witness is the formula 'assumption implies check' or 'assumption and check', with
rational functions for numbers. Pieces have different witnesses and answers, so they are compared
by their questions: what is left of the formula without those.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal, get_args

from blackwell_exact.kernel.arithmetic import Interval, calculate, shortened, show_value
from blackwell_exact.kernel.facts import Fact, require
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import metered
from blackwell_exact.kernel.numbers import Symbolic, as_text
from blackwell_exact.kernel.polynomials import Point
from blackwell_exact.kernel.rational_functions import Domain
from blackwell_exact.kernel.rules.parametric import (
    Cell,
    Monomial,
    Partition,
    SignCondition,
    cells_of,
    conditions_text,
    point_text,
    require_rising,
    signed_pieces,
)
from blackwell_exact.kernel.rules.reals import read_fact
from blackwell_exact.kernel.rules.risk import OtherOrder
from blackwell_exact.kernel.rules.search import DECISIVE, Exhausted, Quantifier, Verdict
from blackwell_exact.kernel.writing import to_data

Witness = dict[str, Any]

# The value that lets an operation ignore any further operands.
_STOPS_AT = {"and": False, "or": True, "implies": True}
# By kind of fact: the question that it answers, and the fields that pose it. A fact of any other
# kind is taken whole, so that it agrees only with itself.
QUESTIONS = {
    "garbling": "dominates P Q",
    "separation": "dominates P Q",
    "curve-above": "dominates P Q",
    "deficiency": "deficiency P Q",
    "curve-gap": "deficiency P Q",
    "bayes-risk": "risk P loss prior",
    "minimax-risk": "minimax_risk P loss",
    "value-of-information": "value_of_information P loss prior",
    "best-power": "best_power P size",
    "hockey-stick": "hockey_stick P gamma",
    "class-garbling": "dominates_within P Q within",
    "class-separation": "dominates_within P Q within",
    "no-subset-sums": "dominates_within P Q within",
    "class-deficiency": "deficiency_within P Q within prior",
    "stitching-penalty": "penalty problem",
    "stitching-part": "part_of_penalty part penalty",
    "reproduction": "reproduces maps",
}
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_PLAIN = re.compile(r'"(?:[\w */+-]|\([\w */+-]*+\))*+"')  # words, or a rational function


@dataclass(frozen=True)
class Word(Fact[str]):
    """A constant word, such as the name of a relation."""

    kind = "word"
    text: str

    def check(self) -> str:
        return self.text

    def statement(self) -> str:
        return f"nothing: this is only the word {self.text!r}"


@dataclass(frozen=True)
class Operation(Fact[Any]):
    kind = "operation"
    operator: str
    operands: tuple[Fact[Any] | Fraction | bool | Matrix, ...]

    @metered()
    def check(self) -> Any:
        is_quantified = any(isinstance(each, Exhausted) for each in self.operands)
        require(not is_quantified, "a finite space cannot stand inside a formula")
        values = [each.established() if isinstance(each, Fact) else each for each in self.operands]
        return calculate(self.operator, values)

    def statement(self) -> str:
        leaves: list[Fact[Any]] = []
        head = f"{self._formula(leaves)} is {show_value(self.established())}"
        where = [
            f"  #{number} is {show_value(leaf.established())}: {leaf.statement()}"
            for number, leaf in enumerate(leaves, 1)
        ]
        return "\n".join([head + ", where" * bool(where), *where])

    def _binds(self, number: Any) -> bool:
        """Could the operator seem to take only part of it? A sum of one term has no brackets."""
        if self.operator == "+":
            return len(self.operands) == 1
        is_subtracted = self.operator == "-" and isinstance(number, Symbolic)
        return is_subtracted or self.operator in ("*", "/", "**")

    def _formula(self, leaves: list[Fact[Any]]) -> str:
        parts = []
        for operand in self.operands:
            if isinstance(operand, Operation):
                parts.append(operand._formula(leaves))
            elif isinstance(operand, Fact) and not isinstance(operand, Word):
                leaves.append(operand)
                parts.append(f"#{len(leaves)}")
            else:
                text = show_value(operand.text if isinstance(operand, Word) else operand)
                binds = self._binds(operand) and not text.isalnum()
                parts.append(f"({text})" if binds else text)
        if self.operator[0].isalpha() and self.operator not in ("and", "or"):
            return f"{self.operator}({', '.join(parts)})"
        return parts[0] if len(parts) == 1 else f"({f' {self.operator} '.join(parts)})"


@dataclass(frozen=True)
class ClaimVerdict(Fact[bool]):
    """Ties a verdict to the fact that settles it. The id is a label, and proves nothing."""

    kind = "claim"
    id: str
    verdict: Literal["proved", "refuted"]
    fact: Fact[Any]

    def check(self) -> bool:
        truth, found = self.verdict == "proved", self.fact.established()
        require(found is truth, "the claim is not {}: it is {}", self.verdict, show_value(found))
        return truth

    def statement(self) -> str:
        fact, label = self.fact, f"(Its label, which is not checked, is {self.id!r}.)"
        if isinstance(fact, Operation) and fact.operator == "implies" and not _first_value(fact):
            label = f"That holds only because the assumption is false: it proves nothing.\n{label}"
        return f"{fact.statement()}\n{label}"


@dataclass(frozen=True)
class Question:
    head: str
    parts: tuple["Question", ...] = ()
    cut_short: bool = False  # further parts would not have changed the answer

    def merge(self, other: "Question") -> "Question | None":
        """The question that both answer, if there is one."""
        short, long = sorted((self, other), key=lambda each: (len(each.parts), not each.cut_short))
        if short.head != long.head or not (short.cut_short or len(short.parts) == len(long.parts)):
            return None
        parts = tuple(filter(None, map(Question.merge, short.parts, long.parts)))
        if len(parts) < len(short.parts):
            return None
        return Question(long.head, parts + long.parts[len(parts) :], long.cut_short)

    def __str__(self) -> str:
        if self.head == "assuming":
            return ", ".join([f"assuming {self.parts[0]}", *map(str, self.parts[1:])])
        if self.head in ("and", "or") and len(self.parts) == 1:
            return f"({self.parts[0]})" if self.parts[0]._is_infix() else str(self.parts[0])
        if not self._is_infix():
            return self.head + f"({', '.join(map(str, self.parts))})" * bool(self.parts)
        return f" {self.head} ".join(map(self._operand_text, self.parts))

    def _operand_text(self, part: "Question") -> str:
        binds_tighter = self.head in ("*", "/", "**", "-") and not part.head.isalnum()
        return f"({part})" if part._is_infix() or (binds_tighter and not part.parts) else str(part)

    def _is_infix(self) -> bool:
        is_connective = self.head in (*_STOPS_AT, "iff")
        return len(self.parts) > 1 and (is_connective or not self.head[0].isalpha())


def question_of(item: Any) -> Question:
    if not isinstance(item, Fact):
        return Question(_STRING.sub(_unquoted, json.dumps(to_data(item), ensure_ascii=False)))
    fact: Any = item
    if isinstance(fact, Operation):
        if fact.operator in ("lower", "upper") and isinstance(_first_value(fact), Interval):
            return Question(as_text(fact.established()))  # another witness has another bound
        stops = fact.operator in _STOPS_AT and fact.established() is _STOPS_AT[fact.operator]
        return Question(fact.operator, tuple(map(question_of, fact.operands)), stops)
    if fact.kind == "word":
        return Question(repr(fact.text))
    if fact.kind == "relation":
        return Question("compare", question_of(fact.forward).parts)
    if isinstance(fact, OtherOrder):
        family = [fact.family] if hasattr(fact, "family") else []
        parts = fact.P, fact.Q, fact.sense(), *family
        return Question("dominates", tuple(map(question_of, parts)))
    if fact.kind not in QUESTIONS:
        return Question(fact.kind, (question_of(to_data(fact)),))
    name, *fields = QUESTIONS[fact.kind].split() + ["prior"] * getattr(fact, "weighted", False)
    return Question(name, tuple(question_of(getattr(fact, field)) for field in fields))


def _unquoted(string: re.Match[str]) -> str:
    """Other text keeps its quotes, so that a label cannot pose as a part of the statement."""
    return string[0][1:-1] if _PLAIN.fullmatch(string[0]) else string[0]


def _first_value(formula: Operation) -> Any:
    first = formula.operands[0]
    return first.established() if isinstance(first, Fact) else first


def verdict_of(formula: Any) -> Verdict:
    is_claim = getattr(formula, "operator", "") in ("implies", "and") and len(formula.operands) <= 2
    require(is_claim, "a piece's witness is not an assumption followed by a check")
    truth, met = formula.established(), _first_value(formula)
    if met is None or truth is None:
        return "unsettled"
    return "outside" if not met else "holds" if truth else "fails"


def read_piece(witness: Witness, domain: Domain) -> tuple[Verdict, Question]:
    formula = read_fact(witness, domain.read)
    verdict = verdict_of(formula)
    return verdict, Question("assuming", question_of(formula).parts, verdict == "outside")


def statements_of(questions: Sequence[Question | None]) -> tuple[tuple[str, ...], list[int | None]]:
    """The distinct statements, and which one each piece is about."""
    distinct: list[Question] = []
    cases = [_place(question, distinct) if question else None for question in questions]
    return tuple(map(str, distinct)), cases


def _place(question: Question, distinct: list[Question]) -> int:
    for index, known in enumerate(distinct):
        if both := known.merge(question):
            distinct[index] = both
            return index
    distinct.append(question)
    return len(distinct) - 1


def read_pieces(
    witnesses: Sequence[Witness | None], domains: Sequence[Domain], statements: tuple[str, ...]
) -> tuple[tuple[Verdict, ...], tuple[int | None, ...]]:
    """Each piece's verdict, and its place among the statements."""
    pairs = zip(witnesses, domains)
    read = [None if witness is None else read_piece(witness, domain) for witness, domain in pairs]
    found, cases = statements_of([piece and piece[1] for piece in read])
    require(found == statements, "the pieces are not about the statements given")
    return tuple(piece[0] if piece else "unsettled" for piece in read), tuple(cases)


@dataclass(frozen=True)
class TruthSetFact(Fact[Partition]):
    """Nothing is said of a piece that has no witness."""

    kind = "truth-set"
    parameter: str
    statements: tuple[str, ...]
    cuts: tuple[Point, ...]
    pieces: tuple[Witness | None, ...]

    @metered()
    def check(self) -> Partition:
        cells = cells_of(self.parameter, self.cuts, len(self.pieces))
        verdicts, cases = read_pieces(self.pieces, cells, self.statements)
        return Partition(self.parameter, self.cuts, verdicts, cases)

    def statement(self) -> str:
        found = self.established()
        parts = []
        for case, text in enumerate(self.statements):
            if len(self.statements) > 1:
                parts.append(f"Only for {found.where(*get_args(Verdict), case=case)}:")
            holds, fails = found.where("holds", case=case), found.where("fails", case=case)
            parts.append(f"{shortened(text)}\n  holds for {holds}, and fails for {fails}.")
        if unsettled := found.where("unsettled"):
            parts.append(f"Nothing is said for {unsettled}.")
        return "\n".join(parts)


@dataclass(frozen=True)
class RegionFact(Fact[bool]):
    """Establishes whether the claim holds for all, or for some, values that meet its assumption."""

    kind = "region"
    quantifier: Quantifier
    truth_set: TruthSetFact

    def check(self) -> bool:
        found = self.truth_set.established()
        if DECISIVE[self.quantifier] in found.verdicts:
            return self.quantifier == "exists"
        require("unsettled" not in found.verdicts, "a piece of the range has no witness")
        return self.quantifier == "for_all"

    def statement(self) -> str:
        amount = "every" if self.quantifier == "for_all" else "some"
        verb = "true" if self.established() else "false"
        values = f"{amount} real {self.truth_set.parameter} that meets the assumption"
        subject = "this" if len(self.truth_set.statements) == 1 else "the statement made there"
        return f"{self.truth_set.statement()}\nSo it is {verb} that for {values}, {subject} holds."


@dataclass(frozen=True)
class AlgebraicInstance(Fact[bool]):
    """Establishes whether a claim holds where the parameter is one algebraic number."""

    kind = "algebraic-instance"
    parameter: str
    value: Point
    witness: Witness

    def _read(self) -> tuple[Verdict, Question]:
        return read_piece(self.witness, Cell(self.parameter, self.value, self.value))

    @metered()
    def check(self) -> bool:
        require_rising([self.value])
        verdict, _ = self._read()
        require(verdict in ("holds", "fails"), "the claim is {} at this point", verdict)
        return verdict == "holds"

    def statement(self) -> str:
        verdict, question = self._read()
        place = f"{self.parameter} = {point_text(self.value)}"
        return f"{shortened(str(question))}\n  {verdict} for {place}."


@dataclass(frozen=True)
class Piece:
    conditions: tuple[SignCondition, ...]
    witness: Witness


@dataclass(frozen=True)
class Cover(Fact[bool]):
    """Establishes that a claim holds wherever its assumption is met, or that it holds nowhere."""

    kind = "region-cover"
    quantifier: Quantifier
    parameters: tuple[str, ...]
    statements: tuple[str, ...]
    factors: tuple[str, ...]
    pieces: tuple[Piece, ...]
    identities: tuple[tuple[Monomial, ...], ...]

    @metered()
    def check(self) -> bool:
        agree = {DECISIVE[self.quantifier], "unsettled"}.isdisjoint(self._read()[0])
        require(agree, "a piece's witness does not bear the statement out")
        return self.quantifier == "for_all"

    def _read(self) -> tuple[Sequence[Verdict], Sequence[int | None]]:
        conditions = [piece.conditions for piece in self.pieces]
        domains = signed_pieces(self.parameters, self.factors, conditions, self.identities)
        return read_pieces([piece.witness for piece in self.pieces], domains, self.statements)

    def statement(self) -> str:
        verb = "holds" if self.quantifier == "for_all" else "fails"
        everywhere = f"\n  {verb} for all real {', '.join(self.parameters)}"
        if len(self.statements) == 1:
            return f"{shortened(self.statements[0])}{everywhere}."
        places: list[list[str]] = [[] for _ in self.statements]
        for piece, case in zip(self.pieces, self._read()[1]):
            places[case or 0].append(conditions_text(self.factors, piece.conditions))
        return "\n".join(
            f"{shortened(text)}{everywhere} with {shortened(', or with '.join(own))}."
            for text, own in zip(self.statements, places)
        )
