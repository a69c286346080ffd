"""Which search suits a goal."""

from contextlib import suppress

from blackwell_exact.budget import Budget
from blackwell_exact.errors import InputError, Undecided
from blackwell_exact.kernel.meter import metered
from blackwell_exact.kernel.rules.derivations import first_branch
from blackwell_exact.kernel.rules.terms import FALSE, subterms
from blackwell_exact.language.theorems import Goal
from blackwell_exact.theorems import linear
from blackwell_exact.theorems.bounds import holds
from blackwell_exact.theorems.cases import Consistent, Proof, bounds_in

_INFORMATION = ("entropy", "mutual_information", "markov", "independent", "function_of")


def is_informational(goal: Goal) -> bool:
    """Are joint entropies all that it speaks of?"""
    return all(
        term.word in _INFORMATION or all(part.sort in ("number", "truth") for part in term.parts)
        for term in subterms(goal.denial())
        if term.sort != "variable"
    )


def prove(goal: Goal, thorough: bool, budget: Budget) -> Proof | None:
    with suppress(Consistent, Undecided, InputError, OverflowError), metered(afresh=True):
        if is_informational(goal):
            from blackwell_exact.theorems import shannon

            return shannon.prove(goal, thorough, budget)
        from blackwell_exact.theorems import instances

        candidates = instances.Universe(goal, thorough).instances()
        if (needed := instances.needed(goal.denial(), candidates, budget)) is not None:
            return Proof(goal, needed).reason_forwards(budget)
    return None


def is_vacuous(goal: Goal, by_entries: bool, thorough: bool, budget: Budget) -> bool:
    """Do its premises contradict each other, as far as can be seen?"""
    bare = Goal(goal.reader, goal.premises, (), FALSE)
    if by_entries:
        with suppress(Undecided, InputError, OverflowError), metered(afresh=True):
            return isinstance(linear.decide(bare, budget), Proof)
        return False
    given = first_branch(goal.premises)
    if (
        is_informational(bare)
        and given == bounds_in(given)
        and all(holds(x, {(): 1}) for x in bounds_in(given))
    ):
        return False  # constants meet them
    return bool(goal.premises and prove(bare, thorough, budget))
