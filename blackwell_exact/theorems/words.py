"""The spaces of every finite size. language/theorems.py reads them, and nothing can list them."""

from collections.abc import Callable
from typing import Any, NoReturn

from blackwell_exact.errors import Undecided
from blackwell_exact.kernel.rules.statements import SPACES


def _endless(name: str) -> Callable[..., NoReturn]:
    def space(*given: Any, **named: Any) -> NoReturn:
        raise Undecided(f"{name}() cannot be listed; name its member under for_all or exists")

    return space


WORDS: dict[str, Any] = {name: _endless(name) for name in SPACES}


_SIZES = "Each size that is not given may be any whole number from 1 up."
MEANINGS = {
    "all_experiments": "all_experiments(states=None, signals=None)\n\n"
    f"Every experiment with real entries.\n\n{_SIZES} A claim's experiments, priors and problems "
    "share their states, so one that gives no `states` has as many as another gives.",
    "all_garblings": "all_garblings(source, signals=None)\n\n"
    "Every stochastic matrix with a row for each signal of the experiment `source`.\n\n"
    "It has any number of columns, unless `signals` gives one.",
    "all_priors": "all_priors(states=None)\n\n"
    "Every prior on the claim's states, those with zeros included.",
    "all_problems": "all_problems(states=None, actions=None, unit_losses=False)\n\n"
    "Every decision problem: any prior, with any real losses.\n\n"
    f"With `unit_losses=True` the losses lie between 0 and 1. {_SIZES}",
    "all_variables": "all_variables()\n\n"
    "Every random variable with finitely many numerical values.\n\n"
    "A claim's variables may have any joint law.",
    "all_networks": "all_networks()\n\nEvery finite network: any bottom, head, label and loss.",
    "all_representations": "all_representations(network)\n\n"
    "Every finite random variable beside a network, with any joint law with its bottom and label.",
}
