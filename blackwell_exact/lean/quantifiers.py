"""Steps about an all(...) or any(...) over an all_... space, inside a general sentence.

The statement keeps each where the claim has it. The certificate's proof instead speaks of one new
member, or of some witnesses. These steps tie the two together, in the order that it reads them.
"""

from collections.abc import Sequence
from contextlib import suppress

from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.rules.statements import own_width
from blackwell_exact.kernel.rules.terms import Term, Values, bind, make, number, subterms
from blackwell_exact.lean.data import numbered
from blackwell_exact.lean.general import FromLaws
from blackwell_exact.lean.reading import Reading, unused
from blackwell_exact.lean.statements import QUANTIFIERS, Quantified, quantified, size_of


def _name_in(quantifier: Term) -> str:
    return str(quantifier.label.split()[0])


def _like(member: Term, label: str, values: Values) -> Term:
    """A member of the same space, once the values stand for its sizes."""
    states, signals = (size and values.get(size, size) for size in (member.states, member.signals))
    twin = Term("variable", member.sort, (), label, states, signals, member.unit)
    twin.signals = own_width(twin) if signals == own_width(member) else signals
    return twin


class Opening:
    """It gives the writer the steps, and the reading the members that the certificate names."""

    def __init__(self, writer: FromLaws, reading: Reading, witnesses: Sequence[str]) -> None:
        self.writer, self.reading, self.witnesses = writer, reading, witnesses
        self.spell, self.instances = writer.spell, writer.instances

    def open(self, term: Term, to_show: bool) -> None:
        """`to_show` is false in what is assumed."""
        if term.word in QUANTIFIERS:
            self.writer.opened.add(term)
            needs_all = (term.word == "all") == to_show
            for body in [self._choose(term)] if needs_all else self._witnessed(term):
                self.open(body, to_show)
        elif term.word == "iff":
            for pair in term.parts, term.parts[::-1]:
                self.open(make("implies", *pair), to_show)
        elif term.word in ("and", "or", "not", "implies"):
            for place, part in enumerate(term.parts):
                self.open(part, to_show != (place == 0 and term.word in ("not", "implies")))

    def _put(self, term: Term, values: Values) -> Term:
        if values.keys().isdisjoint(subterms([term])):
            return term
        if term.word in QUANTIFIERS:
            member = _like(term.parts[0], term.parts[0].label, values)
            body = self._put(term.parts[1], values | {member: member})
            return quantified(term.word, _name_in(term), member, body)
        if not term.parts:
            return values[term]
        return self.reading.make(term.word, *[self._put(part, values) for part in term.parts])

    def _at(self, term: Term, value: Term) -> Term:
        """The quantifier's body, at a member of its space."""
        member, body = term.parts
        sizes = [x for x in (member.states, member.signals) if x and x != own_width(member)]
        values = dict(zip(sizes, sizes))
        if value.sort != member.sort or not bind(member, value, values):
            raise Undecided("a witness is not in the space")
        return self._put(body, {own: x for own, x in values.items() if own not in sizes})

    def _witnessed(self, term: Term) -> list[Term]:
        bodies = []
        for source in self.witnesses:
            with suppress(Undecided, InputError):
                body = self._at(term, witness := self.reading.of(source))
                terms, proofs = self.instances.arguments(term.parts[:1], [witness])
                width = ["_"] * len(Quantified(self.spell, term.parts[:1], inside=True).sizes)
                given = [*width, *terms, *proofs]
                if term.word == "all":
                    link, proof = (term, body), f"fun claim => claim {' '.join(given)}"
                else:
                    link, proof = (body, term), f"fun claim => ⟨{', '.join(given)}, claim⟩"
                self.writer.step(make("implies", *link), proof)
                bodies.append(body)
        return bodies

    def _choose(self, term: Term) -> Term:
        """Some member fails an all(...) if any does, and some member meets an any(...) likewise."""
        place, reading = len(self.writer.chosen) + 1, self.reading
        member = _like(term.parts[0], numbered("x", place), {})
        name = unused(_name_in(term), {*reading.variables, *reading.home.names()})
        reading.variables[name], body = member, self._at(term, member)
        link = make("implies", *((body, term) if term.word == "all" else (term, body)))
        bound = Quantified(self.spell, [member], inside=True)
        statement = " ".join(bound.sentence(link, exists=True).split())
        own, some = ", ".join(bound.names()), ", ".join(self._any_member(member))
        if term.word == "all":
            otherwise = (
                f"fun _ {' '.join(bound.names())} => Classical.byContradiction fun no₀ => "
                f"none₀ ⟨{own}, fun yes₀ => absurd yes₀ no₀⟩"
            )
        else:
            otherwise = f"fun ⟨{own}, yes₀⟩ => (none₀ ⟨{own}, fun _ => yes₀⟩).elim"
        self.writer.chosen.append(
            f"obtain ⟨{own}, {numbered('link', place)}⟩ : {statement} :=\n"
            f"    Classical.byContradiction fun none₀ => none₀ ⟨{some},\n    {otherwise}⟩"
        )
        self.writer.steps[link] = numbered("link", place)
        self.instances.variables.append(member)
        return body

    def _any_member(self, member: Term) -> list[str]:
        """Its size if that is free, its parts, and a proof that the space holds it."""
        if member.sort == "variable":
            return ["nothing"]
        if member.sort == "network":
            return ["⟨nothing, nothing, fun _ => 0, 1, fun _ _ => 0⟩", "fun _ => Nat.one_pos"]
        states = self.instances.positive(size_of(member))
        even = f"uniform {self.spell.argument(size_of(member))}"
        if not member.signals:
            return [even, f"law_uniform {states}"]
        is_free = member.signals == own_width(member)
        width = self.instances.positive(number(1) if is_free else member.signals)
        if member.sort == "experiment":
            return [*["1"] * is_free, "_", f"stochastic_even {states} {width}"]
        proof = f"⟨{width}, law_uniform {states}⟩"
        unit = "fun _ _ _ _ => ⟨Std.le_refl _, Lean.Grind.OrderedRing.zero_le_one⟩"
        proof = f"⟨{proof}, {unit}⟩" if member.unit else proof
        return [*["1"] * is_free, "⟨fun _ _ => 0⟩", even, proof]
