"""Exact stitching penalties, certificate check included, on easy, noisy and random labels."""

import json
import random
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.timing import Row, best_time, command_time
from blackwell_exact.model.variables import points
from blackwell_exact.stitching import affine, argmax, conv, network, penalty, z

NOISE = {"easy": 0.0, "noisy": 0.15, "random": 1.0}  # the share of labels drawn afresh


def sample(count: int, size: int, classes: int, noise: float, seed: int = 0):
    """Points with three-digit entries, and labels from a linear rule and then the noise."""
    chance = random.Random(seed)
    values = [tuple(chance.randint(-999, 999) for _ in range(size)) for _ in range(count)]

    def label(value: tuple[int, ...]) -> int:
        if chance.random() < noise:
            return chance.randrange(classes)
        if classes == 2:
            return int(value[0] + 2 * value[1] < 300)
        return min(range(classes), key=lambda k: (8 + k) * value[k])

    return values, [label(value) for value in values]


def stitched(values, labels, classes: int, maps, **options):
    r = points(*values)
    # With these sums of weights and biases, both parameters of a convolution matter.
    scores = [(1 + k / 8) * z[k] + k * k for k in range(classes)]
    head = z[0] + 2 * z[1] > 1 if classes == 2 else argmax(*scores)
    return penalty(r, network(bottom=r, head=head, label=points(*labels)), maps, **options)


def row(count: int, size: int, classes: int, maps, labels: str) -> Row:
    data, answers = sample(count, size, classes, NOISE[labels]), []
    seconds = best_time(lambda: answers.append(stitched(*data, classes, maps)), repeats=3, budget=1)
    note = "exact" if answers[-1].exact else f"past the budget: {answers[-1].value}"
    work = f"{maps}, {count:,} points x {size}, {classes} classes, {labels} labels"
    return Row(work, seconds, note=note)


def z3_penalty(values, labels) -> None:
    """The same search as `stitched(..., 2, affine)`, as weighted MaxSMT."""
    import z3

    *weights, bias = z3.Reals(" ".join(f"w{i}" for i in range(len(values[0]) + 1)))
    solver = z3.Optimize()
    solver.set(timeout=30_000)
    for value, label in zip(values, labels):
        solver.add_soft((z3.Sum([w * x for w, x in zip(weights, value)]) + bias > 0) == bool(label))
    solver.check()


def claim_file_row(count: int, folder: Path) -> Row:
    values, labels = sample(count, 2, 2, NOISE["noisy"])
    value = stitched(values, labels, 2, conv(1)).value
    let = {"r": f"points{tuple(values)}", "Y": f"points{tuple(labels)}"}
    let["A"] = "network(bottom=r, head=z[0] + 2*z[1] > 1, label=Y)"
    claim = {"id": "large", "let": let, "check": f"penalty(r, A, conv(1)) == {value}"}
    path = folder / f"{count}.json"
    path.write_text(json.dumps({"claims": [claim]}))
    return Row(f"`blackwell audit`, conv(1) on {count:,} points", command_time("audit", path))


def rows() -> Iterator[Row]:
    tiny = sample(5, 2, 2, 1.0)
    yield Row("conv(1), 5 points", best_time(partial(stitched, *tiny, 2, conv(1)), repeats=200))
    for labels in NOISE:
        yield row(1000, 2, 2, conv(1), labels)
        yield row(1000, 3, 3, conv(1), labels)
        yield row(30, 3, 2, affine, labels)
        yield row(30, 3, 3, affine, labels)
    values, labels = sample(1000, 3, 3, 1.0)
    r, head = points(*values), argmax(z[0] + z[1], 2 * z[2] - 1, z[1] - z[0])
    flat = partial(penalty, r, network(r, head, points(*labels)), conv(1))
    work = "conv(1), 1,000 points x 3, 3 classes, random labels, a head with many near-best maps"
    yield Row(work, best_time(flat))
    yield row(10_000, 2, 2, conv(1), "random")
    yield row(1000, 10, 10, conv(1), "noisy")
    yield row(300, 3, 2, affine, "noisy")
    yield row(300, 3, 2, affine, "random")
    data = sample(30, 3, 2, 1.0)
    ours, theirs = partial(stitched, *data, 2, affine), partial(z3_penalty, *data)
    note = "z3 gives no certificate, and is stopped at 30 s"
    yield Row(
        "affine, 30 points x 3, random labels", best_time(ours), "z3", best_time(theirs), note=note
    )
    with tempfile.TemporaryDirectory() as folder:
        yield claim_file_row(1000, Path(folder))
        yield claim_file_row(10_000, Path(folder))
