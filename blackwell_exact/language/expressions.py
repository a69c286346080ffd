"""The interpreter. An expression is turned, once, into a function from a scope to a value.

Only the syntax that has a method here can run, and the only functions are the vocabulary's words.
"""

import ast
import inspect
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any

from blackwell_exact.errors import InputError, Undecided, suggestion
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.arithmetic import NUMBER, show_value
from blackwell_exact.kernel.meter import spend
from blackwell_exact.kernel.numbers import Symbolic
from blackwell_exact.language import operators
from blackwell_exact.language.operators import (
    Set,
    Traced,
    calculate,
    charge,
    connect,
    operate,
    plain,
    pointwise,
    truth_of,
    unknown,
    value_of,
    whole_if_so,
)
from blackwell_exact.language.run import STEP, Deferred, meaning_of, words
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.syntax import (
    LIKE_A_PRODUCT,
    Located,
    Misread,
    Written,
    clipped,
    locate,
    matrix,
    number,
    parse,
    texts_in,
)
from blackwell_exact.language.words import LOGIC, items_of
from blackwell_exact.model.numbers import exact
from blackwell_exact.model.variables import RandomVariable

Runner = Callable[[Scope], Any]
OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.MatMult: "@",
    ast.FloorDiv: "//", ast.Mod: "%", ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=",
    ast.GtE: ">=", ast.Gt: ">", ast.In: "in", ast.NotIn: "not in",
}  # fmt: skip


def evaluate(written: Written, scope: Scope) -> Any:
    try:
        return _evaluate(written.source, scope)
    except InputError as error:
        raise locate(error, written) from None


def require_names(written: Written, scope: Scope) -> None:
    """Every name that it rests on is known and has one meaning, whether or not it is evaluated."""
    homes = scope.reached_from([written])
    defined = [(home.definitions.get(name), home) for name, home in homes.items() if home]
    for each, home in [(written, scope), *defined]:
        try:
            for text in texts_in(each.source) if each else ():
                compiled(text).require_names(home)
        except InputError as error:
            raise locate(error, each or written) from None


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
        self._loops: dict[str, set[str]] = {}  # for each name, the variables of the loops round it
        self._like_products: dict[str, str] = {}
        self._bound_anywhere: set[str] = set()
        self._bytes = self.text.encode(errors="replace")  # the tree's offsets count bytes
        self._bound: list[str] = []
        self._depth = 0
        self.run = self._compile(tree)

    def require_names(self, scope: Scope) -> None:
        """Before evaluation, which may skip the part with a misspelt name."""
        for name, offset in self.names.items():
            if scope.home_of(name) is None and meaning_of(name) is None:
                hint = suggestion(name, [*words(), *scope.names()]) or "; define it with let"
                raise Misread(f"unknown name {name!r}{hint}", offset)
            if not scope.is_checked:
                scope.require_one_meaning(name, self._loops.get(name, ()))
        for text, letter in self._like_products.items():
            if letter in self._bound_anywhere or scope.home_of(letter):
                digits, _, power = text.partition(letter)
                raise InputError(
                    f"beside the name {letter}, {text} is ambiguous; write {digits}*{letter} "
                    f"{power[0]} {power[1:]}, or {digits}*10**{power}"
                )

    def _source(self, node: ast.expr) -> str:
        return self._bytes[node.col_offset : node.end_col_offset].decode()

    def _compile(self, node: ast.expr, binding: tuple[str, ...] = ()) -> Runner:
        method = getattr(self, f"_{type(node).__name__}", self._refuse)
        self._depth += 1
        limits.at_most(limits.NESTING, self._depth, "levels of nesting in an expression")
        self._bound += binding
        self._bound_anywhere.update(binding)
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
            text = self._source(node).replace("_", "")
            if text[-1] in "jJ":
                self._refuse(node)
            if product := LIKE_A_PRODUCT.match(text):
                self._like_products[text] = product[1]
            value = whole_if_so(exact(text))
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
            self._loops.setdefault(name, set()).update(self._bound)
        return lambda scope: scope.look_up(name, evaluate)

    def _List(self, node: ast.List | ast.Tuple | ast.Set) -> Runner:
        sort = tuple if isinstance(node, ast.Tuple) else list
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

    def _Set(self, node: ast.Set) -> Runner:
        items = self._List(node)
        return self._guarded(node, lambda scope: Set(_distinct(items(scope))))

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
        for part in node.values:  # x == 1/4 or 1/2, where evaluation may never reach the number
            if isinstance(part, ast.BinOp) or type(getattr(part, "value", None)) in (int, float):
                message = (
                    f"'{name}' joins whole comparisons, and {clipped(self._source(part))} is none"
                )
                raise Misread(message, part.col_offset)
        return self._guarded(node, lambda scope: connect(name, (part(scope) for part in parts)))

    def _Compare(self, node: ast.Compare) -> Runner:
        names = [OPERATORS.get(type(each)) or self._refuse(node) for each in node.ops]
        if names.count("!=") > 1:
            message = "a != b != c may or may not mean a != c too; join the comparisons with and"
            raise Misread(message, node.col_offset)
        first, *others = map(self._compile, (node.left, *node.comparators))
        subject, sources = self._source(node.left), list(map(self._source, node.comparators))

        def links(scope: Scope) -> Iterator[Any]:
            left = first(scope)
            for name, other, source in zip(names, others, sources):
                right = other(scope)
                if name in ("in", "not in"):
                    _refuse_if_between(subject, left, right, brackets(source, scope))
                yield _comparison(name, left, right)
                left = right

        if len(names) == 1:
            return self._guarded(node, lambda scope: next(links(scope)))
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

    def _comprehension(
        self, node: ast.ListComp | ast.GeneratorExp, quantifies: bool = False
    ) -> Runner:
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
        sources = [self._source(loop.iter) for loop in node.generators]

        def items(scope: Scope) -> Iterator[Any]:
            untried = dict(zip([names for names, *_ in loops], sources)) if quantifies else {}
            for at in _turns(loops, scope):
                value = element(at)
                for names, source in untried.items():
                    if len(names) == 1 and brackets(source, at):
                        refuse_interval(
                            names[0],
                            plain(_evaluate(source, at)),
                            lambda values, at=at: element(Scope(at, values)),  # type: ignore[misc]
                        )
                untried = {}
                yield _labelled(value, at, bound)

        return items

    def _Call(self, node: ast.Call) -> Runner:
        name = self._source(node.func).removeprefix("Experiment.")
        word = meaning_of(name)
        if not callable(word):
            known = [key for key, meaning in words().items() if callable(meaning)]
            hint = suggestion(clipped(name), known) if name.isidentifier() else ""
            message = f"unknown function {clipped(name)!r}{hint or '; a product is written with *'}"
            raise Misread(message, node.col_offset)
        ends: list[Any] = [getattr(each, "value", None) for each in node.args]
        if name == "range" and list(map(type, ends)) == [int, int] and ends[0] >= ends[1]:
            raise Misread(
                f"{self._source(node)} is empty: it stops before its end", node.col_offset
            )
        keys = [each.arg or self._refuse(node) for each in node.keywords]
        if len(set(keys)) < len(keys):
            raise Misread(f"{name} is given an argument twice", node.col_offset)
        lazy = getattr(word, "lazy", None) or {}
        order = [*(inspect.signature(word).parameters if lazy else ()), *[""] * len(node.args)]
        argument = partial(self._argument, word=name)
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

    def _argument(self, node: ast.expr, binds: tuple[str, ...] | None, word: str) -> Runner:
        traced = word in LOGIC
        if traced and binds is None and isinstance(node, ast.GeneratorExp):
            # It is left lazy, so that all and any can stop early.
            return self._comprehension(node, quantifies=word in ("all", "any", "min", "max"))
        # A head that is given by name has its z bound, so that name stands outside the binding.
        is_name = isinstance(node, ast.Name) and node.id not in (binds or ())
        runner = self._compile(node, () if is_name else binds or ())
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


def _distinct(items: list[Any]) -> list[Any]:
    if all(type(item) in (int, Fraction, str) for item in items):
        return list(dict.fromkeys(items))
    return items


def brackets(source: Any, scope: Scope) -> str:
    """'[' or '(' if it is written as two items in those, as an interval is; else ''."""
    for _ in range(limits.NESTING):
        if not isinstance(source, str):
            return "[" * (type(source) is list and len(source) == 2)
        tree = parse(source)[1]
        if isinstance(tree, ast.List | ast.Tuple):
            return "[("[isinstance(tree, ast.Tuple)] * (len(tree.elts) == 2)
        home = scope.home_of(tree.id) if isinstance(tree, ast.Name) else None
        if not home or source.strip() not in home.definitions:
            break
        source, scope = home.definitions[source.strip()].source, home
    return ""


def _ambiguity(name: str, ends: Sequence[Any]) -> InputError:
    low, high = (show_value(value_of(end)) for end in ends)
    return InputError(
        f"two numbers in brackets could be an interval or a list; write {low} <= {name} <= {high} "
        f"for the interval, or {name} in {{{low}, {high}}} for the two values"
    )


def _refuse_if_between(name: str, x: Any, ends: Any, bracket: str) -> None:
    """A list and an interval disagree between the ends, and an open interval at the ends too."""
    if bracket and all(isinstance(value_of(each), (int, *NUMBER)) for each in (x, *ends)):
        sign = "<" if bracket == "[" else "<="
        tests = [("<", *ends), (sign, ends[0], x), (sign, x, ends[1])]
        if all(truth_of(calculate(*test)) is not False for test in tests):
            raise _ambiguity(clipped(name), ends)


def refuse_interval(name: str, ends: Any, at: Callable[[dict[str, Any]], object]) -> None:
    """`name in [low, high]` is a list only if the sentence has no meaning between those ends."""
    low, high = ends
    if all(isinstance(end, int | Fraction | Symbolic) for end in ends) and low < high:
        for inside in (low + (high - low) * Fraction(3, 7), *[low + 1] * (low + 1 < high)):
            try:
                at({name: whole_if_so(inside)})
            except InputError:
                continue
            raise _ambiguity(name, ends)
