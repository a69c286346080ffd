"""The interpreter. An expression is turned, once, into a function from a scope to a value.

Only the syntax that has a method here can run, and the only functions are words and lambdas.
"""

import ast
import inspect
from collections.abc import Iterator
from functools import lru_cache, partial
from operator import length_hint
from typing import Any

from blackwell_exact.errors import InputError, Undecided, clipped
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.meter import spend
from blackwell_exact.language.calls import Function, apply, attribute, call
from blackwell_exact.language.connectives import (
    is_no_truth,
    names_no_truth,
    not_a_comparison,
    refuse_unclear_chain,
)
from blackwell_exact.language.intervals import brackets, refuse_if_between
from blackwell_exact.language.items import item, items_of, whole_number
from blackwell_exact.language.loops import Loop, Runner, comprehend, condition
from blackwell_exact.language.mentions import Mentions, taken_name, unknown_function
from blackwell_exact.language.operators import (
    Set,
    Traced,
    calculate,
    charge,
    connect,
    negation,
    plain,
    pointwise,
    relate,
    uncounted,
    unknown,
    whole_if_so,
)
from blackwell_exact.language.run import Deferred, meaning_of
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.syntax import (
    LIKE_A_PRODUCT,
    Located,
    Misread,
    Source,
    Written,
    locate,
    matrix,
    number,
    parse,
    refuse_row_without_commas,
    text_of,
    texts_in,
)
from blackwell_exact.language.words import LOGIC
from blackwell_exact.model.numbers import exact
from blackwell_exact.model.variables import RandomVariable

OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**", ast.MatMult: "@",
    ast.FloorDiv: "//", ast.Mod: "%", ast.Lt: "<", ast.LtE: "<=", ast.Eq: "==", ast.NotEq: "!=",
    ast.GtE: ">=", ast.Gt: ">", ast.In: "in", ast.NotIn: "not in",
    ast.BitXor: "^",
}  # fmt: skip

_HINTS: dict[type, str] = {
    ast.BitXor: "; a power is written **",
    ast.BitOr: "; write given= for a condition, as in entropy(X, given=Y), or else or",
    ast.BitAnd: "; write and",
}
_GIVEN_AN_EVENT = (
    "given= takes a variable, so a comparison there would mean knowing whether it holds, and not "
    "that it holds; for that variable, name the comparison in let"
)


def evaluate(written: Written, scope: Scope) -> Any:
    try:
        return _evaluate(written.source, scope)
    except InputError as error:
        raise locate(error, written) from None


def require_names(written: Written, scope: Scope) -> None:
    """Every name that it rests on is known and has one meaning, whether or not it is evaluated.

    The file's definitions must be clear beside the claim's own names, as a certificate has them.
    """
    homes = scope.reached_from([written])
    for each in [written, *[home.definitions.get(name) for name, home in homes.items() if home]]:
        try:
            for text in texts_in(each.source) if each else ():
                mentions = compiled(text).mentions
                mentions.require_known(scope)
                for name in mentions.values if scope.home_of("z") else ():
                    _refuse_other_z(name, scope)
        except InputError as error:
            raise locate(error, each or written) from None


def _refuse_other_z(name: str, scope: Scope) -> None:
    """Only a head binds its own z. In a certificate, any other would become the claim's."""
    home = scope.home_of(name)
    if home and name in home.definitions and not home.home_of("z"):
        texts = texts_in(home.definitions[name].source)
        if any("z" in compiled(text).mentions.names for text in texts):
            raise InputError(
                f"the 'z' in the definition of {name!r} is the input of a head or a map, and not "
                f"the one here; rename the one here, or move {name!r} into the claim's let"
            )


def _evaluate(source: Source, scope: Scope) -> Any:
    if type(source) is dict:
        return charge({key: _evaluate(each, scope) for key, each in source.items()})
    try:
        if type(source) is str:
            return number(source)
        return [list(map(number, x)) if type(x) is list else number(x) for x in source]
    except (KeyError, TypeError):  # not just numbers
        if type(source) is list:
            if list(map(type, source)) == [str]:
                refuse_row_without_commas(*parse(source[0]))
            return charge([_evaluate(each, scope) for each in source])
    expression = compiled(source)
    expression.mentions.require_known(scope)
    return expression.run(scope)


class Expression:
    """`run` evaluates it, once `mentions` has found that each of its names has one meaning."""

    def __init__(self, source: str) -> None:
        self._line, tree = parse(source)
        self.mentions, self._source = Mentions(), partial(text_of, self._line)
        self._bound: list[str] = []
        self._depth = 0
        self.run = self._compile(tree)

    def _compile(self, node: ast.expr, binding: tuple[str, ...] = ()) -> Runner:
        method = getattr(self, f"_{type(node).__name__}", self._refuse)
        self._depth += 1
        limits.at_most(limits.NESTING, self._depth, "levels of nesting in an expression")
        self._bound += binding
        self.mentions.bound.update(binding)
        runner: Runner = method(node)
        del self._bound[len(self._bound) - len(binding) :]
        self._depth -= 1
        return runner

    def _refuse(self, node: ast.expr) -> Any:
        hint = _HINTS.get(type(getattr(node, "op", None)), "")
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
                self.mentions.like_products[text] = product[1]
            value = whole_if_so(exact(text))
        elif not isinstance(value, int | str | None):
            self._refuse(node)
        return lambda scope: value

    def _Name(self, node: ast.Name, is_head: bool = False) -> Runner:
        name = node.id
        if (source := self._source(node)).startswith("["):
            rows = matrix(source)
            return lambda scope: rows
        if name not in self._bound:
            self.mentions.names.setdefault(name, node.col_offset)
            self.mentions.loops.setdefault(name, set()).update(self._bound)
            if not is_head:
                self.mentions.values[name] = None
        return lambda scope: scope.look_up(name, evaluate)

    def _List(self, node: ast.List | ast.Tuple | ast.Set) -> Runner:
        sort = tuple if isinstance(node, ast.Tuple) else list
        try:
            numbers = [number(self._source(each)) for each in node.elts]
        except KeyError:
            if isinstance(node, ast.List) and len(node.elts) == 1:
                refuse_row_without_commas(self._line, node.elts[0])
            parts = list(map(self._compile, node.elts))
            return lambda scope: charge(sort([part(scope) for part in parts]))

        def run(scope: Scope) -> Any:
            spend(len(numbers))
            return sort(numbers)

        return run

    _Tuple = _List

    def _Set(self, node: ast.Set) -> Runner:
        items = self._List(node)
        return self._guarded(node, lambda scope: Set.of(items(scope)))

    def _Dict(self, node: ast.Dict) -> Runner:
        keys = [getattr(key, "value", None) for key in node.keys]
        if not all(isinstance(key, str | int) for key in keys) or len(set(keys)) < len(keys):
            raise Misread("a mapping's keys must be distinct words in quotes", node.col_offset)
        parts = list(map(self._compile, node.values))
        return lambda scope: charge({key: part(scope) for key, part in zip(keys, parts)})

    def _UnaryOp(self, node: ast.UnaryOp) -> Runner:
        operand = self._compile(node.operand)
        if isinstance(node.op, ast.Not):
            return self._guarded(node, lambda scope: negation(operand(scope)))
        name = {ast.USub: "neg", ast.UAdd: "+"}.get(type(node.op)) or self._refuse(node)
        return self._guarded(node, lambda scope: calculate(name, operand(scope)))

    def _BinOp(self, node: ast.BinOp) -> Runner:
        name = OPERATORS.get(type(node.op)) or self._refuse(node)
        numbers = [x.value for x in (node.left, node.right) if isinstance(x, ast.Constant)]
        if name == "^" and (len(numbers) == 2 or any(x not in (0, 1) for x in numbers)):
            self._refuse(node)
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
            if is_no_truth(part):
                raise not_a_comparison(name, self._source(part), part)
        names = [(at, x) for at, x in enumerate(node.values) if at and isinstance(x, ast.Name)]

        def run(scope: Scope) -> Any:
            waiting = iter(parts)
            found = connect(name, (part(scope) for part in waiting))
            for at, each in names:
                if at >= len(parts) - length_hint(waiting) and names_no_truth(each.id, scope):
                    raise not_a_comparison(name, each.id, each)
            return found

        return self._guarded(node, run)

    def _Compare(self, node: ast.Compare) -> Runner:
        names = [OPERATORS.get(type(each)) or self._refuse(node) for each in node.ops]
        first, *others = map(self._compile, (node.left, *node.comparators))
        subject, sources = self._source(node.left), list(map(self._source, node.comparators))
        refuse_unclear_chain(node, names, sources)

        def links(scope: Scope) -> Iterator[Any]:
            left = first(scope)
            for name, other, source in zip(names, others, sources):
                right = other(scope)
                if name in ("in", "not in"):
                    refuse_if_between(subject, left, right, brackets(source, scope))
                yield relate(name, left, items_of(uncounted(right)) if "in" in name else right)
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
            return (body if condition(chosen) else otherwise)(scope)

        return self._guarded(node, run)

    def _Attribute(self, node: ast.Attribute) -> Runner:
        owner, name = self._compile(node.value), node.attr
        return self._guarded(node, lambda scope: attribute(owner(scope), name))

    def _Subscript(self, node: ast.Subscript) -> Runner:
        owner, index = self._compile(node.value), self._compile(node.slice)
        return self._guarded(node, lambda scope: item(owner(scope), index(scope)))

    def _Slice(self, node: ast.Slice) -> Runner:
        ends = [end and self._compile(end) for end in (node.lower, node.upper, node.step)]
        return lambda scope: slice(
            *[end and whole_number(end(scope), "each end of a slice") for end in ends]
        )

    def _Lambda(self, node: ast.Lambda) -> Runner:
        names = tuple(map(self._source, node.args.args))
        if len(set(names)) < len(list(ast.iter_child_nodes(node.args))):
            message = "a lambda takes distinct plain names, as in lambda P, Q: ..."
            raise Misread(message, node.col_offset)
        body = self._compile(node.body, names)
        return lambda scope: Function(names, lambda values: body(Scope(scope, values)))

    def _ListComp(self, node: ast.ListComp | ast.GeneratorExp, quantifies: bool = False) -> Runner:
        items = self._comprehension(node, quantifies)
        return self._guarded(node, lambda scope: charge(list(items(scope))))

    _GeneratorExp = _ListComp

    def _comprehension(self, node: ast.ListComp | ast.GeneratorExp, quantifies: bool) -> Runner:
        limits.at_most(limits.NESTING, len(node.generators), "loops in a comprehension")
        loops: list[Loop] = []
        bound: tuple[str, ...] = ()
        for loop in node.generators:
            targets = getattr(loop.target, "elts", [loop.target])
            if loop.is_async or not all(isinstance(each, ast.Name) for each in targets):
                self._refuse(node)
            names, unpacks = tuple(x.id for x in targets), not isinstance(loop.target, ast.Name)
            space, bound = self._compile(loop.iter, bound), bound + names
            space = _without_counting(space) if quantifies else space
            tests = [self._compile(test, bound) for test in loop.ifs]
            loops.append(Loop(names, unpacks, space, self._source(loop.iter), tests))
        return partial(comprehend, loops, self._compile(node.elt, bound), quantifies)

    def _Call(self, node: ast.Call) -> Runner:
        name = self._source(node.func).removeprefix("Experiment.")
        word = meaning_of(name)
        keys = [each.arg or self._refuse(node) for each in node.keywords]
        if len(set(keys)) < len(keys):
            raise Misread(f"{name} is given an argument twice", node.col_offset)
        if not callable(word):
            return self._own_call(node, clipped(name), keys)
        if any(x.arg == "given" and isinstance(x.value, ast.Compare) for x in node.keywords):
            raise Misread(_GIVEN_AN_EVENT, node.col_offset)
        ends: list[Any] = [getattr(each, "value", None) for each in node.args]
        if name == "range" and list(map(type, ends)) == [int, int] and ends[0] >= ends[1]:
            raise Misread(
                f"{self._source(node)} is empty: it stops before its end", node.col_offset
            )
        lazy = getattr(word, "lazy", None) or {}
        order = [*(inspect.signature(word).parameters if lazy else ()), *[""] * len(node.args)]
        argument = partial(self._argument, word=name)
        given = [argument(each, lazy.get(key)) for each, key in zip(node.args, order)]
        named = {key: argument(each.value, lazy.get(key)) for key, each in zip(keys, node.keywords)}
        if count := getattr(word, "names", 0):
            sources = [clipped(self._source(each), 40) for each in node.args]
            names = tuple([*sources, *"KPQ"[-count:][len(sources) :], *"?" * count][:count])
            named["names"] = lambda scope: names
        if not (is_hidden := name in self._bound):
            self.mentions.words.setdefault(name, node.col_offset)

        def run(scope: Scope) -> Any:
            if is_hidden and isinstance(scope.look_up(name, evaluate), Function):
                raise taken_name(name, node.col_offset)
            values = [each(scope) for each in given]
            return call(name, word, values, {key: each(scope) for key, each in named.items()})

        return self._guarded(node, run)

    def _own_call(self, node: ast.Call, name: str, keys: list[str]) -> Runner:
        if not isinstance(node.func, ast.Name | ast.Lambda | ast.Call | ast.Subscript):
            raise unknown_function(name, node.col_offset)
        self.mentions.functions.add(name)
        function, given = self._compile(node.func), list(map(self._compile, node.args))
        named = {key: self._compile(each.value) for key, each in zip(keys, node.keywords)}

        def run(scope: Scope) -> Any:
            values = {key: each(scope) for key, each in named.items()}
            return apply(name, function(scope), [each(scope) for each in given], values)

        return self._guarded(node, run)

    def _argument(self, node: ast.expr, binds: tuple[str, ...] | None, word: str) -> Runner:
        traced = word in LOGIC
        if traced and binds is None and isinstance(node, ast.GeneratorExp | ast.ListComp):
            # A generator is left lazy, so that all and any can stop early.
            how = self._ListComp if isinstance(node, ast.ListComp) else self._comprehension
            return how(node, word in ("all", "any", "min", "max"))
        # A head that is given by name has its z bound, so that name stands outside the binding.
        if binds and isinstance(node, ast.Name) and node.id not in binds:
            runner = self._Name(node, is_head=True)
        else:
            runner = self._compile(node, binds or ())
        if binds is None:
            return runner if traced else lambda scope: plain(runner(scope))
        source = self._source(node)
        return lambda scope: _deferred(source, runner, scope, binds, traced)


def _without_counting(space: Runner) -> Runner:
    return lambda scope: uncounted(space(scope))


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
