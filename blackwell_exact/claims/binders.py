"""The lines under `for_all` and `exists`: members of a space, and real parameters in a range."""

import ast
from typing import NamedTuple

from blackwell_exact.claims.language.expressions import OPERATORS
from blackwell_exact.claims.language.scope import Scope
from blackwell_exact.claims.language.syntax import Written, locate, parse
from blackwell_exact.claims.reader import Claim
from blackwell_exact.errors import InputError

_INEQUALITIES = ("<", "<=", ">", ">=", "!=")
_FORMS = "write 'x in <space>' or an inequality such as 0 <= e <= 1/2"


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
