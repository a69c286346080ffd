"""From a sentence about every finite size to terms. This is trusted, and redone in each check.

A part with no unknown in it goes to the ordinary evaluator. The rest is read as the laws are, and
whatever is not understood raises Undecided.
"""

import ast
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import count
from typing import Any

from blackwell_exact.errors import InputError, Undecided, clipped
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.numbers import Symbolic
from blackwell_exact.kernel.rules.statements import SPACES, Reader, own_width
from blackwell_exact.kernel.rules.terms import (
    CLASSES,
    FALSE,
    NOTHING,
    SCORES,
    TRUE,
    UNIFORM,
    Term,
    bind,
    make,
    number,
    signals_of,
    text,
)
from blackwell_exact.kernel.surds import Surd
from blackwell_exact.language.arguments import general_space
from blackwell_exact.language.expressions import evaluate
from blackwell_exact.language.intervals import brackets, refuse_interval
from blackwell_exact.language.items import items_of
from blackwell_exact.language.operators import calculate, settled, uncounted, value_of
from blackwell_exact.language.run import meaning_of
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.sentence import Bindings, Sentence
from blackwell_exact.language.syntax import Source, Written, one_line, parse, text_of
from blackwell_exact.model.display import spell_list
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.problem import DecisionProblem, read_prior

_FOLDS = {"all": "and", "any": "or", "sum": "+", "min": "min", "max": "max"}
_ARITHMETIC = ("+", "-", "*", "<", "<=", "==", "!=", ">=", ">", "min", "max")
_SELF_CONTAINED = ast.Name, ast.Call, ast.Subscript, ast.List, ast.Tuple  # and need no brackets


def compute(term: Term, values: Mapping[Term, Any]) -> Any:
    """By the ordinary evaluator, from the values of the variables and constants in it."""
    names = {leaf: f"x{place}" for place, leaf in enumerate(values)}
    scope = Scope(None, dict(zip(names.values(), values.values())))
    return settled(evaluate(Written(text(term, names)), scope))


class ClaimReader(Reader):
    """It reads a user's expressions, and `_line` is the text of the one in hand."""

    _line = ""

    @contextmanager
    def within(self, **changes: Any) -> Iterator[None]:
        before = {key: getattr(self, key) for key in changes}
        vars(self).update(changes)
        try:
            yield
        finally:
            vars(self).update(before)

    def source(self, node: ast.expr) -> str:
        return text_of(self._line, node)


class Translator(ClaimReader):
    """It reads a sentence's expressions, once the members of its finite spaces are `chosen`.

    `names` holds the unknowns in sight, and `scope` all else. `to_show` is false in what is
    assumed. `guards` collects what must be shown for the expressions to have a meaning.
    """

    def __init__(self, sentence: Sentence, chosen: Bindings, witnesses: Sequence[str] = ()) -> None:
        super().__init__()
        self.sentence, self.witnesses, self.scope = sentence, witnesses, sentence.scope(chosen)
        self.chosen = chosen
        self.variables = self.names = {
            name: Term("variable", "number", label=name) for name in sentence.parameters
        }
        self.inner: dict[str, Term] = {}  # the variables that all(...) and any(...) have bound
        self.sought: list[Term] = []  # those for which a witness must stand
        self.values: dict[Term, Any] = {}  # of the constants
        self.written: dict[Term, str] = {}  # shorter texts, for those who read a proof
        self.unknowns: dict[Term, Sequence[Sequence[Term]]] = {}  # the entries that were read
        self.guards: list[Term] = []
        self.borrowers: dict[str, None] = {}  # of the number of states that another space gives
        self.to_show, self.depth = True, 0
        self._home = self.scope
        self._constants: dict[tuple[str, Any], Term] = {}
        self._enclosures: dict[Term, None] = {}
        self._evaluated: dict[Term, Term] = {}
        self._mentioned: dict[ast.AST, frozenset[str]] = {}
        unknowns = [name for name in sentence.variables if name not in chosen]
        lets = sentence.claim.let
        self._open = {name for name, written in lets.items() if sentence.uses(written, unknowns)}

    def reading(self, source: Source, how: Callable[[Any], Any], names: dict[str, Term]) -> Any:
        """Apply `how` to the tree of another expression, which stands outside every loop."""
        line, tree = parse(one_line(source))
        limits.at_most(limits.NESTING, self.depth, "definitions that rest on one another")
        with self.within(_line=line, names=names, scope=self._home, depth=self.depth + 1):
            return how(tree)

    def term(self, source: str) -> Term:
        """Of a text from a proof, which may use every variable."""
        found: Term = self.reading(source, self.read, self.variables | self.inner)
        return found

    def variable(self, name: str, space: Any) -> Term:
        found = super().variable(name, space)
        is_given = space.args or any(x.arg in ("states", "source") for x in space.keywords)
        if not is_given and found.states and _is_number(found.states):
            self.borrowers[name] = None
        return found

    def background(self) -> list[Term]:
        """Each row of entries is a law, and each irrational number has bounds."""
        rows = [row for grid in self.unknowns.values() for row in grid]
        signs = [make(">=", entry, number(0)) for row in rows for entry in row]
        return [
            *signs,
            *[make("==", make("+", *row), number(1)) for row in rows],
            *self._enclosures,
        ]

    def _names_in(self, node: ast.AST) -> frozenset[str]:
        if node not in self._mentioned:
            own = [node.id] if isinstance(node, ast.Name) else []
            inside = map(self._names_in, ast.iter_child_nodes(node))
            self._mentioned[node] = frozenset(own).union(*inside)
        return self._mentioned[node]

    def is_closed(self, node: ast.expr) -> bool:
        names = self._names_in(node)
        return not any(x in self.names or x in self._open or x in SPACES for x in names)

    def value(self, node: ast.expr) -> Any:
        if not self.is_closed(node):
            self.refuse(node)
        try:
            return evaluate(Written(self.source(node)), self.scope)
        except InputError as error:
            raise Undecided(str(error)) from None

    def read(self, node: ast.expr) -> Term:
        if not self.is_closed(node):
            term = super().read(node)
            is_rewritten = isinstance(getattr(node, "op", None), ast.Div) or _is_fold(node)
            if is_rewritten and term.sort == "number" and term.parts and self.scope is self._home:
                self.written.setdefault(term, self.source(node))
            return term
        outside_loops = all(
            self.scope.home_of(x) is self._home.home_of(x) for x in self._names_in(node)
        )
        return self.constant(self.value(node), self.source(node) * outside_loops)

    def constant(self, given: Any, label: str = "") -> Term:
        """Equal values give one term. Names of states would change what positions mean."""
        value = settled(given)
        if type(value) in (bool, int, Fraction):
            return number(value) if type(value) is not bool else TRUE if value else FALSE
        if isinstance(value, str | tuple) and value in ("uniform", (), *SCORES):
            return SCORES.get(str(value), UNIFORM if value else NOTHING)
        if label and isinstance(value, Symbolic | Surd):
            return self._irrational(value, label)
        if hasattr(value, "family"):
            known = [term for name, term in CLASSES.items() if value is meaning_of(name)]
            return known[0] if known else self._given("maps", value, repr(value))
        rows = value.loss if isinstance(value, DecisionProblem) else value
        if not (getattr(rows, "states", None) or getattr(rows, "signals", None)):
            if isinstance(value, DecisionProblem) and rows.is_rational():
                spelt = f"DecisionProblem({spell_list(rows)}, {spell_list(value.prior)})"
                unit = all(0 <= loss <= 1 for row in rows for loss in row)
                return self._given("problem", value, label or spelt, len(rows), unit)
            if isinstance(value, list | tuple) and all(type(x) in (int, Fraction) for x in value):
                with suppress(InputError):
                    law = read_prior(value, len(value))
                    return self._given("prior", law, label or spell_list(law), len(law))
            with suppress(InputError):
                if (P := Experiment(value)).is_rational() and not P.signals:
                    return self._given("experiment", P, label or spell_list(P), len(P))
        raise Undecided(
            f"no law covers {clipped(label) or 'a constant in it'}: laws take numbers, "
            "and priors, experiments and problems with no names"
        )

    def _irrational(self, value: Any, label: str) -> Term:
        """All that the laws know of it is that it lies between two rationals."""
        term, near = self._given("number", value, label), Fraction(0)
        with suppress(OverflowError, ValueError):  # beyond floats, only its sign is known
            near = Fraction(f"{float(value):.12g}")
        for sign, bound in (("<=", near + abs(near) / 10**10), (">=", near - abs(near) / 10**10)):
            if settled(calculate(sign, value, bound)):
                self._enclosures[make(sign, term, number(bound))] = None
        return term

    def _given(
        self, sort: str, value: Any, label: str, states: int = 0, unit: bool = False
    ) -> Term:
        key = sort, (label, str(value)) if sort in ("maps", "number") else value
        if key not in self._constants:
            signals = number(value.shape[1]) if sort == "experiment" else None
            label = label if isinstance(parse(label)[1], _SELF_CONTAINED) else f"({label})"
            term = Term("given", sort, (), label, number(states) if states else None, signals, unit)
            if term in self.values:
                raise Undecided(f"{clipped(label)} stands for two things")
            self._constants[key], self.values[term] = term, value
        return self._constants[key]

    def make(self, word: str, *parts: Term) -> Term:
        """A word on constants alone is evaluated."""
        term = make(word, *parts)
        if word in _ARITHMETIC and parts and all(part.word == "number" for part in parts):
            return self.constant(value_of(calculate(word, *[part.label for part in parts])))
        if parts and all(part.word in ("number", "given", "constant") for part in parts):
            if term not in self._evaluated:
                self._evaluated[term] = term
                with suppress(InputError, Undecided):
                    known = {part: self.values[part] for part in parts if part in self.values}
                    self._evaluated[term] = self.constant(compute(term, known), text(term))
            return self._evaluated[term]
        return term

    def negated(self, node: ast.expr) -> Term:
        with self.within(to_show=not self.to_show):
            return self.read(node)

    def _Name(self, node: ast.Name) -> Term:
        if node.id in self.names:
            return super()._Name(node)
        home = self.scope.home_of(node.id)
        if home is None or node.id not in self._open:
            self.refuse(node)
        elif home is not self._home:  # a loop's variable hides the definition
            return self.constant(home.values[node.id])
        found: Term = self.reading(
            self.sentence.claim.let[node.id].source, self.read, self.variables
        )
        return found

    def _Subscript(self, node: ast.Subscript) -> Term:
        shaped: Any = node.value
        if (
            getattr(shaped, "attr", "") == "shape"
            and (P := self.read(shaped.value)).sort == "experiment"
        ):
            sizes = {number(0): P.states, number(1): signals_of(P)}
            return sizes.get(self.read(node.slice)) or self.read(self.refuse(node))
        return self.entry(node)

    def entry(self, node: ast.Subscript) -> Term:
        raise Undecided(f"no law covers the entry {self.source(node)}")

    def _BoolOp(self, node: ast.BoolOp) -> Term:
        """It stops where the evaluator would, as in s == 0 or P[s - 1, 0] > 0."""
        word, parts = type(node.op).__name__.lower(), []
        for each in node.values:
            parts.append(self.read(each))
            if parts[-1] == (TRUE if word == "or" else FALSE):
                break
        return self.make(word, *parts)

    def _Call(self, node: ast.Call) -> Term:
        name, plain = getattr(node.func, "id", ""), not node.keywords
        if name in self.names or self.scope.home_of(name):
            return self._called(name, node)
        if name in _FOLDS and plain and len(node.args) == 1:
            parts = self.items(node.args[0], name)
            if not parts and name in ("min", "max"):
                self.refuse(node)
            term = self.make(_FOLDS[name], *parts or [number(0)] * (name == "sum"))
            return parts[0] if len(parts) == 1 else term
        if name == "iff" and plain and len(node.args) == 2:
            pairs = node.args, node.args[::-1]  # each side is assumed once, and shown once
            return make("and", *[make("implies", self.negated(a), self.read(b)) for a, b in pairs])
        named = {each.arg: each.value for each in node.keywords}
        has_table = "loss" in named and not isinstance(value_of(self.value(named["loss"])), str)
        if name in ("risk", "bayes_risk", "value_of_information") and has_table:
            if len(node.args) > 1 or not named.keys() <= {"loss", "prior"}:
                self.refuse(node)
            parts = [*map(self.read, node.args), self._problem(named)]
            return self.make(name.removeprefix("bayes_"), *parts)
        term = super()._Call(node)
        if term.word in ("mixture", "best_power", "hockey_stick"):
            self.guards.append(self.make(">=", term.parts[-1], number(0)))
            self.guards += [self.make("<=", term.parts[-1], number(1))] * (name != "hockey_stick")
        elif term.word == "dominates_with_actions":
            self.guards.append(self.make(">=", term.parts[-1], number(1)))
        return term

    def _called(self, name: str, node: ast.Call) -> Term:
        """A lambda's body is read again at each call."""
        home = self.scope.home_of(name)
        if name in self.names or callable(meaning_of(name)):
            raise Undecided(f"{name} is the name of a word and of something else")
        if home is None or name not in home.definitions or node.keywords:
            return self.read(self.refuse(node))
        given = [self.value(x) if self.is_closed(x) else self.read(x) for x in node.args]

        def body(function: Any) -> Term:
            if not isinstance(function, ast.Lambda):
                raise Undecided(f"{name} is not written as a lambda")
            with self._binding([each.arg for each in function.args.args], given, function):
                return self.read(function.body)

        found: Term = self.reading(home.definitions[name].source, body, self.variables)
        return found

    def _binding(self, targets: list[str], given: list[Any], node: ast.expr) -> Any:
        """A truth is read as assumed or as to be shown, and a name could use it the other way."""
        if len(given) != len(targets) or any(getattr(x, "sort", "") == "truth" for x in given):
            self.refuse(node)
        bound = {x: y.label if _is_number(y) else y for x, y in zip(targets, given)}
        unknown = {name: x for name, x in bound.items() if type(x) is Term}
        names = {name: x for name, x in self.names.items() if name not in bound} | unknown
        return self.within(names=names, scope=Scope(self.scope, bound))

    def _problem(self, named: dict[Any, ast.expr]) -> Term:
        parts = {key: self.value(node) for key, node in named.items()}
        written = f"DecisionProblem({', '.join(f'{key}={key}' for key in parts)})"
        try:
            return self.constant(evaluate(Written(written), Scope(None, parts)))
        except InputError:
            raise Undecided(f"no law covers the loss {self.source(named['loss'])}") from None

    def items(self, node: ast.expr, fold: str) -> list[Term]:
        if isinstance(node, ast.List | ast.Tuple):
            return list(map(self.read, node.elts))
        if isinstance(node, ast.Call) and self.source(node.func) == "range" and not node.keywords:
            ends = list(map(self.read, node.args))  # as in range(len(P)), where P's size is given
            if all(type(end.label) is int for end in ends):
                return list(map(number, items_of(meaning_of("range")(*[x.label for x in ends]))))
        if not isinstance(node, ast.GeneratorExp | ast.ListComp):
            self.refuse(node)
        return self._turns(node, 0, fold)

    def _turns(self, node: Any, level: int, fold: str) -> list[Term]:
        if level == len(node.generators):
            return [self.read(node.elt)]
        loop, found = node.generators[level], []
        targets = [each.id for each in getattr(loop.target, "elts", [loop.target])]
        for item in self._members(loop, targets[0], fold):
            given = [item] if isinstance(loop.target, ast.Name) else self._unpacked(item, node)
            with self._binding(targets, given, node):
                tests = (self.constant(self.value(test)) for test in loop.ifs)
                if all(test == TRUE or (test != FALSE and self.refuse(node)) for test in tests):
                    found += self._turns(node, level + 1, fold)
        return found

    def _unpacked(self, item: Any, node: ast.expr) -> list[Any]:
        if type(item) is not Term:
            return list(items_of(item))
        return list(item.parts) if item.word == "tuple" else self.refuse(node)

    def _members(self, loop: ast.comprehension, name: str, fold: str) -> Sequence[Any]:
        """To show that all members do, take a new variable. To show that one does, name it."""
        source = self.source(loop.iter)
        pair = None if fold == "sum" else brackets(source, self.scope)
        if self.is_closed(loop.iter):
            space = self.value(loop.iter)
            members = list(items_of(space if fold in ("sum", "") else uncounted(space)))
            if pair:
                refuse_interval(name, pair, members, lambda _: None)
            return members
        if isinstance(loop.iter, ast.Set) and fold not in ("sum", ""):  # a repeat changes nothing
            return list(map(self.read, loop.iter.elts))
        if general_space(source, self.scope) != source:
            members = self.items(loop.iter, "")
            if pair and all(each.sort == "number" for each in members):
                raise pair.ambiguity(name)
            return members
        if fold not in ("all", "any"):
            self.refuse(loop.iter)
        taken = {*self.variables, *self.inner, *self._home.names()}
        fresh = next(x for n in count(1) if (x := f"{name}{n if n > 1 else ''}") not in taken)
        variable = self.variable(fresh, loop.iter)
        if (fold == "all") == self.to_show:
            self.inner[fresh] = variable
            return [variable]
        self.sought.append(variable)
        return [term for term in self.candidates() if _is_member(term, variable)]

    def candidates(self) -> Iterator[Term]:
        """The witnesses that use no variable that is yet to be bound."""
        for source in self.witnesses:
            with suppress(InputError, Undecided):
                yield self.term(source)


def _is_fold(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") in (*_FOLDS, "abs")


def _is_number(item: Any) -> bool:
    return type(item) is Term and item.word == "number"


def _is_member(term: Term, variable: Term) -> bool:
    sizes = [each for each in (variable.states, variable.signals) if each]
    fixed = {each: each for each in sizes if each != own_width(variable)}
    return term.sort == variable.sort and term.word != "tuple" and bind(variable, term, fixed)
