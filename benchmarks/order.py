"""Dominance and deficiency at the usual size, beside every peer."""

from collections.abc import Iterator

import blackwell_exact as bx
from benchmarks.contest import against, mean_row, timed
from benchmarks.instances import FAMILIES, pair
from benchmarks.peers import exact_peers, float_peers
from benchmarks.timing import Row, best_time

SHAPE, SEED, LIMIT = (10, 128, 128), 2027, 30


def rows() -> Iterator[Row]:
    inputs = {family: pair(family, *SHAPE, SEED) for family in FAMILIES}
    yield from _dominance(inputs)
    yield from _deficiency(inputs)
    yield from _rechecking(inputs)


def _dominance(inputs) -> Iterator[Row]:
    ours = {family: timed(bx.dominates, counts) for family, counts in inputs.items()}
    for kind, rivals, each, mean in (
        ("exact", exact_peers(), 5, 30),
        ("float", float_peers(), None, 5),
    ):
        found = []
        for family, (seconds, answer) in ours.items():
            floor = 20 if each and family not in ("sparse", "near_miss") else each
            work = f"dominance, {family}, {kind} peers"
            found.append(
                against(work, seconds, inputs[family], rivals, answer.value.__eq__, LIMIT, floor)
            )
            yield found[-1]
        yield mean_row("dominance", found, f"fastest {kind}", mean)


def _deficiency(inputs) -> Iterator[Row]:
    exact, bounds = [], []
    for family, counts in inputs.items():
        seconds, answer = timed(bx.deficiency, counts)
        row = against(
            f"exact deficiency, {family}",
            seconds,
            counts,
            exact_peers(True),
            answer.value.__eq__,
            LIMIT,
            4,
        )
        exact.append(row)
        bounds.append(
            row._replace(
                work=f"bounds, {family}", ours=timed(bx.deficiency_bounds, counts)[0], target=50
            )
        )
    for work, found, target in (("exact deficiency", exact, 4), ("bounds", bounds, 50)):
        yield from found
        yield mean_row(work, found, "SoPlex", target)


def _rechecking(inputs) -> Iterator[Row]:
    """Both sides include the certificate's text: writing it, or reading it."""
    for question in (bx.dominates, bx.deficiency, bx.deficiency_bounds):
        found = []
        for family, counts in inputs.items():
            finding, certificate = timed(lambda P, Q, ask=question: ask(P, Q).certificate, counts)
            checking = best_time(lambda saved=certificate: bx.check(saved))
            found.append(
                Row(
                    f"recheck `{question.__name__}`, worst family",
                    checking,
                    "finding it",
                    finding,
                    1,
                    family,
                )
            )
        yield min(found, key=lambda row: row.theirs / row.ours)
