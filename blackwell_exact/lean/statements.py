"""Terms as Lean text, in the words of text/definitions.lean and text/vocabulary.lean."""

from collections.abc import Iterable
from functools import reduce
from typing import Any, NamedTuple

from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.numbers import as_text
from blackwell_exact.kernel.rules.statements import own_width
from blackwell_exact.kernel.rules.terms import COMPARISONS, NOTHING, UNIFORM, Term, subterms, text
from blackwell_exact.lean.data import Data

# Words that Lean spells in camel case, and applies to the same parts.
_DEFINED = (
    "dominates equivalent strictly_dominates incomparable dominates_with_actions "
    "max_case_dominates privacy_dominates input_dominates includes equal deficiency distance "
    "weighted_deficiency weighted_distance risk value_of_information minimax_risk hockey_stick "
    "best_power product copies mixture minimal perfect blank bsc bec erasure z_channel about "
    "prior_of independent markov function_of penalty stitched_loss stitch_slack information_gap "
    "own_loss head_slack task_risk reproduces mismatch min max abs"
)
DEFINED = frozenset(_DEFINED.split())
QUANTIFIERS = ("all", "any")
# Each operator's sign, how tightly it binds, and whether it groups to the right.
_INFIX = {
    "iff": ("↔", 20, None), "implies": ("→", 25, True), "or": ("∨", 30, True),  # noqa: RUF001
    "and": ("∧", 35, True), "+": ("+", 65, False), "-": ("-", 65, False), "*": ("*", 70, False),
    "/": ("/", 70, False), "@": ("⬝", 70, False), "**": ("^", 75, True),
    **{word: (sign, 50, None) for word, sign in zip(COMPARISONS, "<≤=≠≥>")},
}  # fmt: skip
_UNDEFINED = {
    "information": "mutual_information",
    "markov": "a Markov chain of more than three variables",
    "scored": "a scoring rule",
    "signals": "the number of signals of a derived experiment",
}
_ARITHMETIC = ("+", "-", "*", "/", "**", "neg", "min", "max", "abs", "if")
_ARGUMENT, _APPLIED = 1024, 1000
_WIDTH = 90


class Binder(NamedTuple):
    """What a variable of a general sentence becomes: names with types, and what they must meet."""

    typed: list[tuple[str, str]]
    condition: str = ""


def camel(word: str) -> str:
    first, *others = word.split("_")
    return first + "".join(map(str.capitalize, others))


def joined(word: str, parts: Iterable[Term]) -> Term:
    """'and' or 'or', with no needless brackets."""
    flat = [x for part in parts for x in (part.parts if part.word == word else [part])]
    return flat[0] if len(flat) == 1 else Term(word, "truth", flat)


def quantified(word: str, name: str, member: Term, body: Term) -> Term:
    """One of the `QUANTIFIERS`. The label tells apart spaces that differ only in their sizes."""
    sizes = [text(each) for each in (member.states, member.signals) if each]
    return Term(word, "truth", [member, body], f"{name} in {sizes} {member.unit}")


def size_of(term: Term) -> Term:
    assert term.states, "an experiment has states"
    return term.states


class Speller:
    """It raises Undecided at a word that has no definition in Lean."""

    def __init__(self, data: Data) -> None:
        self.data = data

    def __call__(self, term: Term, within: int = 0, whole: bool = False) -> str:
        """In brackets, if it binds more loosely than `within`. `whole` means a natural number."""
        spelt, binding = self._spelt(self.data.bound.get(term, term), whole)
        return f"({spelt})" if binding < within else spelt

    def argument(self, term: Term, whole: bool = False) -> str:
        return self(term, _ARGUMENT, whole)

    def lines(self, term: Term, within: int = 0) -> str:
        """A long sentence is broken at its connectives."""
        if len(spelt := self(term, within)) <= _WIDTH:
            return spelt
        if term.word == "not":
            return "¬ " + self.lines(term.parts[0], _APPLIED).replace("\n", "\n  ")
        if term.word in QUANTIFIERS:
            return "(" + self._quantifier(term).replace("\n", "\n  ") + ")"
        if term.word not in ("and", "or", "implies", "iff"):
            return spelt
        sign, binding, _ = _INFIX[term.word]
        spelt = f" {sign}\n".join(self.lines(part, binding + 1) for part in term.parts)
        return "(" + spelt.replace("\n", "\n ") + ")" if binding < within else spelt

    def _spelt(self, term: Term, whole: bool) -> tuple[str, int]:
        word, parts = term.word, term.parts
        if word == "number":
            binding = 70 if term.label < 0 or term.label.denominator > 1 else _ARGUMENT
            return as_text(term.label), binding
        if word == "variable":
            name = self.data.name(term.label)
            return f"({name} : F)" if term.sort == "whole" and not whole else name, _ARGUMENT
        if word in ("given", "constant", "unstated") and term != UNIFORM:
            return term.label, _APPLIED if " " in term.label else _ARGUMENT
        if word == "size":
            return self._size_name(term.label), _ARGUMENT
        if word in ("values", "label", "bottom"):
            return f"{self.argument(parts[0])}.{word.replace('values', 'count')}", _ARGUMENT
        if word in _INFIX:
            return self._infix(term, whole)
        if word in ("not", "neg"):
            sign, binding = ("¬ ", 40) if word == "not" else ("-", 70)
            return sign + self(parts[0], _APPLIED), binding
        if word == "entrywise":
            rows = [f"[{', '.join(map(self, row.parts))}]" for row in parts]
            return f"entrywise {len(rows)} {len(parts[0].parts)} [{', '.join(rows)}]", _APPLIED
        if word in QUANTIFIERS:
            return f"({' '.join(self._quantifier(term).split())})", _ARGUMENT
        if word == "if":
            return "if {} then {} else {}".format(*map(self, parts)), 0
        if word == "tuple" and len(parts) < 2:
            return self._spelt(parts[0], whole) if parts else ("nothing", _ARGUMENT)
        if word in ("tuple", "min", "max") and len(parts) != 2:
            return self._spelt(nested(term), whole)
        if word not in (*DEFINED, "tuple") or (word == "markov" and len(parts) > 3):
            raise Undecided(f"{_UNDEFINED.get(word, word)} has no definition in Lean")
        given = [x for place in range(len(parts)) for x in self._arguments(term, place)]
        return " ".join(["pair" if word == "tuple" else camel(word), *given]), _APPLIED

    def _quantifier(self, term: Term) -> str:
        member, body = term.parts
        return Quantified(self, [member], inside=True).sentence(body, exists=term.word == "any")

    def _infix(self, term: Term, whole: bool) -> tuple[str, int]:
        word, parts = term.word, term.parts
        sign, binding, rightwards = _INFIX[word]
        if len(parts) < 2:
            return self._spelt(parts[0], whole) if parts else (str(word == "and"), _ARGUMENT)
        loose = None if rightwards is None else (len(parts) - 1) * rightwards
        whole = whole or (word in COMPARISONS and _is_about_whole_numbers(term))
        shown = [self(x, binding + (at != loose), whole) for at, x in enumerate(parts)]
        if word in COMPARISONS and not whole and all(map(self._is_bare, parts)):
            shown[0] = f"({self(parts[0])} : F)"
        return f" {sign} ".join(shown), binding

    def _is_bare(self, term: Term) -> bool:
        """Would Lean take it for a natural number?"""
        term = self.data.bound.get(term, term)
        numbers = term.parts[term.word == "if" :]
        return term.word == "number" or (
            term.word in _ARITHMETIC and all(map(self._is_bare, numbers))
        )

    def _arguments(self, term: Term, place: int) -> list[str]:
        part = term.parts[place]
        if part.sort in ("problem", "prior"):
            loss, prior = self.problem(part, size_of(term.parts[0]))
            if term.word.startswith("weighted"):
                return [prior]
            return [loss] if term.word == "minimax_risk" else [loss, prior]
        return [self.argument(part, whole=part.sort == "whole")]

    def problem(self, term: Term, states: Term) -> tuple[str, str]:
        """Its loss and its prior. A prior alone is the problem of naming the state."""
        term = self.data.bound.get(term, term)
        if term == UNIFORM:
            return "zeroOne", f"(uniform {self.argument(states)})"
        if term.word == "prior":
            return "zeroOne", self.problem(term.parts[0], states)[1]
        if term.sort == "prior":
            return "zeroOne", self.argument(term)
        if term.word == "problem":
            return self(term.parts[0]), self.problem(term.parts[1], states)[1]
        if term.word != "variable":
            raise Undecided(f"{text(term)} rests on the witness that was found")
        loss, prior = (self.data.name(f"{each}_{term.label}", each) for each in ("loss", "prior"))
        return loss, prior

    def _size_name(self, label: str) -> str:
        """From how the claim language writes the size, such as P.shape[1]."""
        owner, _, rest = label.partition(".")
        if label.startswith("len("):
            return self.data.name("states", "size")
        counted = {"shape[0]": "states", "shape[1]": "signals"}.get(rest, "actions")
        return self.data.name(f"{counted}_{owner}", "size")

    def binder(self, variable: Term) -> Binder:
        sort, name = variable.sort, self.data.name(variable.label)
        sizes = [self.argument(each) for each in (variable.states, variable.signals) if each]
        matrix = " ".join(["Matrix", *sizes])
        if sort == "problem":
            loss, prior = self.problem(variable, size_of(variable))
            condition = f"IsProblem {loss} {prior}"
            condition = f"({condition} ∧ UnitLosses {loss})" if variable.unit else condition
            return Binder([(loss, matrix), (prior, "Nat → F")], condition)
        kind, condition = {
            "experiment": (matrix, "Stochastic"),
            "prior": ("Nat → F", " ".join(["IsLaw", *sizes])),
            "variable": ("Variable Ω", ""),
            "network": ("Network Ω", "IsNetwork"),
            "maps": ("Maps", "IsClass"),
            "number": ("F", ""),
            "whole": ("Nat", ""),
        }[sort]
        return Binder([(name, kind)], condition and f"{condition} {name}")


class Quantified:
    """The variables of a sentence as Lean binds them: their sizes first, their conditions last.

    Those that stand `inside` another sentence share its states and its space.
    """

    def __init__(self, spell: Speller, variables: Iterable[Term], inside: bool = False) -> None:
        self.spell, self.variables = spell, list(variables)
        sizes = [size for x in self.variables for size in (x.states, x.signals) if size]
        own = list(map(own_width, self.variables))
        self.sizes = [
            size
            for size in dict.fromkeys(sizes)
            if size.word != "number" and (size in own or not inside)
        ]
        sorts = {each.sort for each in self.variables}
        self.has_space = not (inside or sorts.isdisjoint(["variable", "network"]))
        binders = list(map(spell.binder, self.variables))
        self.typed = [(spell(size), "Nat") for size in self.sizes]
        self.typed += [("Ω", "Space")] * self.has_space
        self.typed += [each for binder in binders for each in binder.typed]
        # Each condition has a name, by which a proof can cite it.
        self.conditions = {"hΩ": "IsSpace Ω"} if self.has_space else {}
        for variable, binder in zip(self.variables, binders):
            if binder.condition:
                self.conditions[self.hypothesis(variable)] = binder.condition

    def hypothesis(self, variable: Term) -> str:
        return self.spell.data.name(f"h{variable.label}", "hypothesis")

    def names(self) -> list[str]:
        return [*[name for name, _ in self.typed], *self.conditions]

    def sentence(self, body: Term, exists: bool = False) -> str:
        groups: list[tuple[list[str], str]] = []
        for name, kind in self.typed:
            if not groups or groups[-1][1] != kind:
                groups.append(([], kind))
            groups[-1][0].append(name)
        lines = ["∃" if exists else "∀"]
        for names, kind in groups:
            binder = f" ({' '.join(names)} : {kind})"
            lines += [" "] * (len(lines[-1] + binder) > 90)
            lines[-1] += binder
        sign, binding = (" ∧", 35) if exists else (" →", 25)
        lines[-1] += ","
        lines += [f"{sign} ".join(self.conditions.values()) + sign] * bool(self.conditions)
        return "\n".join([*lines, self.spell.lines(body, binding)])


def nested(term: Term) -> Term:
    """The same tuple, min or max, of two parts at a time."""
    pair: Any = lambda rest, first: Term(term.word, term.sort, (first, rest))  # noqa: E731
    return reduce(pair, reversed(term.parts)) if term.parts else NOTHING


def _is_about_whole_numbers(comparison: Term) -> bool:
    inside = list(subterms(comparison.parts))
    fits = all(x.word in ("+", "*") or x.sort == "whole" or type(x.label) is int for x in inside)
    return fits and any(x.sort == "whole" for x in inside)
