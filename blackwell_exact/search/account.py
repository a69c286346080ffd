"""What a finished search may say, and the fact that backs it."""

from collections.abc import Callable
from typing import Any

from blackwell_exact.certificates.checker import Fact
from blackwell_exact.certificates.facts.spaces import Case, Exhausted
from blackwell_exact.errors import InputError
from blackwell_exact.search.engine import Branch, Search
from blackwell_exact.search.space import Grid

SpellListed = Callable[[str, int, Any], str]  # a variable, its position in its list, its value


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
            "make the space smaller or raise the search's limit.",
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
        return search.find.trial and search.find.trial.fact
    if search.truth is None or not all(i.trial and i.trial.fact for i in search.instances):
        return None
    return _fact_under(search.root, search)


def _fact_under(branch: Branch, search: Search) -> Fact[bool] | None:
    if branch.space is None:
        return branch.trial and branch.trial.fact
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
