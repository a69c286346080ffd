"""Which parts of a claim's text are data, and what those come to.

Only data are evaluated: expressions that use no word but those in `DATA_WORDS`.
"""

import ast
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from blackwell_exact.errors import Undecided, clipped
from blackwell_exact.kernel.rules.terms import Term
from blackwell_exact.language.expressions import evaluate
from blackwell_exact.language.operators import plain
from blackwell_exact.language.run import meaning_of
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.syntax import Written, is_masked, one_line, parse
from blackwell_exact.language.translation import ClaimReader
from blackwell_exact.lean.operands import CLOSED, Operand, Operands

_DATA = (
    "bsc bec z_channel erasure randomised_response truncated_geometric perfect blank product "
    "copies mixture restrict minimal garble transpose Experiment from_counts Matrix "
    "DecisionProblem table loss_table uniform bernoulli distribution points through about "
    "prior_of network z argmax lookup scores threshold affine linear conv identity permutations "
    "functions range len zip sum min max abs sqrt all any implies iff experiments garblings "
    "priors decision_problems matrices networks representations nondegenerate"
)
DATA_WORDS = frozenset(_DATA.split())


class Sources(ClaimReader):
    """`names` holds the terms that the variables in sight stand for, and `scope` all else."""

    def __init__(self, operands: Operands, scope: Scope, variables: Mapping[str, Term]) -> None:
        super().__init__()
        self.operands, self.data, self.scope = operands, operands.data, scope
        self.names, self.variables, self.home = dict(variables), dict(variables), scope
        self._turn: dict[str, Operand] = {}  # what loops and functions have bound, as written
        self._plain_definitions: dict[str, bool] = {}

    def of(self, source: Any, how: Callable[[Any], Any] | None = None) -> Any:
        """Read an expression that stands outside every loop."""
        line, tree = parse(one_line(source))
        with self.within(_line=line, names=dict(self.variables), scope=self.home, _turn={}):
            return (how or self.read)(tree)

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
        return evaluate(Written(self.source(node)), self.scope)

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

    def _arguments(self, name: str, node: ast.Call) -> dict[str, ast.expr]:
        named = {each.arg or "": each.value for each in node.keywords}
        try:
            return inspect.signature(meaning_of(name)).bind_partial(*node.args, **named).arguments
        except TypeError:
            raise Undecided(f"the arguments do not suit {name}") from None

    def _binding(self, bound: dict[str, Any]) -> Any:
        terms = {name: each for name, each in bound.items() if isinstance(each, Term)}
        names = {name: each for name, each in self.names.items() if name not in bound} | terms
        written = {name: x for name, x in bound.items() if isinstance(x, Operand) and x.source}
        turn = {name: each for name, each in self._turn.items() if name not in bound} | written
        values = {name: x.value if isinstance(x, Operand) else x for name, x in bound.items()}
        return self.within(names=names, scope=Scope(self.scope, values), _turn=turn)
