"""A claim as something to evaluate: once, or at each point that a quantifier ranges over."""

import ast
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.kernel.meter import metered
from blackwell_exact.kernel.rules.search import Quantifier, Verdict
from blackwell_exact.language.expressions import OPERATORS, evaluate, require_names
from blackwell_exact.language.operators import plain, truth_of, uncounted, value_of
from blackwell_exact.language.run import RUN, Answers, keeping_apart
from blackwell_exact.language.scope import UNBOUND, Definitions, Scope
from blackwell_exact.language.syntax import Source, Written, free_names, locate, parse

Bindings = dict[str, Any]
Evaluated = Sequence[tuple[str, Any]]  # expressions, each with its value
_INEQUALITIES = ("<", "<=", ">", ">=", "!=")
_TURNED = {"<": ">", ">": "<", "!": "!"}
_FORMS = "write 'x in <space>' or an inequality such as 0 <= e <= 1/2"


class Claim(NamedTuple):
    id: str
    file: str
    line: int
    says: str = ""
    expect: str = "proved"
    cited: str = ""
    error: str = ""
    section: int = 0  # how many of the file's sections it sees
    let: Definitions = {}  # noqa: RUF012  (never changed)
    quantifier: str = ""
    binders: tuple[Written, ...] = ()
    assume: tuple[Written, ...] = ()
    check: tuple[Written, ...] = ()
    search: dict[str, str] = {}  # noqa: RUF012
    highlight: bool = False  # an audit of several files points to it

    @classmethod
    def of(cls, let: Mapping[str, Source], quantifier: str, *parts: Iterable[str]) -> "Claim":
        """One that stands in no file. The parts are its binders, assumptions and checks."""
        binders, assume, check = (tuple(map(Written, part)) for part in parts)
        own = {name: Written(source) for name, source in let.items()}
        bare = cls("claim", "<python>", 0, let=own, quantifier=quantifier)
        return bare._replace(binders=binders, assume=assume, check=check)


class Instance(NamedTuple):
    """The sentence at one point. It is `outside` where the assumption fails."""

    verdict: Verdict
    premises: Evaluated
    checks: Evaluated
    answers: Answers


class Inequality(NamedTuple):
    left: Written
    operator: str
    right: Written


class Range(NamedTuple):
    low: Fraction | None = None
    low_closed: bool = False
    high: Fraction | None = None
    high_closed: bool = False


class Sentence:
    """`members` of spaces are bound first, and then the real `parameters`."""

    def __init__(self, claim: Claim, scope: Scope) -> None:
        self.claim, self._outer = claim, scope
        self.quantifier: Quantifier = "exists" if claim.quantifier == "exists" else "for_all"
        self.members: dict[str, Written] = {}
        self.parameters: list[str] = []
        self.conditions: list[Written] = []
        self._inequalities: list[Inequality] = []
        self._bounds: dict[str, Written] = {}  # new names that stand against an earlier variable
        self.given: Bindings = {}
        self._space_scopes: dict[tuple[int, ...], Scope] = {}  # by the ids of the earlier members
        self._shared: dict[str, list[str]] = {}
        self._earlier: set[str] = set()  # those members' names, none of them in an all_... space
        for written in claim.binders:
            try:
                self._read_binder(written)
            except InputError as error:
                raise locate(error, written) from None
        self.variables = (*self.members, *self.parameters)
        self.names = Scope(scope, dict.fromkeys(self.variables), claim.let)  # for reading only
        may_skip = claim.binders or claim.assume or len(claim.check) > 1  # a part, in evaluation
        if may_skip or claim.section + bool(claim.let) > 1:  # or its names stand in several places
            self.require_names()
            self._refuse_idle_conditions()
            self._refuse_split_ranges()

    def require_names(self) -> None:
        """Each name has one meaning, so the definitions that it uses say all that it rests on."""
        for written in self.expressions():
            require_names(written, self.names)

    def expressions(self) -> list[Written]:
        return [*self.members.values(), *self.conditions, *self.claim.assume, *self.claim.check]

    def definitions(self, expressions: Iterable[Written]) -> Definitions:
        """Every definition that they rest on, in the order of the file."""
        homes = self.names.reached_from(expressions)
        found = [(name, home.definitions.get(name)) for name, home in homes.items() if home]
        return dict(sorted([(x, text) for x, text in found if text], key=lambda x: x[1][1:]))

    def uses(self, written: Written, names: Iterable[str]) -> bool:
        return not self.names.reached_from([written]).keys().isdisjoint(names)

    def _read_binder(self, written: Written) -> None:
        text, tree = parse(written.source)
        if not isinstance(tree, ast.Compare):
            raise InputError(f"{_FORMS}, one to a line")
        nodes = [tree.left, *tree.comparators]
        terms = [written.part(text, node) for node in nodes]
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
        if new and len(nodes) == 2 and {*self.members, *self.parameters} & {*free_names(written)}:
            self._bounds[new[0]] = written
        for name in dict.fromkeys(new):
            self._bind(name, None)
        self.conditions.append(written)
        self._inequalities += map(Inequality, terms, operators, terms[1:])

    def _is_parameter(self, name: str, place: int, terms: int) -> bool:
        """A new name inside a chain is one, even if the file defines it; at an end, a bound."""
        if name in self.members or name in self.parameters or name == "inf":
            return False
        if terms > 2:
            return 0 < place < terms - 1
        return name not in self.claim.let and self._outer.home_of(name) is None

    def _bind(self, name: str, space: Written | None) -> None:
        if name in self.members or name in self.parameters or name in self.claim.let:
            raise InputError(f"{name!r} is defined twice in this claim")
        if space is None:
            self.parameters.append(name)
        else:
            self.members[name] = space

    def _refuse_idle_conditions(self) -> None:
        for written in self.conditions:
            if not self.uses(written, self.variables):
                raise locate(
                    InputError(
                        "this binds no new name, since each one in it is defined already; put "
                        "'x in reals' first to make x a parameter, or move the line to assume"
                    ),
                    written,
                )
        for name, written in self._bounds.items():
            if not any(self.uses(x, [name]) for x in self.expressions() if x is not written):
                hint = suggestion(name, [x for x in self.names.names() if x not in self.variables])
                message = f"{name!r} is not defined, and as a parameter it would serve nothing"
                raise locate(InputError(message + (hint or "; define it with let")), written)

    def _refuse_split_ranges(self) -> None:
        """In YAML's [ ], the comma splits 0 <= p, q <= 1 into two lines with one bound each."""
        bounded = {(left.source, sign[0]) for left, sign, _ in self._inequalities}
        bounded |= {(right.source, _TURNED[sign[0]]) for _, sign, right in self._inequalities}
        for (start, sign, p), (q, next_sign, end) in pairwise(self._inequalities):
            split = p.line == q.line > 0 and sign[0] == next_sign[0]
            pair = {p.source, q.source} & {*self.parameters} - {start.source, end.source}
            lacking = {(p.source, sign[0]), (q.source, _TURNED[sign[0]])} - bounded
            if split and len(pair) == 2 and lacking:
                message = f"give {p.source} and {q.source} their bounds separately, one to a line"
                raise locate(InputError(f"a comma here ends the inequality; {message}"), p)

    def at(self, members: Bindings) -> "Sentence":
        """What is left to say about the real parameters, once these members are chosen."""
        inner = copy(self)
        inner.given = dict(members)
        return inner

    def reworded(self, **changes: Any) -> "Sentence":
        return Sentence(self.claim._replace(**changes), self._outer)

    def trimmed(self) -> "Sentence":
        """With only the definitions that it uses, as its certificate has it."""
        used = self.definitions(self.expressions())
        let = {name: used.pop(name) for name in self.claim.let if name in used}
        return Sentence(self.claim._replace(let=let), Scope(None, {}, used))

    def evaluate(self, bindings: Bindings) -> Instance:
        with keeping_apart():
            return self.evaluate_in_run(bindings)

    def evaluate_in_run(self, bindings: Bindings) -> Instance:
        """Its answers join the run's, even if it ends in an error."""
        scope, answers = self.scope(bindings), RUN.get().answers
        with metered(afresh=True):
            premises, met = _all_of((*self.conditions, *self.claim.assume), scope)
            checks, holds = ([], None) if met is False else _all_of(self.claim.check, scope)
        if met is False:
            return Instance("outside", premises, checks, answers)
        if met is None or holds is None:
            return Instance("unsettled", premises, checks, answers)
        return Instance("holds" if holds else "fails", premises, checks, answers)

    def scope(self, bindings: Bindings) -> Scope:
        values = self.given | bindings
        # Until it is bound, a variable must not be mistaken for a name that the file defines.
        hidden = {name: UNBOUND for name in self.variables if name not in values}
        scope = Scope(self._outer, values, self.claim.let | hidden if hidden else self.claim.let)
        scope.is_checked = bool(self.variables)
        if self._space_scopes:  # evaluated again, a random variable would be an independent one
            ids = tuple([id(value) for name, value in values.items() if name in self._earlier])
            for count in range(len(ids) + 1):
                if shared := self._space_scopes.get(ids[:count]):
                    scope.lenders = shared.lenders | scope.lenders
        return scope

    def space(self, name: str, earlier: Bindings) -> Any:
        self._earlier.update(earlier)
        scope = self.scope(earlier)
        if shared := self._shared_by(name, earlier):
            scope.lenders = dict.fromkeys(shared, scope) | scope.lenders
            self._space_scopes[tuple(map(id, earlier.values()))] = scope
        with metered(afresh=True):
            space = evaluate(self.members[name], scope)
            return plain(uncounted(space))

    def _shared_by(self, name: str, earlier: Bindings) -> list[str]:
        """The definitions that a space can evaluate, at once or when a lambda in it is called."""
        if name not in self._shared:
            later, let = set(self.variables) - earlier.keys(), self.claim.let
            used = self.names.reached_from([self.members[name]])
            self._shared[name] = [x for x in used if x in let and not self.uses(let[x], later)]
        return self._shared[name]

    def range_of(self, name: str) -> Range:
        """The tightest rational constant bounds. `evaluate` applies every inequality anyway."""
        lows, highs = [], []
        for left, operator, right in self._inequalities:
            if operator == "!=" or name not in (left.source, right.source):
                continue
            other = right if left.source == name else left
            if not self.uses(other, self.parameters):
                with metered(afresh=True):
                    bound = value_of(evaluate(other, self.scope({})))
                if type(bound) in (int, Fraction):
                    if (other is right) == ("<" in operator):
                        highs.append((Fraction(bound), "=" in operator))
                    else:
                        lows.append((Fraction(bound), "=" not in operator))
        low, low_open = max(lows, default=(None, True))
        return Range(low, not low_open, *min(highs, default=(None, False)))


def _all_of(expressions: Iterable[Written], scope: Scope) -> tuple[Evaluated, bool | None]:
    """The expressions up to the first that is false, and whether all of them hold."""
    found = []
    truth: bool | None = True
    for written in expressions:
        value = evaluate(written, scope)
        found.append((written.source, value))
        try:
            own = truth_of(value)
        except InputError as error:
            raise locate(error, written) from None
        if own is False:
            return found, False
        truth = truth and own
    return found, truth
