"""Claims about real parameters, from Python. sympy matrices and symbols become claim text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeAlias, cast

from blackwell_exact.claims.judge import judge_all
from blackwell_exact.claims.outcome import Outcome
from blackwell_exact.claims.reader import ClaimFile
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.numbers import as_text
from blackwell_exact.language.certificate import StatedTruthSet, Wording
from blackwell_exact.language.run import Access, judging, readings_of
from blackwell_exact.language.scope import Scope
from blackwell_exact.language.sentence import Claim, Sentence
from blackwell_exact.model.display import Table
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.matrix import cells
from blackwell_exact.model.numbers import exact
from blackwell_exact.model.problem import DecisionProblem
from blackwell_exact.parametric.line import Region, divide_line
from blackwell_exact.results import Truth

Expressions: TypeAlias = Any  # claim text or a sympy expression, or a list of them
Ranges: TypeAlias = Any  # the same, or (parameter, low, high)

_SYMPY_SIGNS = {"positive": ">", "negative": "<", "nonnegative": ">=", "nonpositive": "<="}

_SYMPY_CALLS = {
    "log": "ln",
    "exp": "exp",
    "Abs": "abs",
    "Min": "min",
    "Max": "max",
    "Implies": "implies",
    "Equivalent": "iff",
}
_SYMPY_JOINS = {"Add": " + ", "Mul": " * ", "And": " and ", "Or": " or "}


class Proof(Truth):
    """An outcome that is true if proved and false if refuted. If open, it is neither."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.value = cast(bool, {"proved": True, "refuted": False}.get(outcome.verdict))

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "outcome"), name)

    certificate: Any = property(lambda self: self.outcome.certificate)
    tables: Any = property(lambda self: self.outcome.tables)

    def summary(self) -> str:
        return "\n".join([f"{self.verdict.upper()} ({self.extent})", *self.explanation])

    def _all_tables(self) -> dict[str, Table]:
        return self.outcome.tables


def truth_set(
    check: Expressions, over: Ranges = (), /, *, assume: Expressions = (), **let: Any
) -> Region:
    """The set of values of one real parameter at which a claim holds, with exact ends.

    Parameters
    ----------
    check
        An expression of the claim language, or a list of them.
    over
        The parameter's range: `"0 <= e <= 1/2"`, a sympy inequality, or `(e, 0, "1/2")`. By default
        it is the whole real line.
    assume
        Expressions that narrow the range.
    **let
        Values for the other names in the claim. They may be text, experiments or sympy matrices.

    Returns
    -------
    Region
        It prints as inequalities, and has a certificate.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.truth_set("dominates(bec(e), Q)", "0 <= e <= 1", Q=bx.bsc("1/10"))
    It holds exactly for 0 <= e <= 1/5.
    It fails for 1/5 < e <= 1.
    """
    claim = _claim(check, "for_all", over, assume, let)
    with judging(_access()) as run:
        sentence = Sentence(claim, Scope(None, {}))
        if len(sentence.variables) != 1 or sentence.members:
            names = ", ".join(sentence.variables)
            raise InputError(f"a truth set is of one real parameter, not {names}; use prove")
        try:
            line, pieces = divide_line(sentence)
        except InputError as limit:  # the claim's own errors are kept with their pieces
            raise Undecided(str(limit)) from None
    region = Region(StatedTruthSet(Wording.of(sentence), line, readings_of(run)), pieces)
    if region.errors and not (region.holds or region.fails):
        raise region.errors[0]
    return region


def prove(
    check: Expressions,
    /,
    *,
    for_all: Ranges = None,
    exists: Ranges = None,
    assume: Expressions = (),
    **let: Any,
) -> Proof:
    """Prove or refute a claim with a quantifier, as `blackwell audit` does.

    The variables may be real parameters, members of finite spaces, or experiments, problems and
    random variables of every finite size.

    Parameters
    ----------
    check
        An expression of the claim language, or a list of them.
    for_all, exists
        Give one of the two: a range such as `"0 <= e <= 1/2"` or `"P in all_experiments()"`, or a
        list of ranges. sympy inequalities serve too.
    assume
        Expressions that the variables must meet.
    **let
        Values for the other names in the claim. They may be text, experiments or sympy matrices.

    Returns
    -------
    Proof
        True if proved, false if refuted, and neither if open. It has the `.verdict`, its `.scope`,
        an `.explanation` and a `.certificate`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.prove("dominates(bec(2*e), bsc(e))", for_all="0 <= e <= 1/2").verdict
    'proved'
    >>> spaces = ["P in all_experiments()", "K in all_garblings(P)"]
    >>> bx.prove("risk(P) <= risk(P @ K)", for_all=spaces).scope
    'every finite size'
    """
    if (for_all is None) == (exists is None):
        raise InputError("give the parameters' ranges in either for_all or exists")
    quantifier, ranges = ("for_all", for_all) if exists is None else ("exists", exists)
    claim = _claim(check, quantifier, ranges, assume, let)
    (outcome,) = judge_all(ClaimFile(_access(), [{}], [claim]))
    if outcome.verdict == "error":
        raise InputError("\n".join(outcome.explanation))
    return Proof(outcome)


def _access() -> Access:
    return Access(Path.cwd(), (Path.cwd(),))


def _claim(check: Any, quantifier: str, ranges: Any, assume: Any, let: dict[str, Any]) -> Claim:
    speller = Speller()
    definitions = {name: speller.text(value) for name, value in let.items()}
    checks, assumptions = ([speller.text(x) for x in _listed(given)] for given in (check, assume))
    binders = [text for given in _listed(ranges) for text in speller.ranges(given)]
    for name, symbol in speller.symbols.items():
        if name not in let and not any(text.startswith(f"{name} in ") for text in binders):
            if symbol.is_integer:
                raise InputError(f"the symbol {name} is an integer; give it '{name} in range(...)'")
            signs = [sign for word, sign in _SYMPY_SIGNS.items() if getattr(symbol, f"is_{word}")]
            binders = [f"{name} in reals", *[f"{name} {sign} 0" for sign in signs[:1]], *binders]
    if not binders or not checks:
        raise InputError('give something to check, and a range such as "0 <= e <= 1/2"')
    return Claim.of(definitions, quantifier, binders, assumptions, checks)


def _listed(given: Any) -> list[Any]:
    """A tuple that starts with a parameter is one range, and any other a list."""
    if isinstance(given, tuple) and given and str(given[0]).isidentifier():
        return [given]
    return list(given) if isinstance(given, list | tuple) else [given]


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
        if kind == "Exp1":
            return "exp(1)"
        if kind in _SYMPY_CALLS:
            return f"{_SYMPY_CALLS[kind]}({', '.join(parts)})"
        if kind in (*_SYMPY_JOINS, "Pow", "Not"):
            return "not " * (kind == "Not") + _SYMPY_JOINS.get(kind, "**").join(parts)
        raise InputError(f"{value} is not built from the parameters by arithmetic, log and exp")
