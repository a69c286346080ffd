"""Formulas over facts, at one instance, over a finite space or over real parameters.

The checker lists the space again, in the plainest way and with no use of symmetry.

A piece's witness is the formula 'assumption implies check' or 'assumption and check', with
rational functions for numbers. Pieces have different witnesses and answers, so they are compared
by their questions: what is left of the formula without those.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations_with_replacement, product
from typing import Any, Literal

from blackwell_exact.kernel import limits
from blackwell_exact.kernel.arithmetic import Interval, calculate, show_value
from blackwell_exact.kernel.errors import InvalidCertificate
from blackwell_exact.kernel.facts import Fact, require
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.meter import metered
from blackwell_exact.kernel.numbers import as_text, printable
from blackwell_exact.kernel.rational_functions import Domain
from blackwell_exact.kernel.reading import from_data
from blackwell_exact.kernel.rules.risk import OtherOrder
from blackwell_exact.kernel.writing import to_data

MEMBER_ENTRIES = 400
SHAPES = 1_000

Quantifier = Literal["for_all", "exists"]
Row = tuple[Fraction, ...]

Witness = dict[str, Any]
Verdict = Literal["holds", "fails", "outside", "unsettled"]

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
                bare = self.operator not in ("*", "/", "**") or text.isalnum()
                parts.append(text if bare else f"({text})")
        if self.operator.isalpha() and self.operator not in ("and", "or"):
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
        return f"{self.fact.statement()}\n(Its label, which is not checked, is {self.id!r}.)"


@dataclass(frozen=True)
class RowSet:
    """The rows with entries from `values`, and the laws in multiples of 1/d for each given d."""

    length: int
    values: tuple[Fraction, ...] = ()
    denominators: tuple[int, ...] = ()

    def rows(self, most: int) -> set[Row]:
        require(self.length >= 1 + bool(self.denominators), "a row's length is too small")
        found = set()
        for row in self._each(most):
            found.add(row)
            require(len(found) <= most, "the space has more members than there are cases")
        require(found, "a set of rows is empty")
        return found

    def _each(self, most: int) -> Iterator[Row]:
        yield from product(set(self.values), repeat=self.length)
        for d in set(self.denominators):
            require(1 <= d <= most, "the denominator {} does not fit {} cases", d, most)
            for cuts in combinations_with_replacement(range(d + 1), self.length - 1):
                yield tuple(Fraction(b - a, d) for a, b in zip((0, *cuts), (*cuts, d)))


@dataclass(frozen=True)
class Case:
    """A member and the sentence's truth there. A member that a filter left out has no fact."""

    member: tuple[Row, ...]
    fact: Fact[bool] | None = None


@dataclass(frozen=True)
class Exhausted(Fact[bool]):
    """Every case is true (for_all), or every case is false (exists).

    A member takes one row from each set of one shape. Later variables nest inside the cases.
    """

    kind = "exhausted-space"
    quantifier: Quantifier
    variable: str
    shapes: tuple[tuple[RowSet, ...], ...]
    filters: tuple[str, ...]
    cases: tuple[Case, ...]

    def check(self) -> bool:
        require(self.variable.isidentifier(), "a variable's name is not a plain name")
        self._require_coverage()
        truth = self.quantifier == "for_all"
        for case in self.cases:
            if case.fact is None:
                require(self.filters, "a case has no fact, yet no filter is declared")
            else:
                require(case.fact.established() is truth, "a case's fact is not {}", truth)
        return truth

    def _require_coverage(self) -> None:
        limits.at_most(SHAPES, len(self.shapes), "shapes in a space")
        unseen = {case.member for case in self.cases}
        require(len(unseen) == len(self.cases), "a member has two cases")
        for shape in self.shapes:
            limits.at_most(MEMBER_ENTRIES, sum(abs(s.length) for s in shape), "entries in a member")
            for member in product(*[row_set.rows(len(unseen)) for row_set in shape]):
                require(member in unseen, "a member of the space has no case")
                unseen.remove(member)
        require(not unseen, "a case lies outside the space")

    def statement(self) -> str:
        levels = list(self._levels())
        cases = [case for level in levels for case in level.cases]
        left_out = sum(case.fact is None for case in cases)
        settled = sum(not isinstance(case.fact, Exhausted) for case in cases) - left_out
        names = ", ".join(dict.fromkeys(level.variable for level in levels))
        filters = "; ".join(dict.fromkeys(text for level in levels for text in level.filters))
        return (
            f"the cases cover every choice of {names} from the recorded spaces, and the "
            f"facts of all {settled:,} instances are {'true' if self.established() else 'false'}\n"
            + f"not confirmed: that a filter ({printable(filters)}) rightly left out {left_out:,}\n"
            * bool(left_out)
            + "not confirmed: that the recorded spaces are the claim's, and that each fact is the "
            "claim's sentence at its member"
        )

    def _levels(self) -> Iterator["Exhausted"]:
        yield self
        for case in self.cases:
            if isinstance(case.fact, Exhausted):
                yield from case.fact._levels()


DECISIVE: dict[Quantifier, Verdict] = {"for_all": "fails", "exists": "holds"}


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
