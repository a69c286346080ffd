"""A claim as something to evaluate: once, or at each point that a quantifier's search picks."""

import ast
from collections.abc import Iterable, Sequence
from copy import copy
from fractions import Fraction
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from blackwell_exact.claims.explanation import explain
from blackwell_exact.claims.outcome import Finding
from blackwell_exact.claims.reader import Claim
from blackwell_exact.errors import InputError
from blackwell_exact.language.expressions import (
    OPERATORS,
    UNBOUND,
    Scope,
    compiled,
    evaluate,
    names_used,
    texts_in,
)
from blackwell_exact.language.operators import connect, operate, plain, truth_of, value_of
from blackwell_exact.language.run import RUN
from blackwell_exact.language.syntax import Written, locate, parse

_INEQUALITIES = ("<", "<=", ">", ">=", "!=")
_FORMS = "write 'x in <space>' or an inequality such as 0 <= e <= 1/2"

INSTANCE = "this instance"

Bindings = dict[str, Any]


class Inequality(NamedTuple):
    left: Written
    operator: str
    right: Written


class Binders:
    def __init__(self, claim: Claim, scope: Scope) -> None:
        self.members: dict[str, Written] = {}
        self.parameters: list[str] = []
        self.conditions: list[Written] = []
        self.inequalities: list[Inequality] = []
        self._claim, self._scope = claim, scope
        for written in claim.binders:
            try:
                self._read(written)
            except InputError as error:
                raise locate(error, written) from None
        if not (self.members or self.parameters):
            raise locate(InputError(f"this binds no new name; {_FORMS}"), claim.binders[0])

    def _read(self, written: Written) -> None:
        text, tree = parse(written.source)
        if not isinstance(tree, ast.Compare):
            raise InputError(f"{_FORMS}, one to a line")
        nodes = [tree.left, *tree.comparators]
        terms = [
            Written(
                ast.get_source_segment(text, node),
                written.line,
                written.column and written.column + node.col_offset,
            )
            for node in nodes
        ]
        operators = [OPERATORS.get(type(each), "") for each in tree.ops]
        if operators == ["in"] and isinstance(tree.left, ast.Name):
            self._bind(tree.left.id, None if terms[1].source == "reals" else terms[1])
            return
        if not set(operators) <= set(_INEQUALITIES):
            raise InputError(_FORMS)
        names = [getattr(node, "id", None) for node in nodes]
        new = [x for place, x in enumerate(names) if x and self._is_parameter(x, place, len(nodes))]
        if len(new) == len(nodes):  # more likely a misspelt bound than a second parameter
            raise InputError(
                f"neither {new[0]!r} nor {new[1]!r} is defined; define the bound with let, or "
                "put 'x in reals' first for a second parameter"
            )
        for name in dict.fromkeys(new):
            self._bind(name, None)
        self.conditions.append(written)
        self.inequalities += map(Inequality, terms, operators, terms[1:])

    def _is_parameter(self, name: str, place: int, terms: int) -> bool:
        """A new name inside a chain is one, even if the file defines it; at an end, a bound."""
        if name in self.members or name in self.parameters:
            return False
        if terms > 2:
            return 0 < place < terms - 1
        return name not in self._claim.let and self._scope.home_of(name) is None

    def _bind(self, name: str, space: Written | None) -> None:
        if name in self.members or name in self.parameters or name in self._claim.let:
            raise InputError(f"{name!r} is defined twice in this claim")
        if space is None:
            self.parameters.append(name)
        else:
            self.members[name] = space


class Range(NamedTuple):
    low: Fraction | None = None
    low_closed: bool = False
    high: Fraction | None = None
    high_closed: bool = False


def decide(claim: Claim, scope: Scope) -> Finding:
    if not claim.quantifier:
        own = Scope(scope, {}, claim.let)
        if any(map(scope.home_of, claim.let)):
            names_used([*claim.assume, *claim.check], own)  # for its remarks on hidden names
        return _instance(claim, claim.assume, own)
    return Sentence(claim, scope).decide()


def _instance(claim: Claim, assumptions: Sequence[Written], scope: Scope) -> Finding:
    """Is 'assume implies check' true here? Under `exists`, is 'assume and check'?"""
    if not claim.quantifier and (assumptions or len(claim.check) > 1):
        for written in (*assumptions, *claim.check):
            _require_names(written, scope)
    premises = _until_false(assumptions, scope)
    assumed = connect("and", [value for _, value in premises]) if premises else True
    met = value_of(assumed) is not False
    checks = _until_false(claim.check, scope) if met else []
    parts = [connect("and", [value for _, value in checks])] if met else []
    if claim.quantifier:
        whole = operate("and" if claim.quantifier == "exists" else "implies", assumed, *parts)
    elif premises:  # either way, a verdict then certifies the assumption too
        refutes = met and parts[0].value is False
        whole = operate("implies" if refutes else "and", assumed, *parts)
    else:
        whole = parts[0]
    certified = whole.value is not None and "trust" not in RUN.get().notes.values()
    fact = whole.fact if certified else None
    return Finding(whole.value, INSTANCE, fact, partial(explain, premises, checks), met)


def _require_names(written: Written, scope: Scope) -> None:
    try:
        for text in texts_in(written.source):
            compiled(text).require_names(scope)
    except InputError as error:
        raise locate(error, written) from None


def _until_false(expressions: Iterable[Written], scope: Scope) -> list[tuple[str, Any]]:
    found = []
    for written in expressions:
        value = evaluate(written, scope)
        found.append((written.source, value))
        try:
            if truth_of(value) is False:
                break
        except InputError as error:
            raise locate(error, written) from None
    return found


class Sentence:
    """A quantified claim. Members of spaces are bound first, and then the real parameters."""

    def __init__(self, claim: Claim, scope: Scope) -> None:
        self.claim, self.quantifier = claim, claim.quantifier
        self._outer, self._binders = scope, Binders(claim, scope)
        self._given: Bindings = {}
        self._bound = (*self._binders.members, *self._binders.parameters)
        self._own = Scope(scope, dict.fromkeys(self._bound), claim.let)  # for reading only
        self._space_scopes: dict[tuple[int, ...], Scope] = {}  # by the ids of the earlier members
        self.names = tuple(self._binders.members or self._binders.parameters)
        self._refuse_unknown_names()

    def _refuse_unknown_names(self) -> None:
        """Once, and not at each point of a search."""
        binders, claim = self._binders, self.claim
        own = [*binders.conditions, *claim.assume, *claim.check]
        lets = [written for _, written in self._definitions(*binders.members.values())]
        texts = [text for written in (*own, *lets) for text in texts_in(written.source)]
        supplied = [name for text in texts for name in compiled(text).supplied]
        for group, names in ((own, self._bound), (lets, (*self._bound, *supplied))):
            for written in group:
                _require_names(written, Scope(self._outer, dict.fromkeys(names), claim.let))

    def decide(self) -> Finding:
        method = "search" if self.names[0] in self._binders.members else "parametric"
        finding: Finding = import_module(f"blackwell_exact.claims.{method}").decide(self)
        return finding

    def evaluate(self, bindings: Bindings) -> Finding:
        parameters = self._binders.parameters
        if parameters and self.names[0] in self._binders.members:
            inner = copy(self)
            inner.names, inner._given = tuple(parameters), dict(bindings)
            return inner.decide()
        assumptions = (*self._binders.conditions, *self.claim.assume)
        return _instance(self.claim, assumptions, self._scope(bindings))

    def _scope(self, bindings: Bindings) -> Scope:
        RUN.get().work = 0  # the budget is for one evaluation; a search has limits of its own
        values = self._given | bindings
        # Until it is bound, a variable must not be mistaken for a name that the file defines.
        hidden = {name: UNBOUND for name in self._bound if name not in values}
        scope = Scope(self._outer, values, self.claim.let | hidden if hidden else self.claim.let)
        if self._space_scopes:  # evaluated again, a random variable would be an independent one
            ids = tuple(map(id, values.values()))
            for count in range(len(ids) + 1):
                if shared := self._space_scopes.get(ids[:count]):
                    scope.values |= shared.values
                    scope.notes |= shared.notes
        return scope

    def space(self, name: str, earlier: Bindings) -> Any:
        scope = self._scope(earlier)
        space = plain(evaluate(self._binders.members[name], scope))
        if len(scope.values) > len(earlier):
            self._space_scopes[tuple(map(id, earlier.values()))] = scope
        return space

    def space_source(self, name: str) -> str:
        return str(self._binders.members[name].source)

    @property
    def independent(self) -> bool:
        return not any(map(self._varies, self._binders.members.values()))

    def range_of(self, name: str) -> Range:
        """The tightest rational constant bounds. `evaluate` applies every inequality anyway."""
        lows, highs = [], []
        for left, operator, right in self._binders.inequalities:
            if operator == "!=" or name not in (left.source, right.source):
                continue
            other = right if left.source == name else left
            if not self._varies(other):
                bound = value_of(evaluate(other, self._scope({})))
                if type(bound) in (int, Fraction):
                    if (other is right) == ("<" in operator):
                        highs.append((Fraction(bound), "=" in operator))
                    else:
                        lows.append((Fraction(bound), "=" not in operator))
        low, low_open = max(lows, default=(None, True))
        return Range(low, not low_open, *min(highs, default=(None, False)))

    def _varies(self, written: Written) -> bool:
        return any(name in self.names for name, _ in names_used([written], self._own))

    def _definitions(self, *others: Written) -> list[tuple[str, Written]]:
        own = [*self._binders.conditions, *self.claim.assume, *self.claim.check]
        used = names_used([*others, *own], self._own)
        found = [(name, written) for (name, _), written in used.items() if written]
        return sorted(found, key=lambda pair: pair[1].line)

    def pasteable(self, values: dict[str, str]) -> str | None:
        """A claim file for the instance at which the variables are these expressions.

        None if it rests on two definitions of one name, which a single `let` cannot hold.
        """
        import yaml

        claim, binders = self.claim, self._binders
        used = self._definitions(*[Written(text, claim.line, 0) for text in values.values()])
        lets = values | {name: written.source for name, written in used}
        if len(lets) < len(values) + len(used):
            return None
        left = [name for name in binders.parameters if name not in values]
        conditions = [written.source for written in binders.conditions]
        entry = {
            "id": f"{claim.id}-{'example' if self.quantifier == 'exists' else 'counterexample'}",
            "says": claim.says,
            "let": {name: _one_line(source) for name, source in lets.items()},
            self.quantifier: [*[f"{name} in reals" for name in left], *conditions] * bool(left),
            "assume": [written.source for written in claim.assume],
            "check": [written.source for written in claim.check],
            "expect": "refuted" * (self.quantifier == "for_all"),
        }
        entry = {
            key: x[0] if type(x) is list and len(x) == 1 else x for key, x in entry.items() if x
        }
        return yaml.safe_dump({"claims": [entry]}, sort_keys=False, allow_unicode=True, width=10**6)


def _one_line(source: Any) -> str:
    if isinstance(source, dict):
        return f"{{{', '.join(f'{key!r}: {_one_line(each)}' for key, each in source.items())}}}"
    return source if isinstance(source, str) else f"[{', '.join(map(_one_line, source))}]"
