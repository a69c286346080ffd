"""`for_all` and `exists` over finite spaces, for sentences written as Python functions."""

from collections.abc import Callable
from functools import cached_property
from textwrap import indent
from typing import Any

from blackwell_exact.certificates.facts.spaces import Quantifier
from blackwell_exact.certificates.result import Result
from blackwell_exact.errors import InputError
from blackwell_exact.search import account
from blackwell_exact.search.engine import Effort, Search, Trial, Values
from blackwell_exact.search.space import Space, as_space
from blackwell_exact.search.spelling import spell_value

Sentence = Callable[..., Any]


class SearchOutcome:
    """`.verdict` is "proved", "refuted" or "open", within `.scope`.

    `.example` holds the values that were found, if any, and `.smallest` says whether every smaller
    instance was ruled out. `.tried` counts the instances judged.
    """

    def __init__(self, search: Search) -> None:
        account.refuse_if_meaningless(search, _spell_listed)
        if not account.met_somewhere(search):
            raise InputError("nothing in the space meets the assumption and the filters")
        self._search = search
        self.verdict = {True: "proved", False: "refuted", None: "open"}[search.truth]
        self.scope = account.scope(search)
        self.example = search.find and search.find.values
        self.smallest, self.tried = search.smallest, len(search.instances)

    @cached_property
    def certificate(self) -> dict[str, Any] | None:
        """None unless the function returned a library result wherever the verdict needs one."""
        from blackwell_exact.certificates.format import encode

        fact = account.fact(self._search)
        return encode(fact) if fact else None

    def as_claim(self, check: str, assume: str | None = None, id: str = "found") -> str:
        """A claim file for the find. `check` and `assume` restate the functions as expressions."""
        import yaml

        if self._search.find is None:
            raise InputError("the search found nothing to write as a claim")
        let = account.spelt(self._search.find, lambda _, __, value: _writable(value))
        claim = {"id": id, "let": let, "assume": assume, "check": check, "expect": self.verdict}
        given = {key: value for key, value in claim.items() if value is not None}
        return yaml.safe_dump({"claims": [given]}, sort_keys=False, width=10**6)

    def __bool__(self) -> bool:
        if self._search.truth is None:
            raise TypeError("an open search is neither true nor false; use its .verdict")
        return self._search.truth

    def __repr__(self) -> str:
        lines = "\n".join(account.explanation(self._search, _spell_listed))
        return f"{self.verdict.upper()} ({self.scope})\n{indent(lines, '    ')}"


def for_all(check: Sentence, /, **spaces: Any) -> SearchOutcome:
    """Look for values that meet `assume` and fail `check`.

    Each keyword gives a variable its space, or a function from all the earlier variables to a
    space. `check` and `assume=` take all the variables, in order. `limit=`, `samples=` and `seed=`
    set the effort.
    """
    return _search("for_all", check, **spaces)


def exists(check: Sentence, /, **spaces: Any) -> SearchOutcome:
    """Look for values that meet `assume` and pass `check`. The arguments are as for `for_all`."""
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
        return Trial(truth, fact=answer.fact if isinstance(answer, Result) else None)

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
    if isinstance(answer, SearchOutcome):
        return None if answer.verdict == "open" else bool(answer)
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
