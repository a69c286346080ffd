"""`for_all` and `exists` over finite spaces, for sentences written as Python functions."""

from collections.abc import Callable
from functools import cached_property
from textwrap import indent
from typing import Any, cast

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.facts import Fact
from blackwell_exact.kernel.rules.reals import writable
from blackwell_exact.kernel.rules.search import Case, Exhausted, Quantifier
from blackwell_exact.kernel.writing import encode
from blackwell_exact.results import Result, Truth
from blackwell_exact.search.catalogue import spell_value
from blackwell_exact.search.engine import Branch, Effort, Search, Trial, Values
from blackwell_exact.search.space import Grid, Space, as_space

Sentence = Callable[..., Any]

SpellListed = Callable[[str, int, Any], str]  # a variable, its position in its list, its value


class SearchOutcome(Truth):
    """What a search of a finite space found: true if proved, false if refuted, else neither.

    Attributes
    ----------
    verdict : str
        "proved", "refuted" or "open".
    scope : str
        What the verdict covers, such as one instance or an exhausted finite space.
    example : dict or None
        The values that were found, by the names of the variables.
    smallest : bool
        Whether every smaller instance was ruled out.
    tried : int
        The number of instances that were judged.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> found = bx.search.exists(lambda n: n * n > 50, n=range(100))
    >>> found.verdict, found.example, found.smallest
    ('proved', {'n': 8}, True)
    """

    def __init__(self, search: Search) -> None:
        refuse_if_meaningless(search, _spell_listed)
        if not met_somewhere(search):
            raise InputError("nothing in the space meets the assumption and the filters")
        self._search, self.value = search, cast(bool, search.truth)
        self.verdict = {True: "proved", False: "refuted", None: "open"}[search.truth]
        self.scope = scope(search)
        self.example = search.find and search.find.values
        self.smallest, self.tried = search.smallest, len(search.instances)

    @cached_property
    def certificate(self) -> dict[str, Any] | None:  # type: ignore[override]
        """None unless the function returned a library result wherever the verdict needs one."""
        found = fact(self._search)
        return encode(writable(found)) if found else None

    def as_claim(self, check: str, assume: str | None = None, id: str = "found") -> str:
        """A claim file for the find. `check` and `assume` restate the functions as expressions."""
        import yaml

        if self._search.find is None:
            raise InputError("the search found nothing to write as a claim")
        let = spelt(self._search.find, lambda _, __, value: _writable(value))
        claim = {"id": id, "let": let, "assume": assume, "check": check, "expect": self.verdict}
        given = {key: value for key, value in claim.items() if value is not None}
        return yaml.safe_dump({"claims": [given]}, sort_keys=False, width=10**6)

    def summary(self) -> str:
        lines = "\n".join(explanation(self._search, _spell_listed))
        return f"{self.verdict.upper()} ({self.scope})\n{indent(lines, '    ')}"


def for_all(check: Sentence, /, **spaces: Any) -> SearchOutcome:
    """Does `check` hold at every member of the finite spaces that meets `assume`?

    The smallest instances are tried first. A counterexample refutes the sentence, and an exhausted
    space proves it for that space alone. Otherwise it stays open.

    Parameters
    ----------
    check
        A function of all the variables, in order. It returns a result of the library, True, False,
        or None for undecided.
    **spaces
        For each variable its space, or a function from all the earlier variables to a space.
        `assume=` is a function like `check`. A space of up to `limit=` instances is exhausted. In a
        larger one, `samples=` random ones are tried too, by `seed=`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> bx.search.for_all(
    ...     lambda P, K: bx.dominates(P, P @ K),
    ...     P=bx.search.experiments(denominator=2),
    ...     K=lambda P: bx.search.garblings(P, denominator=2),
    ... ).scope
    'an exhausted finite space'
    """
    return _search("for_all", check, **spaces)


def exists(check: Sentence, /, **spaces: Any) -> SearchOutcome:
    """Does `check` hold at some member of the finite spaces that meets `assume`?

    An example proves the sentence, and an exhausted space refutes it for that space alone. The
    arguments are those of `for_all`.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> found = bx.search.exists(lambda P: bx.bayes_risk(P) == 0.25, P=bx.search.experiments())
    >>> found.example["P"]
    Experiment('1 0; 1/2 1/2')
    """
    return _search("exists", check, **spaces)


def _search(
    quantifier: Quantifier, check: Sentence, /, assume: Sentence | None = None, **given: Any
) -> SearchOutcome:
    effort = Effort.read(**{k: given.pop(k) for k in ("limit", "samples", "seed") if k in given})
    if not given:
        raise InputError("give each variable a space, as in P=experiments(states=2, signals=2)")
    if not callable(check) or not (assume is None or callable(assume)):
        raise InputError("the sentence must be a function; text belongs in a claim file")

    def judge(values: Values) -> Trial:
        met = True if assume is None else _truth(assume(*values.values()))
        if not met:
            return Trial(None if met is None else quantifier == "for_all", met=met is None)
        answer = check(*values.values())
        truth = _truth(answer)
        return Trial(truth, found=getattr(answer, "fact", None))

    search = Search(quantifier, {name: _maker(s) for name, s in given.items()}, judge, effort)
    search.run()
    return SearchOutcome(search)


def _maker(given: Any) -> Callable[[Values], Space]:
    if callable(given):
        return lambda earlier: as_space(given(*earlier.values()))
    space = as_space(given)
    return lambda _: space


def _truth(answer: Any) -> bool | None:
    """None is undecided. A number or a list would pass for true, so they are refused."""
    value = answer.value if isinstance(answer, Result) else answer
    if value is None or type(value).__name__ in ("bool", "bool_"):
        return None if value is None else bool(value)
    raise TypeError(f"the sentence must give True, False or None, not a {type(answer).__name__}")


def _spell_listed(name: str, position: int, value: Any) -> str:
    return spell_value(value) or repr(value)


def _writable(value: Any) -> str:
    text = spell_value(value)
    if text is None:
        raise InputError(f"a listed {type(value).__name__} cannot be written as an expression")
    return text


def scope(search: Search) -> str:
    if search.find is not None:
        extent = f"this instance, {'a smallest' if search.smallest else 'a'} {_sought(search)}"
        extent = extent.replace(" a example", " an example")
    elif search.complete:
        extent = "an exhausted finite space" if search.truth is not None else "part of the space"
    else:
        extent = "an unfinished search"
    return extent + (f", where {' and '.join(search.filters)}" if search.filters else "")


def met_somewhere(search: Search) -> bool:
    """False only if every instance is known to miss the assumption, or there is none."""
    return not search.complete or _count_met(search) + len(search.unsettled) > 0


def refuse_if_meaningless(search: Search, spell: SpellListed) -> None:
    """A sentence that raised wherever it was tried is a mistake, not an open question."""
    tried = [i.trial for i in search.instances if i.trial and i.trial.met]
    if tried and all(trial.error for trial in tried):
        raise InputError(_unsettled_at(search.unsettled[0], spell))


def explanation(search: Search, spell: SpellListed) -> list[str]:
    tried, sought = _instances(len(search.instances)), _sought(search)
    met = _count_met(search)
    if met + len(search.unsettled) < len(search.instances):
        tried += f", of which {met:,} met the assumption"
    if search.find is not None:
        lines = [f"{name} = {text}" for name, text in spelt(search.find, spell).items()]
        minimal = f"No smaller {sought} exists" if search.smallest else "A smaller one may exist"
        return [*lines, f"{minimal} in the space. Tried {tried}."]
    if search.complete:
        lines = [f"No {sought} {'was found' if search.unsettled else 'exists'} among all {tried}."]
    else:
        lines = [
            f"No {sought} was found among {tried}, which settles nothing.",
            f"Only a space of at most {search.effort.limit:,} instances is exhausted, given time; "
            "raise the search's limit to exhaust a larger one.",
        ]
    if search.unsettled:
        first = _unsettled_at(search.unsettled[0], spell)
        lines.append(f"{_instances(len(search.unsettled))} could not be judged, first {first}")
    return lines


def spelt(instance: Branch, spell: SpellListed) -> dict[str, str]:
    """Each variable's value, as an expression."""
    if instance.parent is None:
        return {}
    space, (name, value) = instance.parent.space, list(instance.values.items())[-1]
    if isinstance(space, Grid):
        return spelt(instance.parent, spell) | {name: space.spell(instance.code)}
    return spelt(instance.parent, spell) | {name: spell(name, int(instance.code[0][0]), value)}


def fact(search: Search) -> Fact[bool] | None:
    """The find's own fact, or one for the whole space. None if any instance has none."""
    if search.find is not None:
        return search.find.trial and search.find.trial.found
    if search.truth is None or not all(i.trial and i.trial.found for i in search.instances):
        return None
    return _fact_under(search.root, search)


def _fact_under(branch: Branch, search: Search) -> Fact[bool] | None:
    if branch.space is None:
        return branch.trial and branch.trial.found
    name = search.names[len(branch.values)]
    filters = tuple(f"{name} {description}" for description, _ in branch.space.filters)
    cases = tuple(
        Case(code, _fact_under(child, search) if child else None)
        for code, child in branch.children.items()
    )
    return Exhausted(search.quantifier, name, branch.space.definition(), filters, cases)


def _sought(search: Search) -> str:
    return "example" if search.quantifier == "exists" else "counterexample"


def _count_met(search: Search) -> int:
    trials = (instance.trial for instance in search.instances)
    return sum(trial.met and trial.truth is not None for trial in trials if trial)


def _instances(count: int) -> str:
    return f"{count:,} instance{'s' * (count != 1)}"


def _unsettled_at(instance: Branch, spell: SpellListed) -> str:
    where = ", ".join(f"{name} = {text}" for name, text in spelt(instance, spell).items())
    return f"at {where}: {instance.trial and (instance.trial.error or instance.trial.reason)}"
