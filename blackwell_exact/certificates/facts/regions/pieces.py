"""One piece of a region: its verdict, and the statement that the verdict is about.

A piece's witness is the formula 'assumption implies check' or 'assumption and check', with
rational functions for numbers. Pieces have different witnesses and answers, so they are compared
by their questions: what is left of the formula without those.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from blackwell_exact.certificates.algebra.rational_functions import Domain
from blackwell_exact.certificates.checker import Fact, Interval, require
from blackwell_exact.certificates.facts.formula import Operation
from blackwell_exact.certificates.facts.spaces import Quantifier
from blackwell_exact.certificates.facts.weaker.base import OtherOrder
from blackwell_exact.certificates.format import from_data, to_data
from blackwell_exact.errors import InvalidCertificate
from blackwell_exact.model.numbers import as_text

Witness = dict[str, Any]
Verdict = Literal["holds", "fails", "outside", "unsettled"]
DECISIVE: dict[Quantifier, Verdict] = {"for_all": "fails", "exists": "holds"}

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
_LONGEST_SHOWN = 2_000
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')
_PLAIN = re.compile(r'"(?:[\w */+-]|\([\w */+-]*+\))*+"')  # words, or a rational function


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
    try:
        formula = from_data(Fact, witness, domain.read)
        verdict = verdict_of(formula)
    except (TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InvalidCertificate(f"a witness cannot take a parameter there ({error})") from None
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


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}... (cut short here)"
