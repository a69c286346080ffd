"""From a claim's text to a term that says the same, with no word's answer taken from Python.

Only data are evaluated: expressions that use no word but those in `DATA_WORDS`.
"""

import ast
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from itertools import count
from typing import Any

from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.rules.order import RELATIONS
from blackwell_exact.kernel.rules.statements import OPERATORS, SPACES, Reader
from blackwell_exact.kernel.rules.terms import TRUE, Term, number
from blackwell_exact.language.expressions import evaluate
from blackwell_exact.language.operators import plain
from blackwell_exact.language.run import meaning_of
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.syntax import Written, clipped, is_masked, one_line, parse
from blackwell_exact.language.words import items_of
from blackwell_exact.lean.data import at_most, numbered
from blackwell_exact.lean.operands import CLOSED, FAMILIES, WORDS, Operand, Operands
from blackwell_exact.lean.statements import Speller, joined

TURNS = 500  # of one loop

_DATA = (
    "bsc bec z_channel erasure randomised_response truncated_geometric perfect blank product "
    "copies mixture restrict minimal garble transpose Experiment from_counts Matrix "
    "DecisionProblem table loss_table uniform bernoulli distribution points through about "
    "prior_of network z argmax lookup scores threshold affine linear conv identity permutations "
    "functions range len zip sum min max abs sqrt all any implies iff experiments garblings "
    "priors decision_problems matrices networks representations nondegenerate"
)
DATA_WORDS = frozenset(_DATA.split())
_LOGIC = (ast.Compare, ast.BoolOp, ast.UnaryOp, ast.Call, ast.IfExp)
_LOOPS = (ast.GeneratorExp, ast.ListComp)
_FOLDS = {"all": "and", "any": "or", "sum": "+", "min": "min", "max": "max"}


def negation(term: Term) -> Term:
    return Term("not", "truth", [term])


def relation(name: str, P: Term, Q: Term) -> Term:
    """That `compare` gives this name."""
    if name not in RELATIONS.values():
        raise Undecided(f"{name!r} is not a relation")
    word = "strictly_dominates" if name.startswith("dominate") else name
    return Term(word, "truth", (Q, P) if name == "dominated" else (P, Q))


class Reading(Reader):
    """`names` holds the terms that variables stand for, and `scope` the data and definitions.

    With no general variable, a truth that cannot be stated becomes an unknown one. `unstated`
    holds its source, and why. Where all(...) over a general space means the same as a variable in
    front of the sentence, the caller sets `inner`, which collects those variables.
    """

    def __init__(self, operands: Operands, scope: Scope, variables: Mapping[str, Term]) -> None:
        super().__init__()
        self.operands, self.data, self.scope = operands, operands.data, scope
        self.names, self._variables, self._home = dict(variables), variables, scope
        self.unstated: dict[Term, tuple[str, str]] = {}
        self.inner: dict[str, Term] | None = None
        self._line = b""
        self._turn: dict[
            str, Operand
        ] = {}  # what loops and functions have bound, as it was written
        self._plain_definitions: dict[str, bool] = {}

    @contextmanager
    def _within(self, **changes: Any) -> Iterator[None]:
        before = {key: getattr(self, key) for key in changes}
        vars(self).update(changes)
        try:
            yield
        finally:
            vars(self).update(before)

    def of(self, source: Any, how: Callable[[Any], Any] | None = None) -> Any:
        """Read an expression that stands outside every loop."""
        line, tree = parse(one_line(source))
        with self._within(
            _line=line.encode(), names=dict(self._variables), scope=self._home, _turn={}
        ):
            return (how or self.read)(tree)

    def all_of(self, expressions: Sequence[Written]) -> Term:
        return joined("and", [self.of(each.source, self.truth) for each in expressions])

    def source(self, node: ast.expr) -> str:
        return self._line[node.col_offset : node.end_col_offset].decode()

    def refuse(self, node: ast.expr) -> Any:
        name = isinstance(node, ast.Call) and self.source(node.func)
        raise Undecided(f"{name or clipped(self.source(node))} has no definition in Lean")

    def _definition(self, node: ast.expr) -> Any:
        """The source of the `let` that the node names, if it does."""
        name = getattr(node, "id", "")
        home = None if name in self.names else self.scope.home_of(name)
        return home and name in home.definitions and home.definitions[name].source

    def is_data(self, node: ast.expr) -> bool:
        called = {x.func for x in ast.walk(node) if isinstance(x, ast.Call)}
        for each in ast.walk(node):
            if not isinstance(each, ast.Name) or is_masked(name := each.id):
                continue
            is_word = meaning_of(name) is not None and not self.scope.home_of(name)
            if name in self.names:
                return False
            if is_word or (each in called and callable(meaning_of(name))):
                if name not in DATA_WORDS:
                    return False
            elif source := self._definition(each):
                if name not in self._plain_definitions:
                    self._plain_definitions[name] = True  # a function may call itself
                    self._plain_definitions[name] = self.of(source, self.is_data)
                if not self._plain_definitions[name]:
                    return False
        return True

    def _is_written_out(self, node: ast.expr) -> bool:
        """Is it just numbers in lists, so that nothing is worked out?"""
        if source := self._definition(node):
            return bool(self.of(source, self._is_written_out))
        if isinstance(node, ast.Call):
            parts = [*node.args, *[each.value for each in node.keywords]]
            is_wrapper = self.source(node.func) in ("Experiment", "Matrix", "DecisionProblem")
            return is_wrapper and all(map(self._is_written_out, parts))
        if isinstance(node, ast.List | ast.Tuple):
            return all(map(self._is_written_out, node.elts))
        if isinstance(node, ast.BinOp):
            sides = getattr(node.left, "operand", node.left), node.right
            return isinstance(node.op, ast.Div) and all(isinstance(x, ast.Constant) for x in sides)
        return isinstance(getattr(node, "operand", node), ast.Constant | ast.Name)

    def value(self, node: ast.expr) -> Any:
        if not self.is_data(node):
            shown = clipped(self.source(node))
            raise Undecided(f"{shown} is not plain data: it rests on a variable or a word's answer")
        return evaluate(Written(self.source(node), 0, 0), self.scope)

    def used(self, node: ast.expr) -> Any:
        """Its value, which the reader of the statement must be told that Python found."""
        found = self.value(node)
        if not self._is_written_out(node):
            self.data.worked_out[clipped(self.source(node))] = None
        for name in {getattr(each, "id", "") for each in ast.walk(node)} & self._turn.keys():
            self.operands.noted(self._turn[name])
        return found

    def operand(self, node: ast.expr) -> Operand:
        if getattr(node, "id", "") in self._turn:
            return self._turn[self.source(node)]
        value, parts = plain(self.value(node)), []
        if source := self._definition(node):
            inner: Operand = self.of(source, self.operand)
            return inner._replace(value=value, source=self.source(node))
        word = getattr(getattr(node, "func", None), "id", "")
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.MatMult):
            word, parts = "garble", [node.left, node.right]
        elif isinstance(node, ast.Call) and word == "network":
            parts = [self._arguments(word, node)[key] for key in ("bottom", "label")]
        elif isinstance(node, ast.Call) and word in CLOSED and not node.keywords:
            spread = [getattr(x, "elts", [x]) if word == "mixture" else [x] for x in node.args]
            parts = [part for each in spread for part in each]
        operands = tuple(map(self.operand, parts))
        return Operand(value, self.source(node), self._is_written_out(node), word, operands)

    def read(self, node: ast.expr) -> Term:
        if self._is_operand(node):
            return self.operands.term(self.operand(node))
        if source := self._definition(node):
            term: Term = self.of(source)
            return term
        if self.is_data(node) and not isinstance(node, _LOGIC):
            return self.operands.term(self.operand(node))
        return super().read(node)

    def _is_operand(self, node: ast.expr) -> bool:
        """Data, but for a truth, which Lean can still be shown the reasons for."""
        return self.is_data(node) and not isinstance(plain(self.value(node)), bool)

    def truth(self, node: ast.expr) -> Term:
        if self._variables:
            return self.read(node)
        try:
            Speller(self.data)(term := self.read(node))
        except (Undecided, InputError) as reason:
            term = Term("unstated", "truth", label=numbered("unstated", len(self.unstated) + 1))
            self.unstated[term] = clipped(self.source(node)), str(reason)
        return term

    def make(self, word: str, *parts: Term) -> Term:
        return self.operands.applied(word, *parts)

    def _Name(self, node: ast.Name) -> Term:
        term: Term = self.names.get(node.id) or self.refuse(node)
        return term

    def _List(self, node: ast.List) -> Term:
        """A matrix with parameters in it."""
        rows = [
            self.of(x, self._entries) if (x := self._definition(row)) else self._entries(row)
            for row in node.elts
        ]
        if not self._variables or len({len(row.parts) for row in rows}) != 1:
            self.refuse(node)
        sizes = {"states": number(len(rows)), "signals": number(len(rows[0].parts))}
        return Term("entrywise", "experiment", rows, **sizes)  # type: ignore[arg-type]

    def _entries(self, node: ast.expr) -> Term:
        entries = list(map(self.read, getattr(node, "elts", None) or self.refuse(node)))
        return (
            Term("row", "row", entries)
            if all(x.sort == "number" for x in entries)
            else self.refuse(node)
        )

    def _UnaryOp(self, node: ast.UnaryOp) -> Term:
        if isinstance(node.op, ast.USub):
            return self.make("neg", self.read(node.operand))
        return super()._UnaryOp(node) if isinstance(node.op, ast.Not) else self.read(node.operand)

    negated = truth

    def _BinOp(self, node: ast.BinOp) -> Term:
        word = {ast.Div: "/", ast.Pow: "**", **OPERATORS}.get(type(node.op)) or self.refuse(node)
        return self.make(word, self.read(node.left), self.read(node.right))

    def _BoolOp(self, node: ast.BoolOp) -> Term:
        return joined(OPERATORS[type(node.op)], map(self.truth, node.values))

    def _Compare(self, node: ast.Compare) -> Term:
        sides, links = [node.left, *node.comparators], []
        for sign, left, right in zip(node.ops, sides, sides[1:]):
            if isinstance(sign, ast.In | ast.NotIn):
                first = self._side(left)
                link = joined("or", [self._compared("==", first, x) for x in self._items(right)])
                links.append(link if isinstance(sign, ast.In) else negation(link))
            else:
                word = OPERATORS.get(type(sign)) or self.refuse(node)
                links.append(self._compared(word, self._side(left), self._side(right)))
        return joined("and", links)

    def _side(self, node: ast.expr) -> Term | Operand:
        return self.operand(node) if self._is_operand(node) else self.read(node)

    def _compared(self, word: str, *sides: Term | Operand) -> Term:
        known = [each for each in sides if isinstance(each, Operand)]
        terms = [each for each in sides if isinstance(each, Term)]
        if terms and terms[0].sort == "relation" and known:
            equal = relation(known[0].value, *terms[0].parts)
        elif not terms and not isinstance(known[0].value, Fraction | int):
            equal = self.operands.equal(*known)
        else:
            terms = [x if isinstance(x, Term) else self.operands.term(x) for x in sides]
            if terms[0].sort != "truth":
                return self.make(word, *terms)
            equal = self.make("iff", *terms)
        if word not in ("==", "!="):
            raise Undecided(f"'{word}' compares only numbers")
        return equal if word == "==" else negation(equal)

    def _IfExp(self, node: ast.IfExp) -> Term:
        if self.is_data(node.test):
            return self.read(node.body if plain(self.used(node.test)) else node.orelse)
        test, body, otherwise = self.truth(node.test), self.read(node.body), self.read(node.orelse)
        if body.sort != "truth":
            return self.make("if", test, body, otherwise)
        cases = [test, body], [negation(test), otherwise]
        return joined("or", [self.make("and", *each) for each in cases])

    def _Attribute(self, node: ast.Attribute) -> Term:
        if node.attr in ("value", "relation"):
            return self.read(node.value)
        if self._variables:
            return super()._Attribute(node)
        raise Undecided(f"{clipped(self.source(node))} rests on the witness that was found")

    def _Call(self, node: ast.Call) -> Term:
        name, named = self.source(node.func), {x.arg or "": x.value for x in node.keywords}
        if not callable(meaning_of(name)):
            return self._own_call(node, named)
        if name in _FOLDS and not named:
            return self._fold(name, node)
        if name in ("implies", "iff"):
            return self.make(name, *map(self.truth, self._arguments(name, node).values()))
        if name == "abs" and not self._variables:
            return self.make(name, *map(self.read, node.args))
        if name not in WORDS or (
            self._variables and not all(map(self.is_data, [*node.args, *named.values()]))
        ):
            return self._by_position(node, name, named)
        given = {key: self.operand(x) for key, x in self._arguments(name, node).items()}
        try:
            return self.operands.word(name, given)
        except (TypeError, AttributeError):  # in a part that evaluation skipped
            raise Undecided(f"the arguments do not suit {name}") from None

    def _arguments(self, name: str, node: ast.Call) -> dict[str, ast.expr]:
        named = {each.arg or "": each.value for each in node.keywords}
        try:
            return inspect.signature(meaning_of(name)).bind_partial(*node.args, **named).arguments
        except TypeError:
            raise Undecided(f"the arguments do not suit {name}") from None

    def _by_position(self, node: ast.Call, name: str, named: dict[str, ast.expr]) -> Term:
        """As the laws read it, where nothing has names to be matched by."""
        if name in FAMILIES and not named:
            return self.operands.family(name, *map(self.read, node.args))
        if name == "Experiment" and len(node.args) == 1 and not named:
            return self.read(node.args[0])
        if "loss" in named and named.keys() <= {"loss", "prior"} and len(node.args) == 1:
            problem = self.operands.problem(**{key: self.operand(x) for key, x in named.items()})
            return self.make(name.removeprefix("bayes_"), self.read(node.args[0]), problem)
        return super()._Call(node)

    def _own_call(self, node: ast.Call, named: dict[str, ast.expr]) -> Term:
        """Of a lambda that a `let` defines."""
        given, keywords = (
            list(map(self._bound, node.args)),
            {x: self._bound(y) for x, y in named.items()},
        )

        def body(function: ast.expr) -> Term:
            if not isinstance(function, ast.Lambda):
                self.refuse(function)
            assert isinstance(function, ast.Lambda)
            names = [ast.unparse(each) for each in function.args.args]
            with self._binding(dict(zip(names, given)) | keywords):
                return self.read(function.body)

        term: Term = self.of(self._definition(node.func) or self.refuse(node), body)
        return term

    def _bound(self, node: ast.expr) -> Any:
        return self.operand(node) if self.is_data(node) else self.read(node)

    def _binding(self, bound: dict[str, Any]) -> Any:
        terms = {name: each for name, each in bound.items() if isinstance(each, Term)}
        names = {name: each for name, each in self.names.items() if name not in bound} | terms
        written = {name: x for name, x in bound.items() if isinstance(x, Operand) and x.source}
        turn = {name: each for name, each in self._turn.items() if name not in bound} | written
        values = {name: x.value if isinstance(x, Operand) else x for name, x in bound.items()}
        return self._within(names=names, scope=Scope(self.scope, values), _turn=turn)

    def _fold(self, name: str, node: ast.Call) -> Term:
        word, only = _FOLDS[name], node.args[0]
        each = self.truth if word in ("and", "or") else self.read
        if len(node.args) > 1:
            parts = list(map(each, node.args))
        elif isinstance(only, _LOOPS):
            parts = list(self._turns(only.generators, lambda: each(only.elt), word))
        elif isinstance(only, ast.List | ast.Tuple):
            parts = list(map(each, only.elts))
        else:
            parts = [x if isinstance(x, Term) else self.operands.term(x) for x in self._items(only)]
        if word in ("and", "or"):
            return joined(word, parts)
        return self.make(word, *parts) if parts[1:] else parts[0] if parts else number(0)

    def _member(self, name: str, space: ast.expr) -> Term:
        """A new variable, named as the certificate's instances of laws name it."""
        if self.inner is None:
            raise Undecided("it needs a witness for an all_... space inside it")
        taken = {*self._variables, *self.inner, *self._home.names()}
        fresh = next(x for n in count(1) if (x := f"{name}{n if n > 1 else ''}") not in taken)
        return self.inner.setdefault(fresh, self.variable(fresh, space))

    def _items(self, node: ast.expr) -> Sequence[Term | Operand]:
        if self.is_data(node) and not isinstance(node, ast.List | ast.Tuple):
            items = list(map(plain, items_of(self.used(node))))
            at_most(TURNS, len(items), "items in a list")
            return [Operand(each, "", True) for each in items]
        if source := self._definition(node):
            found: Sequence[Term | Operand] = self.of(source, self._items)
            return found
        if isinstance(node, _LOOPS):
            return list(self._turns(node.generators, lambda: self.read(node.elt), ""))
        return list(map(self._bound, node.elts if hasattr(node, "elts") else self.value(node)))

    def _turns(
        self, loops: Sequence[Any], element: Callable[[], Term], word: str
    ) -> Iterator[Term]:
        """A filter that rests on a word's answer becomes part of the term."""
        if not loops:
            yield element()
            return
        loop = loops[0]
        names = [each.id for each in getattr(loop.target, "elts", [loop.target])]
        is_general = (
            word in ("and", "or") and getattr(getattr(loop.iter, "func", 0), "id", "") in SPACES
        )
        for item in [self._member(names[0], loop.iter)] if is_general else self._items(loop.iter):
            given = (
                [item]
                if isinstance(loop.target, ast.Name)
                else items_of(getattr(item, "value", item))
            )
            with self._binding(dict(zip(names, given))):
                if not all(plain(self.used(x)) for x in loop.ifs if self.is_data(x)):
                    continue
                test = joined("and", [self.truth(x) for x in loop.ifs if not self.is_data(x)])
                for term in list(self._turns(loops[1:], element, word)):
                    yield term if test == TRUE else self._filtered(word, test, term)

    def _filtered(self, word: str, test: Term, term: Term) -> Term:
        if word not in ("and", "or", "+"):
            raise Undecided("a list is filtered by a word's answer")
        if word == "+":
            return self.make("if", test, term, number(0))
        return self.make("implies" if word == "and" else "and", test, term)
