"""From a claim's text to a term that says the same, with no word's answer taken from Python."""

import ast
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import count
from typing import Any

from blackwell_exact.errors import InputError, Undecided, clipped
from blackwell_exact.kernel.rules.order import RELATIONS
from blackwell_exact.kernel.rules.statements import OPERATORS, SPACES
from blackwell_exact.kernel.rules.terms import TRUE, Term, number
from blackwell_exact.language.items import items_of
from blackwell_exact.language.operators import plain
from blackwell_exact.language.run import meaning_of
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.syntax import Written
from blackwell_exact.lean.data import at_most, numbered
from blackwell_exact.lean.operands import CLOSED, FAMILIES, WORDS, Operand, Operands
from blackwell_exact.lean.sources import DATA_WORDS, Sources
from blackwell_exact.lean.statements import DEFINED, Speller, joined, quantified

TURNS = 500  # of one loop

_LOGIC = (ast.Compare, ast.BoolOp, ast.UnaryOp, ast.Call, ast.IfExp)
_BUILT_IN_LEAN = (*CLOSED, "minimal", "prior_of", "len", "abs")
_LOOPS = (ast.GeneratorExp, ast.ListComp)
_FOLDS = {"all": "and", "any": "or", "sum": "+", "min": "min", "max": "max"}


def negation(term: Term) -> Term:
    return Term("not", "truth", [term])


def unused(name: str, taken: Container[str]) -> str:
    """The name, or else name2, name3 and so on, as a certificate names the members of spaces."""
    return next(x for n in count(1) if (x := f"{name}{n if n > 1 else ''}") not in taken)


def relation(name: str, P: Term, Q: Term) -> Term:
    """That `compare` gives this name."""
    if name not in RELATIONS.values():
        raise Undecided(f"{name!r} is not a relation")
    word = "strictly_dominates" if name.startswith("dominate") else name
    return Term(word, "truth", (Q, P) if name == "dominated" else (P, Q))


class Reading(Sources):
    """With no general variable, a truth that cannot be stated becomes an unknown one.

    `unstated` holds its source, and why.
    """

    def __init__(self, operands: Operands, scope: Scope, variables: Mapping[str, Term]) -> None:
        super().__init__(operands, scope, variables)
        self.unstated: dict[Term, tuple[str, str]] = {}
        self._bound_inside: tuple[str, ...] = ()  # by the all(...) and any(...) around the node

    def all_of(self, expressions: Sequence[Written]) -> Term:
        return joined("and", [self.of(each.source, self.truth) for each in expressions])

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
        if self.variables:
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
        if not self.variables or len({len(row.parts) for row in rows}) != 1:
            self.refuse(node)
        sizes = {"states": number(len(rows)), "signals": number(len(rows[0].parts))}
        return Term("entrywise", "experiment", rows, **sizes)  # type: ignore[arg-type]

    def _entries(self, node: ast.expr) -> Term:
        entries = list(map(self.read, getattr(node, "elts", ())))
        if not entries or any(each.sort != "number" for each in entries):
            raise Undecided("a list in it is neither data nor the rows of a matrix")
        return Term("row", "row", entries)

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
        if self.variables:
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
        if name == "abs" and not self.variables:
            return self.make(name, *map(self.read, node.args))
        if name not in WORDS or (
            self.variables and not all(map(self.is_data, [*node.args, *named.values()]))
        ):
            return self._by_position(node, name, named)
        given = {key: self.operand(x) for key, x in self._arguments(name, node).items()}
        try:
            return self.operands.word(name, given)
        except (TypeError, AttributeError):  # in a part that evaluation skipped
            raise Undecided(f"the arguments do not suit {name}") from None

    def _by_position(self, node: ast.Call, name: str, named: dict[str, ast.expr]) -> Term:
        """As the laws read it, where nothing has names to be matched by."""
        if name in FAMILIES and not named:
            return self.operands.family(name, *map(self.read, node.args))
        if name == "Experiment" and len(node.args) == 1 and not named:
            return self.read(node.args[0])
        if name in DATA_WORDS and name not in _BUILT_IN_LEAN:
            raise Undecided(f"{name} has no definition in Lean, so it can be applied only to data")
        if name not in (*DEFINED, *_BUILT_IN_LEAN, "bayes_risk", "self_penalty"):
            self.refuse(node)
        if "loss" in named and named.keys() <= {"loss", "prior"} and len(node.args) == 1:
            problem = self.operands.problem(**{key: self.operand(x) for key, x in named.items()})
            return self.make(name.removeprefix("bayes_"), self.read(node.args[0]), problem)
        return super()._Call(node)

    def _own_call(self, node: ast.Call, named: dict[str, ast.expr]) -> Term:
        """Of a lambda that a `let` defines."""
        given = list(map(self._bound, node.args))
        keywords = {name: self._bound(each) for name, each in named.items()}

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

    def _over_space(self, word: str, loop: Any, body: Callable[[], Term]) -> Term:
        """all(...) or any(...) over an all_... space."""
        if not self.variables:
            raise Undecided("it has an all_... space inside it, and none in front")
        name = self.source(loop.target)
        label = unused(name, {*self.variables, *self._bound_inside})
        shared = self.states
        member = self.variable(label, loop.iter)
        has_space = any(x.sort in ("variable", "network") for x in self.variables.values())
        if self.states != shared or not (member.states or has_space):
            raise Undecided(f"{name} shares no states or outcomes with the variables in front")
        inside = (*self._bound_inside, label)
        with self.within(_bound_inside=inside), self._binding({name: member}):
            return quantified("all" if word == "and" else "any", name, member, body())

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

        def turn() -> list[Term]:
            if not all(plain(self.used(x)) for x in loop.ifs if self.is_data(x)):
                return []
            test = joined("and", [self.truth(x) for x in loop.ifs if not self.is_data(x)])
            terms = self._turns(loops[1:], element, word)
            return [term if test == TRUE else self._filtered(word, test, term) for term in terms]

        if word in ("and", "or") and getattr(getattr(loop.iter, "func", 0), "id", "") in SPACES:
            yield self._over_space(word, loop, lambda: joined(word, turn()))
            return
        names = [each.id for each in getattr(loop.target, "elts", [loop.target])]
        for item in self._items(loop.iter):
            is_one = isinstance(loop.target, ast.Name)
            given = [item] if is_one else items_of(getattr(item, "value", item))
            with self._binding(dict(zip(names, given))):
                terms = turn()
            yield from terms

    def _filtered(self, word: str, test: Term, term: Term) -> Term:
        if word not in ("and", "or", "+"):
            raise Undecided("a list is filtered by a word's answer")
        if word == "+":
            return self.make("if", test, term, number(0))
        return self.make("implies" if word == "and" else "and", test, term)
