"""From the syntax of the claim language to terms. Laws and users' sentences are read alike.

Whatever has no method here, or any other arguments, is refused by raising Undecided.
"""

import ast
from fractions import Fraction
from functools import reduce
from itertools import pairwise
from typing import Any

from blackwell_exact.kernel.errors import Undecided
from blackwell_exact.kernel.rules import terms
from blackwell_exact.kernel.rules.terms import NOTHING, SIGNATURES, UNIFORM, Term, number, text

OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.MatMult: "@", ast.Lt: "<", ast.LtE: "<=",
    ast.Eq: "==", ast.NotEq: "!=", ast.GtE: ">=", ast.Gt: ">", ast.And: "and", ast.Or: "or",
}  # fmt: skip

# For each space: the sort of its members, and its parameters.
SPACES = {
    "all_experiments": ("experiment", "states signals"),
    "all_garblings": ("experiment", "source signals"),
    "all_priors": ("prior", "states"),
    "all_problems": ("problem", "states actions unit_losses"),
    "all_variables": ("variable", ""),
    "all_networks": ("network", ""),
    "all_representations": ("variable", "network"),
}
_SYNONYMS = {"bayes_risk": "risk", "garble": "@"}
_UNWRITTEN = (
    "weighted_deficiency weighted_distance information scored hardest prior values tuple label "
    "bottom"
)
_ATTRIBUTES = (("problem", "prior"), ("network", "label"), ("network", "bottom"))


def own_width(variable: Term) -> Term:
    """Its number of signals or actions, where that may be any."""
    return terms.size(f"{variable.label}{'.loss' * (variable.sort == 'problem')}.shape[1]")


class Reader:
    """`states` is the size of the state set of each variable that is given none of its own."""

    def __init__(self, states: Term | None = None) -> None:
        self.names: dict[str, Any] = {}
        self.states = states

    def read(self, node: ast.expr) -> Term:
        term: Term = getattr(self, f"_{type(node).__name__}", self.refuse)(node)
        return term

    def make(self, word: str, *parts: Term) -> Term:
        return terms.make(word, *parts)

    def source(self, node: ast.expr) -> str:
        return ast.unparse(node)

    def refuse(self, node: ast.expr) -> Any:
        raise Undecided(f"no law covers {self.source(node)[:80]}")

    def variable(self, name: str, space: Any) -> Term:
        """A variable that stands for any member of the space."""
        sort, parameters = SPACES[space.func.id]
        given = dict(zip(parameters.split(), space.args)) | {x.arg: x.value for x in space.keywords}
        count = len(space.args) + len(space.keywords)
        if len(given) < count or not given.keys() <= set(parameters.split()):
            raise Undecided(f"write {space.func.id}({parameters.replace(' ', ', ')})")
        read = {key: self.read(node) for key, node in given.items()}
        unit = read.pop("unit_losses", terms.FALSE)
        if parameters.startswith(("source", "network")):
            first = read.pop(parameters.split()[0], unit)
            if sort == "experiment" and first.sort == sort and terms.has_default_prior(first):
                read["states"] = terms.signals_of(first)
            elif (sort, first.sort) != ("variable", "network"):
                raise Undecided(f"{self.source(space)} needs an earlier {parameters.split()[0]}")
        if unit not in (terms.TRUE, terms.FALSE) or not all(
            terms.fits(each, "size") and each.word != "values" for each in read.values()
        ):
            raise Undecided("a size is one whole number from 1 up, and unit_losses True or False")
        if sort in ("variable", "network"):
            return Term("variable", sort, label=name)
        if "states" not in read:
            self.states = self.states or terms.size(f"len({name}{'.prior' * (sort == 'problem')})")
        states = read.get("states", self.states)
        variable = Term("variable", sort, (), name, states, None, unit == terms.TRUE)
        if sort != "prior":
            variable.signals = read.get("signals") or read.get("actions") or own_width(variable)
        return variable

    def _Name(self, node: ast.Name) -> Term:
        found: Term = self.names.get(node.id) or terms.CLASSES.get(node.id) or self.refuse(node)
        return found

    def _Constant(self, node: ast.Constant) -> Term:
        value: Any = node.value
        if type(value) is bool:
            return terms.TRUE if value else terms.FALSE
        if type(value) is int:
            return number(value)
        return (
            UNIFORM
            if value == "uniform"
            else terms.SCORES.get(value) or self.read(self.refuse(node))
        )

    def _Tuple(self, node: ast.Tuple) -> Term:
        return self.make("tuple", *map(self.read, node.elts))

    def _UnaryOp(self, node: ast.UnaryOp) -> Term:
        if isinstance(node.op, ast.Not):
            return self.make("not", self.negated(node.operand))
        sign = {ast.USub: -1, ast.UAdd: 1}.get(type(node.op)) or self.refuse(node)
        return self.make("*", number(sign), self.read(node.operand))

    def negated(self, node: ast.expr) -> Term:
        """Read what stands under a 'not', or as a premise."""
        return self.read(node)

    def _BinOp(self, node: ast.BinOp) -> Term:
        left, right = self.read(node.left), self.read(node.right)
        if isinstance(node.op, ast.Div) and right.word == "number" and right.label:
            return self.make("*", number(Fraction(1) / right.label), left)
        word = OPERATORS.get(type(node.op)) or self.refuse(node)
        return self.make(word, *(left.parts if word == left.word == "+" else [left]), right)

    def _BoolOp(self, node: ast.BoolOp) -> Term:
        return self.make(OPERATORS[type(node.op)], *map(self.read, node.values))

    def _Compare(self, node: ast.Compare) -> Term:
        words = [OPERATORS.get(type(each)) or self.refuse(node) for each in node.ops]
        sides = pairwise(map(self.read, [node.left, *node.comparators]))
        links = [self.make(word, *pair) for word, pair in zip(words, sides)]
        return self.make("and", *links) if links[1:] else links[0]

    def _Attribute(self, node: ast.Attribute) -> Term:
        owner = self.read(node.value)
        if node.attr == "problem" and owner.word == "deficiency":
            return self.make("hardest", *owner.parts)
        if (owner.sort, node.attr) not in _ATTRIBUTES:
            self.refuse(node)
        return self.make(node.attr, owner)

    def _Call(self, node: ast.Call) -> Term:
        name = getattr(node.func, "id", "")
        word, named = _SYNONYMS.get(name, name), {x.arg: x.value for x in node.keywords}
        if word == "implies" and len(node.args) == 2 and not named:
            return self.make(word, self.negated(node.args[0]), self.read(node.args[1]))
        if word == "mixture" and not named:
            return self._mixture(node)
        if word not in (*SIGNATURES, "abs", "len", "self_penalty") or word in _UNWRITTEN.split():
            self.refuse(node)
        parts = list(map(self.read, node.args)) or self.refuse(node)
        if word == "mutual_information" and parts[0].sort == "experiment":
            word = "information"
        if word == "entropy" and len(parts) == 1 and parts[0].sort == "prior" and parts[0].states:
            word, parts = "information", [self.make("perfect", parts[0].states), *parts]
        if word in terms.CONDITIONED:
            parts.append(self.read(named.pop("given")) if "given" in named else NOTHING)
        elif word in (*terms.UNDER_A_PRIOR, "deficiency", "distance"):
            word, parts = self._with_prior(node, word, parts, named)
        if named:
            self.refuse(node)
        return self._applied(word, parts)

    def _with_prior(
        self, node: ast.Call, word: str, parts: list[Term], named: dict[Any, ast.expr]
    ) -> tuple[str, list[Term]]:
        takes_problem = SIGNATURES[word][1] == "problem"
        if takes_problem and any(part.sort != "problem" for part in parts[1:]):
            self.refuse(node)
        if "prior" in named and word != "minimax_risk":
            parts.append(self.read(named.pop("prior")))
            if parts[-1].sort != "prior":
                self.refuse(node)
        if word in ("deficiency", "distance"):
            return "weighted_" * (len(parts) > 2) + word, parts
        if len(parts) == 1:
            if word != "minimax_risk" and not terms.has_default_prior(parts[0]):
                raise Undecided(f"{self.source(node)} needs a prior, such as prior_of(the label)")
            parts.append(UNIFORM)
        if word == "risk" and "loss" in named:
            return "scored", [*parts, self.read(named.pop("loss"))]
        return word, parts

    def _applied(self, word: str, parts: list[Term]) -> Term:
        if word == "self_penalty":
            word, parts = "penalty", [parts[0], *parts]
        if word == "len" and len(parts) == 1 and parts[0].sort in ("experiment", "prior"):
            return parts[0].states or self.make(word)
        if word == "abs":
            word, parts = "max", [*parts, self.make("*", number(-1), *parts)]
        if word == "product" and parts[1:]:
            return reduce(lambda P, Q: self.make(word, P, Q), parts)
        wanted = [*SIGNATURES.get(word, ()), *[""] * len(parts)]
        for place, part in enumerate(parts):  # a network may stand for its bottom
            if wanted[place] == "layer" and part.sort == "network":
                parts[place] = self.make("bottom", part)
        if word not in SIGNATURES or len(parts) < {"min": 2, "max": 2, "markov": 3}.get(word, 1):
            raise Undecided(f"no law covers {word}({', '.join(map(text, parts))})")
        return self.make(word, *parts)

    def _mixture(self, node: ast.Call) -> Term:
        """Of two experiments, with weights that are written as t and 1 - t."""
        lists = [getattr(each, "elts", ()) for each in node.args]
        if list(map(len, lists)) not in ([2], [2, 2]):
            self.refuse(node)
        (P, Q), *weights = [list(map(self.read, each)) for each in lists]
        t, rest = weights[0] if weights else [number(Fraction(1, 2))] * 2
        if rest != self.make("-", number(1), t) and t != self.make("-", number(1), rest):
            self.refuse(node)
        return self.make("mixture", P, Q, t)
