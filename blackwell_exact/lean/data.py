"""The data of one claim: matrices, priors, variables and networks, with their names in Lean."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from itertools import chain, count
from typing import Any, NamedTuple

from blackwell_exact.errors import InputError, Undecided, clipped
from blackwell_exact.kernel.matrix import Matrix
from blackwell_exact.kernel.numbers import as_text, printable
from blackwell_exact.kernel.rules.networks import Condition, Head, Kernel, MapFamily
from blackwell_exact.kernel.rules.terms import Term, number, subterms
from blackwell_exact.lean.library import reserved
from blackwell_exact.model.variables import RandomVariable, Value, joint, show_value, value_order
from blackwell_exact.stitching.heads import Layout, leaves

SIDE = 256  # rows or columns of a matrix
OUTCOMES = 128  # of the space that a claim's variables share
HEAD_CASES = 12

Row = tuple[Fraction, ...]
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_NO_SUBSCRIPTS = dict.fromkeys(_SUBSCRIPTS.values())
_NO_KEYWORD = re.compile(r"(?:states|(?:h|states_|signals_|actions_|loss_|prior_)?[A-Za-z]\d*)")


class Net(NamedTuple):
    """A network's head and loss. Its bottom and its label are the parts of its term."""

    head: Head
    loss: Mapping[Value, Row]  # by label


class Stitchers(NamedTuple):
    """A class of maps. Each of the `members` has a row for each output, with the bias last."""

    family: MapFamily
    bias: bool = True
    kernel: Kernel | None = None
    channels: int = 1
    members: tuple[Matrix, ...] = ()


def comment(text: str, indent: str = "") -> str:
    """It ends with its line, and `printable` spells out every line break."""
    return f"{indent}-- {printable(text)}"


def numbered(stem: str, place: int) -> str:
    """No name in a claim has a subscript."""
    return stem + str(place).translate(_SUBSCRIPTS)


def listed(items: Any) -> str:
    """Nested lists of numbers."""
    if isinstance(items, Fraction | int):
        return as_text(items)
    return f"[{', '.join(map(listed, items))}]"


def rows_text(rows: Iterable[Any]) -> str:
    each = list(map(listed, rows))
    if sum(map(len, each)) <= 60:
        return f"[{', '.join(each)}]"
    return "[\n  " + ",\n  ".join(each) + "]"


def at_most(most: int, found: int, what: str) -> None:
    if found > most:
        raise Undecided(f"it has {found:,} {what}, and Lean is given at most {most:,}")


class Data:
    """`values` holds what each given term is, and `worked_out` the sources that Python evaluated.

    `bound` puts terms in place of the variables and sizes of a general sentence.
    """

    def __init__(self) -> None:
        self.by_value = False  # whether equal matrices are one, as they are to the laws
        self.values: dict[Term, Any] = {}
        self.bound: dict[Term, Term] = {}
        self.worked_out: dict[str, None] = {}
        self.written: dict[Term, None] = {}  # the givens that have a definition in the file
        self._sources: dict[Term, str] = {}
        self._known: dict[Hashable, Term] = {}
        self._names: dict[Hashable, str] = {}
        self._taken = set(reserved())
        self._variables: list[Term] = []
        self._law: dict[tuple[Value, ...], Fraction] = {}

    def name(self, wanted: str, owner: Hashable = None) -> str:
        """The same each time for one owner. Quotes keep it from being a keyword of Lean's."""
        if (key := (wanted, owner)) not in self._names:
            tries = chain([wanted, f"{wanted}'"], (f"{wanted}'{n}" for n in count(2)))
            self._taken.add(name := next(each for each in tries if each not in self._taken))
            is_plain = _NO_KEYWORD.fullmatch(wanted) or wanted != wanted.translate(_NO_SUBSCRIPTS)
            self._names[key] = name if is_plain else f"«{name}»"
        return self._names[key]

    def _given(self, sort: str, key: Hashable, value: Any, source: str, **details: Any) -> Term:
        if (sort, key) not in self._known:
            is_name = source.isidentifier() and source.isprintable()
            place = 1 + sum(each.sort == sort for each in self._known.values())
            name = self.name(source, (sort, key)) if is_name else numbered(sort, place)
            term = self._known[sort, key] = Term("given", sort, label=name, **details)
            self.values[term], self._sources[term] = value, "" if is_name else source
        return self._known[sort, key]

    def matrix(self, sort: str, rows: Matrix, source: str = "") -> Term:
        """An experiment or a loss."""
        if not rows.is_rational():
            raise Undecided(f"{clipped(source) or 'a matrix'} has entries that are not rational")
        at_most(SIDE, max(rows.shape), "rows or columns in a matrix")
        states, signals = map(number, rows.shape)
        key = rows.canonical(), "" if self.by_value else source
        return self._given(sort, key, rows, source, states=states, signals=signals)

    def prior(self, law: Sequence[Fraction], source: str = "") -> Term:
        if not Matrix([law]).is_rational():
            raise Undecided("a prior has entries that are not rational")
        return self._given("prior", tuple(law), tuple(law), source, states=number(len(law)))

    def problem(self, loss: Matrix, prior: Term, source: str = "") -> Term:
        unit = loss.is_rational() and all(0 <= each <= 1 for row in loss for each in row)
        parts = self.matrix("loss", loss, source), prior
        return Term("problem", "problem", parts, states=number(len(loss)), unit=unit)

    def variable(self, X: RandomVariable, source: str = "") -> Term:
        masses = [mass for each in X.sources for mass in each.probabilities]
        entries = [x for value in X.values for x in leaves(value) if not isinstance(x, str)]
        if not all(isinstance(each, Fraction | int) for each in (*masses, *entries)):
            raise Undecided("a random variable has values or chances that are not rational")
        key = tuple([(each.key, each.probabilities) for each in X.sources]), X.values
        return self._given("variable", key, X, source)

    def network(self, bottom: Term, label: Term, net: Net, source: str = "") -> Term:
        at_most(HEAD_CASES, len(net.head.cases), "cases in a head")
        if not Matrix(net.loss.values()).is_rational():
            raise Undecided("a loss has entries that are not rational")
        key = bottom, label, net.head, tuple(net.loss.items())
        return self._given("network", key, net, source, parts=(bottom, label))

    def put_on_one_space(self, terms: Iterable[Term]) -> None:
        """Their variables, with the labels first so that those come in rising order."""
        every = list(subterms(terms))
        labels = [x.parts[-1] for x in every if x.sort == "network" and x.parts]
        labels += [x.parts[0] for x in every if x.word == "about"]
        given = [x for x in (*labels, *every) if (x.word, x.sort) == ("given", "variable")]
        self._variables = list(dict.fromkeys(given))
        law = joint(*[self.values[each] for each in self._variables])
        at_most(OUTCOMES, len(law), "outcomes of its random variables")
        self._law = dict(sorted(law.items(), key=lambda outcome: value_order(outcome[0])))

    @property
    def masses(self) -> Row:
        return tuple(self._law.values())

    def _seen(self, variable: Term) -> list[Value]:
        place = self._variables.index(variable)
        return [outcome[place] for outcome in self._law]

    def column(self, variable: Term) -> list[Row]:
        """Its numbers at each outcome. Words, and tuples of several shapes, are numbered."""
        seen = self._seen(variable)
        if _has_layout(self.values[variable]):
            return [tuple(leaves(value)) for value in seen]
        return [(Fraction(place),) for place in map(self._ranked(variable).index, seen)]

    def _ranked(self, variable: Term) -> list[Value]:
        return sorted(set(self._seen(variable)), key=value_order)

    def loss_of(self, network: Term) -> Matrix:
        """With a row for each label, in the order in which they first appear."""
        loss = self.values[network].loss
        return Matrix([loss[label] for label in dict.fromkeys(self._seen(network.parts[1]))])

    def definitions(self, terms: Iterable[Term], spell: Callable[[Term], str]) -> list[str]:
        """Of the givens in these terms that have none yet."""
        found = []
        for term in subterms(terms):
            if term.word == "given" and term.sort != "maps" and term not in self.written:
                if term.sort == "variable" and all(x.sort != "variable" for x in self.written):
                    found.append(
                        f"def Ω : Space := ⟨{len(self.masses)}, vector {listed(self.masses)}⟩"
                    )
                self.written[term] = None
                source = self._sources[term]
                found += [comment(clipped(source))] * (source[:1] not in ("", "["))
                if term.sort == "variable" and not _has_layout(self.values[term]):
                    names = ", ".join(map(show_value, self._ranked(term)))
                    found.append(comment(f"Its values are numbered from 0: {clipped(names)}"))
                found.append(f"def {term.label} : {self._definition(term, spell)}")
        return found

    def _definition(self, term: Term, spell: Callable[[Term], str]) -> str:
        value = self.values[term]
        if term.sort == "prior":
            return f"Nat → F := vector {listed(value)}"
        if term.sort == "variable":
            rows = self.column(term)
            return f"Variable Ω := ⟨{len(rows[0])}, table {rows_text(rows)}⟩"
        if term.sort == "network":
            loss = self.loss_of(term)
            return (
                "Network Ω where\n  bottom := {}\n  label := {}\n".format(*map(spell, term.parts))
                + f"  head z := {_head_text(value.head)}\n  actions := {loss.shape[1]}\n"
                + "  loss := table "
                + rows_text(loss).replace("\n", "\n  ")
            )
        return "Matrix {} {} := matrix {}".format(*value.shape, rows_text(value))


def _has_layout(variable: RandomVariable) -> bool:
    try:
        return bool(Layout.of(variable, ""))
    except InputError:
        return False


def _head_text(head: Head) -> str:
    """Its cases cover every input, so those of the lowest action are left to `else`."""
    rest = min(action for action, _ in head.cases)
    tests = [(action, each) for action, each in head.cases if action != rest]
    lines = [f"if {' ∧ '.join(map(_test_text, each))} then {action} else" for action, each in tests]
    return ("\n    " if lines[1:] else " ").join([*lines, str(rest)])


def _test_text(condition: Condition) -> str:
    (*weights, constant), strict = condition
    sign = -1 if next(filter(None, weights), 0) < 0 else 1
    parts = [f"{as_text(sign * w)} * z {j}" for j, w in enumerate(weights) if w]
    total = re.sub(r"\b1 \* ", "", " + ".join(parts).replace("+ -", "- ")) or "(0 : F)"
    symbol = (("≤", "<"), ("≥", ">"))[sign > 0][strict]
    return f"{total} {symbol} {as_text(-sign * constant)}"
