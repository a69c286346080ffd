"""Random search and shrinking, by Hypothesis."""

from collections.abc import Callable
from contextlib import suppress
from random import Random

from hypothesis import Phase, Verbosity, find, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from blackwell_exact.search.rows import Choose


def chooser(draw: st.DrawFn) -> Choose:
    return lambda options: draw(st.integers(0, options - 1))


def sample_and_shrink(settles: Callable[[Choose], bool], samples: int, seed: int) -> None:
    """Call `settles` on random choices; once it returns True, on ever plainer ones."""
    options = settings(
        max_examples=samples,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[Phase.generate, Phase.shrink],
        verbosity=Verbosity.quiet,
    )
    outcomes = st.composite(lambda draw: settles(chooser(draw)))()
    with suppress(NoSuchExample):
        find(outcomes, bool, settings=options, random=Random(seed))
