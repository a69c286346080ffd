"""The orders below Blackwell's and the convex optima, beside dit.

A row is a geometric mean over its pairs. Those "inside" and "outside" lie 2% from the boundary, on
the way from an experiment that says nothing to a random one. Our times include reading the counts
and checking the witness.
"""

import random
import warnings
from collections.abc import Callable, Iterator
from fractions import Fraction
from statistics import geometric_mean

import numpy as np
from dit import channelorder
from dit.algorithms import channel_capacity

import blackwell_exact as bx
from benchmarks.timing import Row, best_time
from blackwell_exact.budget import stopped_after

STATES, SEED, PAIRS = (2, 3, 4, 6), 2031, 4
PATIENCE = 3  # seconds for one call of dit's, after which that much is counted
PEERS = {
    bx.less_noisy: channelorder.is_less_noisy,
    bx.more_capable: channelorder.is_more_capable,
    bx.includes: channelorder.is_shannon_included,
}


def rows() -> Iterator[Row]:
    for order, peer in PEERS.items():
        for states in STATES:
            yield _order_row(order, peer, states)
    for states in STATES[1:]:
        yield _alike_row(states)
    for states in STATES:
        yield _capacity_row(f"{states} states", [P for P, _ in _unrelated(states, 3 * PAIRS)])
    yield _capacity_row("symmetric", [bx.randomised_response(k, "4/5") for k in STATES])
    for states in STATES:
        yield _kl_row(states)


def _drawn(rng: random.Random, states: int, signals: int) -> bx.Experiment:
    lean = rng.choice([0, 100])  # half are like confusion matrices
    counts = [[rng.randint(1, 60) + lean * (s == x) for x in range(signals)] for s in range(states)]
    return bx.Experiment.from_counts(counts)


def _unrelated(states: int, count: int = PAIRS) -> Iterator[tuple[bx.Experiment, bx.Experiment]]:
    rng = random.Random(SEED + states)
    for _ in range(count):
        yield _drawn(rng, states, states + rng.randint(0, 2)), _drawn(rng, states, states)


def _faded(Q: bx.Experiment, share: Fraction) -> bx.Experiment:
    return bx.Experiment([[share * q + (1 - share) / len(row) for q in row] for row in Q])


def _pairs(order: Callable, states: int) -> dict[str, list]:
    rng, found = random.Random(SEED), {"unrelated": list(_unrelated(states))}
    found["garbled"] = [
        (P, bx.garble(P, _drawn(rng, P.shape[1], states))) for P, _ in found["unrelated"]
    ]
    found["inside"], found["outside"] = [], []
    for P, Q in _unrelated(states, 100):
        if len(found["inside"]) < PAIRS and not order(P, _faded(Q, Fraction(49, 50))):
            low, high = Fraction(0), Fraction(1)
            while high - low > high / 1000:
                middle = (low + high) / 2
                low, high = (middle, high) if order(P, _faded(Q, middle)) else (low, middle)
            for side, share in (("inside", low * 0.98), ("outside", high * 1.02)):
                found[side].append((P, _faded(Q, Fraction(f"{share:.4g}"))))
    return found


def _their_time(call: Callable) -> tuple[float, object]:
    answers = []
    try:
        with stopped_after(PATIENCE), warnings.catch_warnings(action="ignore"):
            return best_time(lambda: answers.append(call()), 3, 0.1), answers[0]
    except bx.Undecided:
        return PATIENCE, None


def _our_time(function: Callable, *experiments: bx.Experiment, **options) -> float:
    counts = [[list(row) for row in each.numerators] for each in experiments]
    return best_time(lambda: function(*map(bx.Experiment.from_counts, counts), **options))


def _order_row(order: Callable, peer: Callable, states: int) -> Row:
    ours, theirs, notes, wrong, stopped = [], [], [], 0, 0
    for family, pairs in _pairs(order, states).items():
        for P, Q in pairs:
            arrays = P.to_numpy(), Q.to_numpy()
            seconds, verdict = _their_time(lambda arrays=arrays: peer(*arrays))
            ours.append(_our_time(order, P, Q))
            theirs.append(seconds)
            wrong += verdict is not None and verdict != order(P, Q).value
            stopped += verdict is None
        ratio = geometric_mean(theirs[-len(pairs) :]) / geometric_mean(ours[-len(pairs) :])
        notes.append(f"{family} {ratio:,.0f}x")
    notes += [f"dit wrong on {wrong} of {len(ours)}"] * bool(wrong)
    notes += [f"dit stopped at {PATIENCE} s on {stopped}"] * bool(stopped)
    work = f"`{order.__name__}`, {states} states"
    return Row(work, geometric_mean(ours), "dit", geometric_mean(theirs), note=", ".join(notes))


def _alike_row(states: int) -> Row:
    """The hard case: the two sides come closest at a prior on all the states."""
    rng, low, high = random.Random(SEED), 0.0, 1.0
    counts = [[rng.randint(8, 12) + 300 * (s == x) for x in range(states)] for s in range(states)]
    Q = bx.Experiment.from_counts(counts)
    while high - low > 0.001:
        middle = (low + high) / 2
        is_inside = bx.more_capable(bx.erasure(states, f"{middle:.4f}"), Q, seconds=100)
        low, high = (middle, high) if is_inside else (low, middle)
    P = bx.erasure(states, f"{low * 0.98:.4f}")
    theirs, _ = _their_time(lambda: channelorder.is_more_capable(P.to_numpy(), Q.to_numpy()))
    work = f"`more_capable`, an erasure 2% above a nearly symmetric channel, {states} states"
    return Row(work, _our_time(bx.more_capable, P, Q), "dit", theirs)


def _capacity_row(what: str, experiments: list[bx.Experiment]) -> Row:
    """dit gets the loosest tolerance at which it is right to 1e-10, as our bounds are."""
    ours, theirs = [], []
    for P in experiments:
        array, truth = P.to_numpy(), float(bx.capacity(P))
        for tolerance in 10.0 ** -np.arange(6, 17):
            if abs(channel_capacity(array, rtol=0, atol=tolerance)[0] - truth) <= 1e-10:
                break
        theirs.append(best_time(lambda x=array, t=tolerance: channel_capacity(x, rtol=0, atol=t)))
        ours.append(_our_time(bx.capacity, P))
    return Row(f"`capacity`, {what}", geometric_mean(ours), "dit", geometric_mean(theirs))


def _kl_row(states: int) -> Row:
    ours, theirs, errors = [], [], []
    for P, Q in _unrelated(states):
        for prior in (None, "uniform"):
            given = [P.to_numpy(), Q.to_numpy(), *[np.ones(states) / states] * bool(prior)]
            peer = getattr(channelorder, f"{'weighted_' * bool(prior)}output_kl_deficiency")
            seconds, value = _their_time(lambda peer=peer, given=given: peer(*given))
            ours.append(_our_time(bx.kl_deficiency, P, Q, prior=prior))
            theirs.append(seconds)
            if value is not None:
                errors.append(abs(value - float(bx.kl_deficiency(P, Q, prior))))
    note = f"dit errs by up to {max(errors):.0e}" if errors else ""
    if stopped := len(ours) - len(errors):
        note += f"{', ' * bool(note)}dit stopped at {PATIENCE} s on {stopped}"
    work = f"`kl_deficiency`, {states} states"
    return Row(work, geometric_mean(ours), "dit", geometric_mean(theirs), note=note)
