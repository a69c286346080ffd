"""The command line, table reading, whole orders, reports and pictures."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import blackwell_exact as bx
from benchmarks.textbook import binned_normals
from benchmarks.timing import Row, best_time, command_time
from blackwell_exact.claims.audit import audit_text
from blackwell_exact.files.tables import read_table
from blackwell_exact.information.ladder import partial_order
from blackwell_exact.reports.documents import render_html, render_junit, render_markdown


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as name:
        for part in (commands, reading, orders, normals, lattice, reports):
            yield from part(Path(name))


def sample(states: int, signals: int, seed: int = 0) -> np.ndarray:
    random = np.random.default_rng(seed)
    return random.multinomial(100 * signals, random.dirichlet([0.5] * signals, states))


def saved(folder: Path, name: str, counts: object) -> Path:
    pd.DataFrame(counts).to_csv(folder / name)
    return folder / name


def commands(folder: Path) -> Iterator[Row]:
    small = (
        saved(folder, "P.csv", [[1, 0], [0.5, 0.5]]),
        saved(folder, "Q.csv", [[0.5, 0.5], [0, 1]]),
    )
    peer = [sys.executable, "-c", "import dit.channelorder"]
    theirs = best_time(lambda: subprocess.run(peer, check=True), budget=8)
    ours = command_time("compare", *small, repeats=5)
    yield Row("`blackwell compare`, 2 x 2, whole process", ours, "import dit.channelorder", theirs)
    yield Row("the same with --plot", command_time("compare", *small, "--plot", folder / "p.png"))
    for states, signals in ((10, 13), (10, 128), (2, 10_000)):
        pair = [saved(folder, f"{seed}.csv", sample(states, signals, seed)) for seed in (0, 1)]
        seconds = command_time("compare", *pair, "--counts", "--no-totals", "--json", repeats=1)
        yield Row(f"`blackwell compare`, {states} x {signals} x {signals}, unrelated", seconds)


def reading(folder: Path) -> Iterator[Row]:
    for signals in (10_000, 100_000):
        counts = sample(10, signals)
        np.savetxt(floats := folder / "floats.txt", counts / (100 * signals))
        table = saved(folder, "counts.csv", counts)
        ours = best_time(partial(read_table, table, counts=True))
        theirs = best_time(partial(pd.read_csv, table, index_col=0))
        yield Row(f"read 10 x {signals:,} counts", ours, "pandas.read_csv", theirs)
        ours, theirs = (
            best_time(partial(read_table, floats)),
            best_time(partial(np.loadtxt, floats)),
        )
        yield Row(f"read 10 x {signals:,} floats exactly", ours, "numpy.loadtxt", theirs)
    for lines in (100_000, 1_000_000):
        pairs = np.random.default_rng(0).integers(0, [10, 100], (lines, 2))
        pd.DataFrame(pairs, columns=["label", "signal"]).to_csv(folder / "long.csv", index=False)
        ours = best_time(partial(read_table, folder / "long.csv", long=True))
        theirs = best_time(lambda: pd.crosstab(*pd.read_csv(folder / "long.csv").T.to_numpy()))
        yield Row(f"tally {lines:,} observations", ours, "pandas crosstab", theirs)


def orders(folder: Path) -> Iterator[Row]:
    for count in (20, 200):
        members = [bx.Experiment.from_counts(sample(3, 4, seed)) for seed in range(count // 2)]
        members += [bx.garble(E, bx.randomised_response(4, "3/5")) for E in members]
        pairs = list(combinations(members, 2))
        some = pairs[:: len(pairs) // 190]
        theirs = best_time(partial(_compare_each, some), repeats=1) * len(pairs) / len(some)
        note = f"{partial_order(members).solved} solves"
        note += f"; the peer scaled up from {len(some)} pairs" * (some != pairs)
        ours = best_time(partial(partial_order, members))
        yield Row(
            f"order of {count} experiments, 3 x 4", ours, "compare on each pair", theirs, note=note
        )
        files = [saved(folder, f"e{at}.csv", E.numerators) for at, E in enumerate(members)]
        yield Row(
            "the same by `blackwell order`", command_time("order", *files, "--counts", repeats=1)
        )


def normals(folder: Path) -> Iterator[Row]:
    for states, bins in (4, 14), (7, 32), (9, 40):
        laws = [binned_normals(states, bins, 1, 1 + step / 24) for step in range(50)]
        files = [saved(folder, f"n{at}.csv", counts) for at, counts in enumerate(laws)]
        seconds = command_time("order", *files, "--counts", repeats=1)
        yield Row(f"`blackwell order` on 50 binned normals, {states} x {bins}", seconds)


def lattice(folder: Path) -> Iterator[Row]:
    for signals in 2_500, 25_000:
        P, Q = (bx.Experiment.from_counts(sample(2, signals, seed)) for seed in (0, 1))
        for bound in bx.meet, bx.join:
            yield Row(f"{bound.__name__}, {signals:,} signals", best_time(partial(bound, P, Q)))
    fine = np.array(binned_normals(2, 5_000, 1, 1))
    P, Q = (
        bx.Experiment.from_counts(np.add.reduceat(fine, [0, *range(start, 5_000, 2)], axis=1))
        for start in (1, 2)
    )
    yield Row("meet, 2,500 signals, crossing at every corner", best_time(partial(bx.meet, P, Q)))


def _compare_each(pairs: list[tuple[bx.Experiment, bx.Experiment]]) -> None:
    for pair in pairs:
        bx.compare(*pair)


def reports(folder: Path) -> Iterator[Row]:
    for count in (100, 1_000):
        claims = [
            {"id": f"c{at}", "check": f"dominates(bec({at}/{count}), bsc(1/4))"}
            for at in range(count)
        ]
        text = json.dumps({"claims": claims})
        for form in (render_markdown, render_junit, render_html):
            seconds = best_time(partial(form, audit_text(text)), repeats=1)
            yield Row(f"{form.__name__.rpartition('_')[2]} report of {count:,} claims", seconds)
