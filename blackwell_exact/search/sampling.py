"""Random search and shrinking, by Hypothesis."""

from collections.abc import Callable
from contextlib import suppress
from random import Random
from typing import TypeVar

from hypothesis import Phase, Verbosity, find, settings
from hypothesis import strategies as st
from hypothesis.errors import NoSuchExample

from blackwell_exact.search.space import Choose

T = TypeVar("T")


def chooser(draw: st.DrawFn) -> Choose:
    return lambda options: draw(st.integers(0, options - 1))


def sample_and_shrink(
    build: Callable[[Choose], T], settles: Callable[[T], bool], samples: int, seed: int
) -> None:
    """Call `settles` on things built from random choices; once it returns True, on plainer ones."""
    options = settings(
        max_examples=samples,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[Phase.generate, Phase.shrink],
        verbosity=Verbosity.quiet,
    )
    built = st.composite(lambda draw: build(chooser(draw)))()
    with suppress(NoSuchExample):
        find(built, settles, settings=options, random=Random(seed))
