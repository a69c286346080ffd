"""The interpreter. An expression is turned, once, into a function from a scope to a value.

Only the syntax that has a method here can run, and the only functions are the vocabulary's words.
"""

import ast
import inspect
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any

from blackwell_exact.errors import InputError, Undecided, suggestion
from blackwell_exact.kernel import limits
from blackwell_exact.language import operators
from blackwell_exact.language.operators import (
    Traced,
    calculate,
    charge,
    connect,
    operate,
    plain,
    pointwise,
    truth_of,
    unknown,
)
from blackwell_exact.language.run import (
    RUN,
    STEP,
    Deferred,
    Notes,
    meaning_of,
    remark,
    spend,
    words,
)
from blackwell_exact.language.syntax import (
    Located,
    Misread,
    Written,
    clipped,
    locate,
    matrix,
    number,
    parse,
)
from blackwell_exact.language.words import LOGIC, items_of
from blackwell_exact.model.variables import RandomVariable

Definitions = dict[str, Written]
UNBOUND = Written("", 0, 0)  # the definition of a variable that has no value yet
OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.MatMult: "@",
    ast.FloorDiv: "//", ast.Mod: "%", ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=",
    ast.GtE: ">=", ast.Gt: ">", ast.In: "in", ast.NotIn: "not in",
}  # fmt: skip


class Scope:
    __slots__ = ("definitions", "notes", "parent", "pending", "values")

    def __init__(
        self, parent: "Scope | None", values: dict[str, Any], definitions: Definitions | None = None
    ) -> None:
        self.parent, self.values, self.definitions = parent, values, definitions or {}
        self.notes: dict[str, Notes] = {}
        self.pending: set[str] = set()

    def home_of(self, name: str) -> "Scope | None":
        scope: Scope | None = self
        while scope and name not in scope.values and name not in scope.definitions:
            scope = scope.parent
        return scope

    def names(self) -> Iterator[str]:
        scope: Scope | None = self
        while scope:
            yield from (*scope.values, *scope.definitions)
            scope = scope.parent

    def look_up(self, name: str, evaluate: Callable[[Written, "Scope"], Any]) -> Any:
        home = self.home_of(name)
        if home is None:
            return meaning_of(name)
        if name not in home.values:
            home._define(name, evaluate)
        if name in home.notes:  # every claim that uses a value inherits its scope notes
            RUN.get().notes.update(home.notes[name])
        return home.values[name]

    def _define(self, name: str, evaluate: Callable[[Written, "Scope"], Any]) -> None:
        if self.definitions[name] is UNBOUND:
            raise InputError(
                f"{name!r} is not bound yet: a space may use only the members listed before it, "
                "and no real parameter"
            )
        if name in self.pending:
            raise InputError(f"{name!r} is defined in terms of itself")
        run = RUN.get()
        limits.at_most(limits.NESTING, run.depth + 1, "definitions that rest on one another")
        outer, run.notes = run.notes, {}
        self.pending.add(name)
        run.depth += 1
        try:
            self.values[name] = evaluate(self.definitions[name], self)
            if run.notes:
                self.notes[name] = run.notes
        finally:
            self.pending.remove(name)
            run.notes, run.depth = outer, run.depth - 1


Runner = Callable[[Scope], Any]


def evaluate(written: Written, scope: Scope) -> Any:
    try:
        return _evaluate(written.source, scope)
    except InputError as error:
        raise locate(error, written) from None


def _evaluate(source: Any, scope: Scope) -> Any:
    if type(source) is dict:
        return charge({key: _evaluate(each, scope) for key, each in source.items()})
    try:
        if type(source) is str:
            return number(source)
        return [list(map(number, x)) if type(x) is list else number(x) for x in source]
    except (KeyError, TypeError):  # not just numbers
        if type(source) is list:
            return charge([_evaluate(each, scope) for each in source])
    expression = compiled(source)
    expression.require_names(scope)
    return expression.run(scope)


class Expression:
    """`run` evaluates it. `names` are the names that it needs, with the offset of each."""

    def __init__(self, source: str) -> None:
        self.text, tree = parse(source)
        self.names: dict[str, int] = {}
        self.supplied: set[str] = set()  # names such as z, which its words bind in an argument
        self._bytes = self.text.encode(errors="replace")  # the tree's offsets count bytes
        self._bound: list[str] = []
        self._depth = 0
        self.run = self._compile(tree)

    def require_names(self, scope: Scope) -> None:
        """Before evaluation, which may skip the part with a misspelt name."""
        for name, offset in self.names.items():
            if scope.home_of(name) is None:
                meaning = meaning_of(name)
                if meaning is None:
                    hint = suggestion(name, [*words(), *scope.names()]) or "; define it with let"
                    raise Misread(f"unknown name {name!r}{hint}", offset)

    def _source(self, node: ast.expr) -> str:
        return self._bytes[node.col_offset : node.end_col_offset].decode()

    def _compile(self, node: ast.expr, binding: tuple[str, ...] = ()) -> Runner:
        method = getattr(self, f"_{type(node).__name__}", self._refuse)
        self._depth += 1
        limits.at_most(limits.NESTING, self._depth, "levels of nesting in an expression")
        self._bound += binding
        runner: Runner = method(node)
        del self._bound[len(self._bound) - len(binding) :]
        self._depth -= 1
        return runner

    def _refuse(self, node: ast.expr) -> Any:
        hint = "; a power is written **" * isinstance(getattr(node, "op", None), ast.BitXor)
        shown = clipped(self._source(node))
        raise Misread(f"{shown!r} is not part of the claim language{hint}", node.col_offset)

    def _guarded(self, node: ast.expr, runner: Runner) -> Runner:
        """Have errors name this part of the expression, and give its text to the explanation."""
        source, offset = clipped(self._source(node)), node.col_offset

        def run(scope: Scope) -> Any:
            try:
                value = runner(scope)
            except Undecided as reason:
                value = unknown(str(reason))
            except (Misread, Located):
                raise
            except InputError as error:
                raise Misread(f"in {source}: {error}", offset) from None
            if type(value) is Traced and not value.source:
                value.source = source
            return value

        return run

    def _Constant(self, node: ast.Constant) -> Runner:
        value: Any = node.value
        if type(value) in (float, complex):  # read from its text, never from the float
            try:
                value = number(self._source(node).replace("_", ""))
            except KeyError:
                self._refuse(node)
        elif not isinstance(value, int | str | None):
            self._refuse(node)
        return lambda scope: value

    def _Name(self, node: ast.Name) -> Runner:
        name = node.id
        if (source := self._source(node)).startswith("["):
            rows = matrix(source)
            return lambda scope: rows
        if name not in self._bound:
            self.names.setdefault(name, node.col_offset)
        return lambda scope: scope.look_up(name, evaluate)

    def _List(self, node: ast.List | ast.Tuple) -> Runner:
        sort = list if isinstance(node, ast.List) else tuple
        try:
            numbers = [number(self._source(each)) for each in node.elts]
        except KeyError:
            parts = list(map(self._compile, node.elts))
            return lambda scope: charge(sort([part(scope) for part in parts]))

        def run(scope: Scope) -> Any:
            spend(len(numbers))
            return sort(numbers)

        return run

    _Tuple = _List

    def _Dict(self, node: ast.Dict) -> Runner:
        keys = [getattr(key, "value", None) for key in node.keys]
        if not all(isinstance(key, str | int) for key in keys) or len(set(keys)) < len(keys):
            raise Misread("a mapping's keys must be distinct words in quotes", node.col_offset)
        parts = list(map(self._compile, node.values))
        return lambda scope: charge({key: part(scope) for key, part in zip(keys, parts)})

    def _UnaryOp(self, node: ast.UnaryOp) -> Runner:
        operand = self._compile(node.operand)
        if isinstance(node.op, ast.Not):
            return self._guarded(node, lambda scope: _negation(operand(scope)))
        name = {ast.USub: "neg", ast.UAdd: "+"}.get(type(node.op)) or self._refuse(node)
        return self._guarded(node, lambda scope: calculate(name, operand(scope)))

    def _BinOp(self, node: ast.BinOp) -> Runner:
        name = OPERATORS.get(type(node.op)) or self._refuse(node)
        if name == "/" and type(node.left) is type(node.right) is ast.Constant:
            try:
                value = number(self._source(node))
                return lambda scope: value
            except (KeyError, InputError):
                pass
        left, right = self._compile(node.left), self._compile(node.right)
        return self._guarded(node, lambda scope: calculate(name, left(scope), right(scope)))

    def _BoolOp(self, node: ast.BoolOp) -> Runner:
        name, parts = type(node.op).__name__.lower(), list(map(self._compile, node.values))
        return self._guarded(node, lambda scope: connect(name, (part(scope) for part in parts)))

    def _Compare(self, node: ast.Compare) -> Runner:
        names = [OPERATORS.get(type(each)) or self._refuse(node) for each in node.ops]
        first, *others = map(self._compile, (node.left, *node.comparators))

        def links(scope: Scope) -> Iterator[Any]:
            left = first(scope)
            for name, other in zip(names, others):
                yield _comparison(name, left, left := other(scope))

        if len(names) == 1:
            return self._guarded(node, lambda s: _comparison(names[0], first(s), others[0](s)))
        return self._guarded(node, lambda scope: connect("and", links(scope)))

    def _IfExp(self, node: ast.IfExp) -> Runner:
        test, body, otherwise = map(self._compile, (node.test, node.body, node.orelse))

        def run(scope: Scope) -> Any:
            chosen = test(scope)
            if isinstance(chosen, RandomVariable):
                options = plain(body(scope)), plain(otherwise(scope))
                return pointwise(lambda c, a, b: a if c != 0 else b, chosen, *options)
            return (body if _settled(chosen) else otherwise)(scope)

        return self._guarded(node, run)

    def _Attribute(self, node: ast.Attribute) -> Runner:
        owner, name = self._compile(node.value), node.attr
        return self._guarded(node, lambda scope: operators.attribute(owner(scope), name))

    def _Subscript(self, node: ast.Subscript) -> Runner:
        owner, index = self._compile(node.value), self._compile(node.slice)
        return self._guarded(node, lambda scope: operators.item(owner(scope), index(scope)))

    def _ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> Runner:
        items = self._comprehension(node)
        return self._guarded(node, lambda scope: charge(list(items(scope))))

    _GeneratorExp = _ListComp

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp) -> Runner:
        limits.at_most(limits.NESTING, len(node.generators), "loops in a comprehension")
        loops: list[tuple[tuple[str, ...], bool, Runner, list[Runner]]] = []
        bound: tuple[str, ...] = ()
        for loop in node.generators:
            targets = getattr(loop.target, "elts", [loop.target])
            if loop.is_async or not all(isinstance(each, ast.Name) for each in targets):
                self._refuse(node)
            names = tuple(each.id for each in targets)
            space, bound = self._compile(loop.iter, bound), bound + names
            tests = [self._compile(test, bound) for test in loop.ifs]
            loops.append((names, not isinstance(loop.target, ast.Name), space, tests))
        element = self._compile(node.elt, bound)
        return lambda scope: (_labelled(element(at), at, bound) for at in _turns(loops, scope))

    def _Call(self, node: ast.Call) -> Runner:
        name = self._source(node.func).removeprefix("Experiment.")
        word = meaning_of(name)
        if not callable(word):
            known = [key for key, meaning in words().items() if callable(meaning)]
            message = f"unknown function {clipped(name)!r}{suggestion(clipped(name), known)}"
            raise Misread(message, node.col_offset)
        keys = [each.arg or self._refuse(node) for each in node.keywords]
        if len(set(keys)) < len(keys):
            raise Misread(f"{name} is given an argument twice", node.col_offset)
        lazy = getattr(word, "lazy", None) or {}
        order = [*(inspect.signature(word).parameters if lazy else ()), *[""] * len(node.args)]
        argument = partial(self._argument, traced=name in LOGIC)
        given = [argument(each, lazy.get(key)) for each, key in zip(node.args, order)]
        named = {key: argument(each.value, lazy.get(key)) for key, each in zip(keys, node.keywords)}
        if count := getattr(word, "names", 0):
            sources = [clipped(self._source(each), 40) for each in node.args]
            names = tuple([*sources, *"KPQ"[-count:][len(sources) :], *"?" * count][:count])
            named["names"] = lambda scope: names

        def run(scope: Scope) -> Any:
            values = [each(scope) for each in given]
            return operators.call(
                name, word, values, {key: each(scope) for key, each in named.items()}
            )

        return self._guarded(node, run)

    def _argument(self, node: ast.expr, binds: tuple[str, ...] | None, traced: bool) -> Runner:
        if traced and binds is None and isinstance(node, ast.GeneratorExp):
            return self._comprehension(node)  # left lazy, so that all and any can stop early
        runner = self._compile(node, binds or ())
        self.supplied.update(binds or ())
        if binds is None:
            return runner if traced else lambda scope: plain(runner(scope))
        source = self._source(node)
        return lambda scope: _deferred(source, runner, scope, binds, traced)


_SHORT, _LONG = lru_cache(maxsize=1024)(Expression), lru_cache(maxsize=8)(Expression)


def compiled(source: str) -> Expression:
    return _SHORT(source) if len(source) < 500 else _LONG(source)


def _deferred(
    source: str, runner: Runner, scope: Scope, binds: tuple[str, ...], traced: bool
) -> Deferred:
    home = scope.home_of(source) if binds else None
    if home and source in home.definitions:  # a name for a head, whose own text uses z
        written = home.definitions[source]
        scope, runner, source = home, partial(evaluate, written), str(written.source)

    def run(**bindings: Any) -> Any:
        value = runner(Scope(scope, bindings))
        return value if traced else plain(value)

    return Deferred(source, run)


def _turns(loops: list[Any], scope: Scope) -> Iterator[Scope]:
    if not loops:
        yield scope
        return
    names, unpacks, space, tests = loops[0]
    for item in items_of(space(scope)):
        values = list(items_of(item)) if unpacks else [item]
        if len(values) != len(names):
            raise InputError(f"expected {len(names)} values at each turn, not {len(values)}")
        inner = Scope(scope, dict(zip(names, values)))
        spend(STEP * 4)
        if all(_settled(test(inner)) for test in tests):
            yield from _turns(loops[1:], inner)


def _labelled(value: Any, scope: Scope, names: tuple[str, ...]) -> Any:
    """A truth from a comprehension, marked with the values that it is about."""
    if type(value) is not Traced or type(value.value) is not bool:
        return value
    marked = operate("and", value)
    marked.result = {name: scope.look_up(name, evaluate) for name in names}
    return marked


def _settled(condition: Any) -> bool:
    truth = truth_of(condition)
    if truth is None:
        raise Undecided("a condition in it is not settled")
    return truth


def _negation(value: Any) -> Traced:
    truth_of(value)
    return operate("not", value)


def _comparison(name: str, left: Any, right: Any) -> Any:
    if name not in ("in", "not in"):
        found = calculate(name, left, right)
        if type(found) is Traced:
            found.has_sides = True
        return found
    found = connect("or", (calculate("==", left, each) for each in items_of(right)))
    return found if name == "in" else operate("not", found)


Use = tuple[str, Scope | None]  # a name, and the scope that gives it its meaning


def names_used(expressions: Iterable[Written], own: Scope) -> dict[Use, Written | None]:
    """Each with its definition, if it has one. `own` holds the claim's variables and its let."""
    used: dict[Use, Written | None] = {}
    waiting = [("", written, own) for written in expressions]
    for user, written, scope in waiting:
        for name in _names_in(written):
            if scope is not own:
                _point_out_if_hidden(name, user, own)
            home = scope.home_of(name)
            if (name, home) not in used:
                used[name, home] = definition = home.definitions.get(name) if home else None
                waiting += [(name, definition, home)] if home and definition else []
    return used


def _point_out_if_hidden(name: str, user: str, own: Scope) -> None:
    """A reader would expect the file's `P: bsc(e)` to follow the claim's e, and it does not."""
    text = f"{user!r} is defined for the whole file, so its {name!r} is not this claim's"
    if name in own.values:
        raise InputError(f"{text} variable; move {user!r} into the claim's let, or rename {name!r}")
    if name in own.definitions:
        remark(f"{text} {name!r}.")


def _names_in(written: Written) -> list[str]:
    try:
        return [name for text in texts_in(written.source) for name in compiled(text).names]
    except InputError as error:
        raise locate(error, written) from None


def texts_in(source: Any) -> Iterator[str]:
    """The expressions in YAML lists and mappings."""
    if isinstance(source, str):
        yield source
    else:
        for each in source.values() if isinstance(source, dict) else source:
            yield from texts_in(each)
