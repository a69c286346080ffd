"""Python and sympy values, written in the claim language."""

from collections.abc import Iterable, Iterator
from typing import Any

from blackwell_exact.errors import InputError
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.matrix import cells
from blackwell_exact.model.numbers import as_text, exact
from blackwell_exact.model.problem import DecisionProblem

_SYMPY_CALLS = {"Abs": "abs", "Min": "min", "Max": "max", "Implies": "implies", "Equivalent": "iff"}
_SYMPY_JOINS = {"Add": " + ", "Mul": " * ", "And": " and ", "Or": " or "}


class Speller:
    """`symbols` collects the sympy symbols that it has written."""

    def __init__(self) -> None:
        self.symbols: dict[str, Any] = {}

    def ranges(self, given: Any) -> Iterator[str]:
        if isinstance(given, tuple):
            if len(given) != 3:
                raise InputError("a closed range is (parameter, low, high)")
            name, low, high = given
            lower, upper = (
                end is not None and str(end) not in ("oo", "-oo") for end in (low, high)
            )
            yield f"{self.text(name)} in reals"
            yield from [f"{name} >= {self.text(low)}"] if lower else []
            yield from [f"{name} <= {self.text(high)}"] if upper else []
        elif type(given).__name__ == "And":
            for part in given.args:
                yield from self.ranges(part)
        else:
            text = self.text(given)
            yield f"{text} in reals" if text.isidentifier() else text

    def text(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, DecisionProblem):
            loss, prior = self.text(value.loss), self.text(value.prior)
            return f"DecisionProblem({loss}, {prior}, {value.states!r})"
        if isinstance(value, Experiment) or hasattr(value, "columns"):
            P = Experiment(value)
            return f"Experiment({self.text(P.tolist())}, {P.states!r}, {P.signals!r})"
        if isinstance(value, tuple):
            return f"({''.join(f'{self.text(part)}, ' for part in value)})"
        if isinstance(value, Iterable) or getattr(value, "is_Matrix", False):
            return f"[{', '.join(map(self.text, cells(value)))}]"
        if hasattr(value, "free_symbols") and not (value.is_Rational or value.is_Float):
            return self._sympy_text(value)
        return as_text(exact(value))

    def _sympy_text(self, value: Any) -> str:
        kind, parts = type(value).__name__, [f"({self.text(part)})" for part in value.args]
        if value.is_Symbol:
            if not value.name.isidentifier():
                raise InputError(f"the symbol {value.name!r} needs a name such as e or p_1")
            self.symbols[value.name] = value
            return str(value.name)
        if value.is_Relational:
            return f" {value.rel_op} ".join(parts)
        if kind == "Pow" and getattr(value.exp, "q", 1) == 2:
            return f"sqrt{parts[0]}**({value.exp.p})"
        if kind in _SYMPY_CALLS:
            return f"{_SYMPY_CALLS[kind]}({', '.join(parts)})"
        if kind in (*_SYMPY_JOINS, "Pow", "Not"):
            return "not " * (kind == "Not") + _SYMPY_JOINS.get(kind, "**").join(parts)
        raise InputError(f"{value} is not a rational function of the parameters")
