"""Lean proofs of Boolean combinations and of arithmetic, from proofs about their parts."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, reduce
from typing import Any, NamedTuple

from blackwell_exact.errors import InputError, InvalidCertificate, Undecided
from blackwell_exact.kernel.arithmetic import calculate
from blackwell_exact.kernel.numbers import as_text
from blackwell_exact.kernel.rules.terms import COMPARISONS, Term, make
from blackwell_exact.lean.data import Data, numbered
from blackwell_exact.lean.reading import negation
from blackwell_exact.lean.statements import Speller, nested, size_of

CHECK = "(by decide +kernel)"

_COMPARED = 51  # how tightly a side of a comparison must bind
_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/": "div"}
_ORDERED = {"<": "lt", ">": "lt", "<=": "le", ">=": "le", "==": "eq"}


class Shown(NamedTuple):
    """What a term comes to, and a Lean proof of that."""

    value: Any
    proof: str


def applied(lemma: str, *arguments: Shown | str) -> str:
    given = [each.proof if isinstance(each, Shown) else each for each in arguments]
    return f"({' '.join([lemma, *given])})"


def unfolded(term: Term) -> Term | None:
    """What Lean defines the word to be."""
    word, parts = term.word, term.parts

    def of(word: str, *parts: Term) -> Term:
        return Term(word, "truth" if word in ("dominates", "and") else "number", parts)

    if word in ("equivalent", "strictly_dominates", "incomparable"):
        both = of("dominates", *parts), of("dominates", *parts[::-1])
        denied = word == "incomparable", word != "equivalent"
        return of("and", *[negation(x) if no else x for x, no in zip(both, denied)])
    if word in ("distance", "weighted_distance"):
        pairs = parts, (parts[1], parts[0], *parts[2:])
        return of("max", *[of(word.replace("distance", "deficiency"), *each) for each in pairs])
    if word == "value_of_information":
        blind = make("blank", size_of(parts[0]))
        return of("-", of("risk", blind, parts[1]), of("risk", *parts))
    if word == "markov":
        return Term("independent", "truth", [parts[0], parts[2], parts[1]])
    if word in ("penalty", "stitch_slack", "information_gap", "head_slack"):
        A = parts[word != "head_slack"]
        own, best = of("own_loss", A), of("stitched_loss", *parts)
        floors = [of("task_risk", A, each) for each in (parts[0], make("bottom", A))]
        sides = {
            "penalty": (best, own),
            "stitch_slack": (best, floors[0]),
            "head_slack": (own, floors[1]),
        }
        return of("-", *sides.get(word, floors))
    return None


class Logic:
    """`facts` collects a Lean theorem for each word that it has settled.

    A word is settled by the method of its name.
    """

    def __init__(self, data: Data) -> None:
        self.data, self.spell = data, Speller(data)
        self.facts: list[str] = []
        self.reasons: dict[Term, str] = {}  # why a truth was not stated
        self.show: Callable[[Term], Shown] = cache(self._show)

    def fact(self, statement: str, proof: str) -> str:
        name = numbered("fact", len(self.facts) + 1)
        self.facts.append(f"theorem {name} : {statement} :=\n  {proof}")
        return name

    def _show(self, term: Term) -> Shown:
        """For a truth, a proof of it or of its negation. Else, that it is certain fractions."""
        term = self.data.bound.get(term, term)
        if meaning := unfolded(term):
            return self.show(meaning)
        if term.word in COMPARISONS:
            return self._comparison(term)
        if term.word in (*_OPERATORS, "min", "max", "neg", "abs", "**"):
            return self._arithmetic(term)
        method = getattr(self, "_times" if term.word == "@" else f"_{term.word}", None)
        if method is None:
            missing = f"the export has no proof yet for {term.word} on given data"
            raise Undecided(self.reasons.get(term, missing))
        try:
            found: Shown = method(term, *term.parts)
        except (InputError, InvalidCertificate) as error:  # in a part that evaluation skipped
            raise Undecided(str(error)) from None
        return found

    def _truth(self, term: Term, value: bool, proof: str) -> Shown:
        return Shown(value, self.fact(self.spell(term if value else negation(term)), proof))

    def _amount(self, term: Term, value: Fraction, proof: str) -> Shown:
        statement = f"{self.spell(term, _COMPARED)} = rational ({as_text(value)})"
        return Shown(value, self.fact(statement, f"is_value {proof} {CHECK}"))

    def _decided(self, term: Term, value: bool, iff: str) -> Shown:
        return self._truth(term, value, f"{iff}.2 {CHECK}" if value else f"mt {iff}.1 {CHECK}")

    # Logic

    def _not(self, term: Term, part: Term) -> Shown:
        value, proof = self.show(part)
        return Shown(not value, applied("not_not_intro", proof) if value else proof)

    def _first(self, parts: Sequence[Term], wanted: Sequence[bool]) -> int | None:
        """The place of a part with its wanted truth. Others need not be settled then."""
        failure = None
        for place, (part, truth) in enumerate(zip(parts, wanted)):
            try:
                if self.show(part).value == truth:
                    return place
            except Undecided as reason:
                failure = failure or reason
        if failure:
            raise failure
        return None

    def _and(self, term: Term, *parts: Term) -> Shown:
        place = self._first(parts, [False] * len(parts))
        if place is None:
            proofs = [self.show(part).proof for part in parts] or ["trivial"]
            return Shown(True, f"⟨{', '.join(proofs)}⟩" if proofs[1:] else proofs[0])
        path = ".2" * place + ".1" * (place < len(parts) - 1)
        return Shown(False, f"(fun h => absurd h{path} {self._named(parts[place])})")

    def _or(self, term: Term, *parts: Term) -> Shown:
        place = self._first(parts, [True] * len(parts))
        if place is None:
            proofs = [self.show(part).proof for part in parts] or ["not_false"]
            return Shown(False, reduce(lambda rest, x: f"(not_or.2 ⟨{x}, {rest}⟩)", proofs[::-1]))
        steps = ["Or.inl"] * (place < len(parts) - 1) + ["Or.inr"] * place
        return Shown(
            True, reduce(lambda x, step: applied(step, x), steps, self.show(parts[place]).proof)
        )

    def _named(self, term: Term) -> str:
        """A proof with no expected type to go by, since ⟨ ⟩ needs one."""
        proof = self.show(term).proof
        return proof if proof.startswith("fact") else f"(by exact {proof})"

    def settled(self, term: Term, truth: bool) -> str:
        """A proof that it has the truth that the certificate gives it."""
        if self.show(term).value != truth:
            raise Undecided("as Lean would read it, its verdict differs; please report this")
        return self._named(term)

    def _implies(self, term: Term, premise: Term, conclusion: Term) -> Shown:
        place = self._first([premise, conclusion], [False, True])
        if place is None:
            return Shown(
                False, f"(fun h => absurd (h {self._named(premise)}) {self._named(conclusion)})"
            )
        if place == 0:
            return Shown(True, f"(fun h => absurd h {self._named(premise)})")
        return Shown(True, f"(fun _ => {self.show(conclusion).proof})")

    def _iff(self, term: Term, *parts: Term) -> Shown:
        first, second = map(self.show, parts)
        if first.value == second.value:
            return Shown(True, applied(f"iff_of_{str(first.value).lower()}", first, second))
        yes, no = map(self._named, parts if first.value else parts[::-1])
        return Shown(False, f"(fun h => absurd (h.{2 - first.value} {yes}) {no})")

    # Numbers

    def _comparison(self, term: Term) -> Shown:
        if term.word == "!=":
            return self.show(negation(Term("==", "truth", term.parts)))
        sides = list(map(self.show, term.parts))
        value = calculate(term.word, [side.value for side in sides])
        lemma = applied(f"is_{_ORDERED[term.word]}", *sides[:: -1 if ">" in term.word else 1])
        return self._decided(term, value, lemma)

    def _number(self, term: Term) -> Shown:
        value = Fraction(term.label)
        proof = applied("is_nat", as_text(abs(value.numerator)))
        proof = applied("is_neg", proof) if value < 0 else proof
        if value.denominator > 1:
            proof = applied("is_div", proof, applied("is_nat", as_text(value.denominator)))
        return Shown(value, proof)

    def _arithmetic(self, term: Term) -> Shown:
        word = term.word
        parts = list(map(self.show, (nested(term) if word in ("min", "max") else term).parts))
        try:
            value = calculate(word, [part.value for part in parts])
        except InvalidCertificate as error:
            raise Undecided(str(error)) from None
        if word == "**":
            return Shown(value, applied("is_pow", parts[0], as_text(parts[1].value)))
        lemma, proofs = f"is_{_OPERATORS.get(word, word)}", [part.proof for part in parts]
        if word in ("neg", "abs"):
            return Shown(value, applied(lemma, *proofs))
        return Shown(value, reduce(lambda x, y: applied(lemma, x, y), proofs))

    def _if(self, term: Term, test: Term, body: Term, otherwise: Term) -> Shown:
        holds = self.show(test).value
        value, proof = self.show(body if holds else otherwise)
        step = applied("if_pos" if holds else "if_neg", self._named(test))
        return self._amount(term, value, f"(Eq.trans {step} {proof})")
