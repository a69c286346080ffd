"""What a float means: the plain number that it was meant to be, or nothing."""

import decimal
import math
from fractions import Fraction

import numpy as np
import pytest

import blackwell_exact as bx
from blackwell_exact.model.numbers import exact, float_meaning


@pytest.mark.parametrize(("kind", "steps"), [(float, 10_000), (np.float32, 50)])
def test_one_minus_a_short_decimal(kind, steps):
    for step in range(steps + 1):
        p = kind(step / steps)
        assert exact(1 - p) == 1 - Fraction(step, steps)


@pytest.mark.parametrize("steps", [3, 7, 30, 100, 1000])
def test_evenly_spaced_points_and_their_channels(steps):
    for step, p in enumerate(np.linspace(0, 1, steps + 1)):
        assert bx.Experiment([[1 - p, p], [p, 1 - p]]) == bx.bsc(Fraction(step, steps))


@pytest.mark.parametrize(
    ("value", "meaning"),
    [
        (0.1 + 0.2, "3/10"),
        (-0.1 - 0.2, "-3/10"),
        (1 - 1 / 3, "2/3"),
        (sum([0.1] * 10), "1"),
        (0.1**3, "1/1000"),
        (1e-20 * 3 * 7, "21e-20"),
        (1 - 0.999999, "1e-6"),
        (np.array(1 / 3), "1/3"),
        (np.array(0.1, np.float32), "1/10"),
        (np.float16(0.1), "1/10"),
        (5e-324, "5e-324"),
        (1e-17, "1e-17"),
        (2.0**53 + 2, str(2**53 + 2)),
        (0.500000000001, "0.500000000001"),
    ],
)
def test_meanings(value, meaning):
    assert exact(value) == Fraction(meaning)


@pytest.mark.parametrize(
    "value",
    [
        *(centre + step for centre in (0.01, 0.25, 1 / 3, 0.5, 0.99) for step in (1e-15, -1e-15)),
        *(1 - 1e-15, 1 + 1e-15, 1e-5 + 1e-18),
        *(0.1 + 0.2 - 0.3, 2.0**-52, 2.0**-53, math.pi * 1e-300),  # tiny is never 0
        *(math.pi / 4, np.float32(0.5 + 6e-7), np.nextafter(np.float16(0.5), np.float16(1))),
    ],
)
def test_a_different_number_is_not_taken_for_a_plain_one(value):
    with pytest.raises(bx.InputError, match="neither a short decimal nor a small fraction"):
        exact(value)


def test_nearness_gives_no_meaning_to_random_floats():
    floats = np.random.default_rng(0).random(3000).tolist()
    assert [float_meaning(x) for x in floats] == [float_meaning(x, near=False) for x in floats]


def test_decimal_contexts_and_print_options_have_no_effect():
    values = [1 / 3, np.float64(2 / 3), np.float32(1 / 3), np.float16(1 / 3), 0.123456789012]
    meanings = list(map(Fraction, ["1/3", "2/3", "1/3", "1/3", "0.123456789012"]))
    strict = decimal.Context(prec=3, Emin=-5, capitals=0, traps=[decimal.Inexact, decimal.Rounded])
    with decimal.localcontext(strict), np.printoptions(legacy="1.13", precision=2):
        assert list(map(exact, values)) == meanings
        assert exact("1.23456e-30") == exact(decimal.Decimal("1.23456e-30")) == exact(1.23456e-30)
        assert bx.dominates(np.array([[1 / 3, 2 / 3], [2 / 3, 1 / 3]]), bx.bsc("1/3"))
        assert bx.dominates(bx.bsc("1/3"), np.array([[1 / 3, 2 / 3], [2 / 3, 1 / 3]]))
