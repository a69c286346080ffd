"""One input, our answer, and the fastest peer that does not get it wrong."""

import sys
from statistics import geometric_mean

import blackwell_exact as bx
from benchmarks import peers
from benchmarks.instances import fractions
from benchmarks.timing import Row, best_time

sys.set_int_max_str_digits(0)  # SoPlex prints long fractions


def timed(question, counts):
    """Our time, from two matrices of counts to the checked answer, and that answer."""
    answers = []

    def ask():
        answers[:] = [question(*map(bx.Experiment.from_counts, counts))]

    return best_time(ask), answers[0]


def against(work, ours, counts, rivals, is_right, limit, target=None) -> Row:
    """A peer that is cut off counts at the limit. If all are wrong, there is nothing to beat."""
    P, Q = map(fractions, counts)
    runs = {name: peers.run(peer, P, Q, limit) for name, peer in rivals.items()}
    outcomes = {
        name: run.answer
        if isinstance(run.answer, str)
        else "right"
        if is_right(run.answer)
        else "wrong"
        for name, run in runs.items()
    }
    notes = []
    for outcome in ("wrong", "failed", "cut off"):
        if names := [name for name in runs if outcomes[name] == outcome]:
            notes.append(f"{outcome}: {'all' if len(names) == len(runs) else ', '.join(names)}")
    standing = [name for name in runs if outcomes[name] in ("right", "cut off")]
    if not standing:
        return Row(work, ours, note="; ".join(notes))
    best = min(standing, key=lambda name: runs[name].seconds)
    shown = best if outcomes[best] == "right" else "the time limit"
    return Row(work, ours, shown, runs[best].seconds, target, "; ".join(notes))


def mean_row(work: str, rows: list[Row], peer: str, target: float) -> Row:
    rows = [row for row in rows if row.theirs]
    ours, theirs = (geometric_mean(times) for times in zip(*[(r.ours, r.theirs) for r in rows]))
    return Row(f"**{work}, geometric mean of {len(rows)}**", ours, peer, theirs, target)
