"""Terms: expressions of the claim language whose variables stand for objects of any finite size.

Every term has a sort, and a matrix has sizes, which are terms too. `make` is the one way to apply
a word, and it refuses whatever would lack a meaning at some size. A garbling is an experiment
whose states are another's signals. A prior is also a problem: to name the state, under 0-1 loss.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from blackwell_exact.kernel.errors import Undecided
from blackwell_exact.kernel.meter import spend
from blackwell_exact.kernel.numbers import as_text


class Term:
    """A word applied to `parts`, or a leaf with a `label`. `unit` means losses in [0, 1]."""

    __slots__ = ("_hash", "label", "parts", "signals", "sort", "states", "unit", "word")

    def __init__(
        self,
        word: str,
        sort: str,
        parts: Sequence["Term"] = (),
        label: Any = None,
        states: "Term | None" = None,
        signals: "Term | None" = None,
        unit: bool = False,
    ) -> None:
        self.word, self.sort, self.parts, self.label = word, sort, tuple(parts), label
        self.states, self.signals, self.unit = states, signals, unit
        self._hash = hash((word, self.parts, label))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: Any) -> bool:
        return self is other or (
            type(other) is Term
            and self._hash == other._hash
            and (self.word, self.sort, self.label) == (other.word, other.sort, other.label)
            and self.parts == other.parts
        )

    def __repr__(self) -> str:
        return text(self)


Values = dict[Term, Term]  # for some variables, and for their sizes
Make = Callable[..., Term]


def number(value: Fraction | int) -> Term:
    return Term("number", "number", label=value.numerator if value.denominator == 1 else value)


def size(label: str) -> Term:
    return Term("size", "size", label=label)


UNIFORM = Term("constant", "prior", label='"uniform"')  # on any states
NOTHING = Term("tuple", "variable")
TRUE, FALSE = Term("and", "truth"), Term("or", "truth")
CLASSES = {
    name: Term("constant", "maps", label=name)
    for name in ("identity", "permutations", "linear", "affine", "functions")
}
SCORES = {x: Term("constant", "score", label=f'"{x}"') for x in ("log", "brier", "guesses")}
COMPARISONS = ("<", "<=", "==", "!=", ">=", ">")
_ORDERS = (
    "dominates equivalent strictly_dominates incomparable less_noisy more_capable "
    "max_case_dominates privacy_dominates"
)
_STITCHED = "penalty stitched_loss stitch_slack"

# The sorts that each word takes, and last the sort that it gives. A * repeats the one before.
SIGNATURES = {
    word: signature.split()
    for words, signature in {
        "and or": "truth * truth",
        "not": "truth truth",
        "implies iff": "truth truth truth",
        " ".join(COMPARISONS): "number number truth",
        "+ min max": "number * number",
        "- *": "number number number",
        "@ product meet join": "experiment experiment experiment",
        "copies": "experiment whole experiment",
        "mixture": "experiment experiment number experiment",
        "minimal": "experiment experiment",
        "perfect blank": "size experiment",
        "about": "variable variable experiment",
        _ORDERS: "experiment experiment truth",
        "input_dominates includes": "experiment experiment truth",
        "capacity": "experiment number",
        "dominates_with_actions": "experiment experiment whole truth",
        "deficiency distance": "experiment experiment number",
        "weighted_deficiency weighted_distance": "experiment experiment prior number",
        "hardest": "experiment experiment problem",
        "risk value_of_information minimax_risk": "experiment problem number",
        "scored": "experiment prior score number",
        "information": "experiment prior number",
        "hockey_stick best_power": "experiment number number",
        "prior": "problem prior",
        "prior_of": "variable prior",
        "values": "variable size",
        "tuple": "variable * variable",
        "entropy": "variable variable number",
        "mutual_information": "variable variable variable number",
        "markov": "variable * truth",
        "independent": "variable variable variable truth",
        "function_of": "variable variable truth",
        "label bottom": "network variable",
        _STITCHED: "layer network maps number",
        "reproduces": "layer layer maps truth",
        "information_gap": "layer network number",
        "own_loss head_slack": "network number",
        "mismatch": "variable layer layer number",
    }.items()
    for word in words.split()
}
CONDITIONED = ("entropy", "mutual_information", "independent")  # the last part is what is given
UNDER_A_PRIOR = ("risk", "value_of_information", "minimax_risk", "information")
_TWO_STATES = ("hockey_stick", "best_power", "meet", "join")


def fits(term: Term, sort: str) -> bool:
    """A layer is one variable: a tuple of them might not have the shape of a representation."""
    if term.sort == sort or (term.sort, sort) in (("prior", "problem"), ("whole", "number")):
        return True
    if sort == "layer":
        return term.sort == "variable" and term.word != "tuple"
    return sort in ("whole", "size") and type(term.label) is int and term.label >= (sort == "size")


def make(word: str, *parts: Term) -> Term:
    """The word applied to the parts. Raises Undecided if that may lack a meaning."""
    spend(20 + len(parts))
    *wanted, sort = SIGNATURES[word]
    wanted = wanted[:1] * len(parts) if "*" in wanted else wanted
    if len(parts) != len(wanted) or not all(map(fits, parts, wanted)):
        raise Undecided(f"no law covers '{word}' on {', '.join(map(text, parts)) or 'nothing'}")
    if word == "prior" and parts[0].sort == "prior":
        return parts[0]
    if word == "minimax_risk" and parts[1].sort == "prior":  # which it does not use
        parts = parts[0], UNIFORM
    term = Term(word, sort, parts, unit=word == "hardest")
    sizes = [part.states for part in parts if part.states]
    if word == "@":
        sizes[0], term.signals = signals_of(parts[0]), signals_of(parts[1])
    elif word in ("input_dominates", "includes"):  # their states may differ
        sizes = [signals_of(x) for x in parts if x.states and word == "input_dominates"]
    elif word in _TWO_STATES:
        sizes.append(number(2))
    if sizes and sizes.count(sizes[0]) < len(sizes):
        shown = " and ".join(dict.fromkeys(map(text, sizes)))
        raise Undecided(f"{text(term)} needs {shown} to be one size; give the space its states=")
    if word in ("about", "prior_of"):
        term.states = Term("values", "size", parts[:1])
    elif sort in ("experiment", "problem", "prior"):
        term.states = parts[0].states or parts[0]
    return term


def signals_of(experiment: Term) -> Term:
    return experiment.signals or Term("signals", "size", [experiment])


def has_default_prior(experiment: Term) -> bool:
    """A variable's values have a law of their own, and so no default."""
    return experiment.states is not None and experiment.states.word != "values"


def bind(variable: Term, value: Term, values: Values) -> bool:
    """Give a variable a value, unless its sort or its sizes disagree with those given before."""
    has_unit_losses = value.unit or value.sort == "prior"
    if not fits(value, variable.sort) or (variable.unit and not has_unit_losses):
        return False
    pairs = [(variable, value), (variable.states, value.states)]
    pairs += [(variable.signals, signals_of(value))] if variable.signals else []
    return all(
        given == (own if own.word == "number" else values.setdefault(own, given))
        for own, given in pairs
        if own and given
    )


def substituted(term: Term, values: Values, make: Make = make) -> Term:
    if not term.parts:
        return values.get(term, term)
    return make(term.word, *[substituted(part, values, make) for part in term.parts])


def subterms(terms: Iterable[Term]) -> Iterator[Term]:
    """Each once, after its own parts."""
    seen: set[Term] = set()

    def walk(term: Term) -> Iterator[Term]:
        if term not in seen:
            seen.add(term)
            for part in term.parts:
                yield from walk(part)
            yield term

    return (each for term in terms for each in walk(term))


_FORMS = {
    "weighted_deficiency": "deficiency({}, {}, {})",
    "weighted_distance": "distance({}, {}, {})",
    "information": "mutual_information({}, {})",
    "scored": "risk({0}, loss={2}, prior={1})",
    "hardest": "deficiency({}, {}).problem",
    "prior": "{}.prior",
    "label": "{}.label",
    "bottom": "{}.bottom",
    "values": "len(prior_of({}))",
    "signals": "({}).shape[1]",
}
_LOOSEST_FIRST = ("or", "and", "not", " ".join(COMPARISONS), "+ -", "* @")
_BINDING = {word: rank for rank, words in enumerate(_LOOSEST_FIRST) for word in words.split()}


def text(term: Term, names: Mapping[Term, str] | None = None) -> str:
    """In the claim language, with any `names` in place of the terms that they stand for."""
    word, parts = term.word, term.parts
    if names and term in names:
        return names[term]
    if term.label is not None:
        return as_text(term.label)
    shown = [text(part, names) for part in parts]
    if word in _BINDING:
        for place, part in enumerate(parts):
            is_named = names and part in names and part.word != "*"
            if not is_named and _BINDING.get(part.word, 9) < _BINDING[word] + (place > 0):
                shown[place] = f"({shown[place]})"
        return "not " * (word == "not") + f" {word} ".join(shown) or str(term == TRUE)
    if word == "mixture":
        rest = number(1 - parts[2].label) if parts[2].word == "number" else None
        weight = text(rest or Term("-", "number", [number(1), parts[2]]), names)
        return "mixture([{}, {}], [{}, {}])".format(*shown, weight)
    if word == "tuple":
        return f"({', '.join(shown)}{',' * (len(parts) == 1)})"
    if word in CONDITIONED:
        shown[-1:] = [f"given={shown[-1]}"] * (parts[-1] != NOTHING)
    elif word in UNDER_A_PRIOR and parts[1].sort == "prior":
        if parts[1] == UNIFORM and (word == "minimax_risk" or has_default_prior(parts[0])):
            return f"{'mutual_' * (word == 'information')}{word}({shown[0]})"
        shown[1] = "prior=" * (word != "information") + shown[1]
    return _FORMS[word].format(*shown) if word in _FORMS else f"{word}({', '.join(shown)})"
