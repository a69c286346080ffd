"""Values as expressions of the claim language."""

from fractions import Fraction
from typing import Any

from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.numbers import as_text


def spell_list(value: Any) -> str:
    """A number, or a list or matrix of them, exactly."""
    if isinstance(value, Fraction | int):
        return as_text(value)
    return f"[{', '.join(map(spell_list, value))}]"


def spell_value(value: Any) -> str | None:
    """A number, a list of numbers or an experiment, with its names. None for anything else."""
    if isinstance(value, Experiment):
        names = {"states": value.states, "signals": value.signals}
        named = "".join(f", {key}={list(given)!r}" for key, given in names.items() if given)
        return f"Experiment({spell_list(value)}{named})"
    return spell_list(value) if _is_numeric(value) else None


def _is_numeric(value: Any) -> bool:
    return all(map(_is_numeric, value)) if type(value) is list else type(value) in (int, Fraction)
