"""Claim words for the orders below Blackwell's."""

from collections.abc import Callable
from functools import wraps
from hashlib import sha256
from typing import Any

from blackwell_exact.errors import Undecided
from blackwell_exact.information import optima
from blackwell_exact.information.inclusion import includes, input_dominates
from blackwell_exact.information.less_noisy import less_noisy
from blackwell_exact.information.more_capable import more_capable
from blackwell_exact.information.refinement import max_case_dominates, privacy_dominates
from blackwell_exact.kernel.arithmetic import Interval
from blackwell_exact.kernel.reals.number import bounded
from blackwell_exact.kernel.rules.reals import has_parameter
from blackwell_exact.kernel.writing import to_data
from blackwell_exact.language.operators import Traced
from blackwell_exact.language.run import on_a_pair, word


def _tightening(function: Callable[..., optima.Optimised], names: int) -> Callable[..., Traced]:
    """In a claim, an optimum is a real number whose bounds tighten as comparisons need them to."""

    @word(names=names)
    @wraps(function)
    def traced(*given: Any, **named: Any) -> Traced:
        found = function(*given, **named)
        if not isinstance(found.value, Interval):
            return Traced(found.value, found)
        if has_parameter(found.fact.question()):  # one name would stand for many numbers
            raise Undecided(f"over a parameter, {function.__name__}(...) needs an exact value")

        def within(digits: int) -> tuple[Any, Any]:
            if digits > optima.UNASKED_DIGITS:
                raise Undecided(
                    f"{digits // 2} digits of {function.__name__}(...) do not settle it"
                )
            tighter = found.within(digits)
            return tighter.lower, tighter.upper

        digest = sha256(repr(to_data(found.fact.question())).encode()).hexdigest()
        return Traced(bounded(f"{function.__name__}(#{digest})", within), found)

    return traced


_OF_PAIRS = optima.kl_deficiency, optima.input_kl_deficiency, optima.unique_information
WORDS: dict[str, Any] = {
    **on_a_pair(less_noisy, more_capable, max_case_dominates, privacy_dominates),
    **on_a_pair(input_dominates, includes),
    **{each.__name__: _tightening(each, names=2) for each in _OF_PAIRS},
    "capacity": _tightening(optima.capacity, names=0),
}
ATTRIBUTES = {
    "Noisiness": "prior cause",
    "Capability": "prior",
    "MaxCaseRefinement": "mixing bet",
    "InputDominance": "mixing bet",
    "ShannonInclusion": "game",
    "CapacityResult": "prior",
    "KlDeficiencyResult": "garbling",
    "InputKlDeficiencyResult": "mixing",
    "UniqueInformationResult": "joint",
}
