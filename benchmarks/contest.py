"""One pair, our answer, and the fastest peer that does not get it wrong.

Both sides get one thread, and are timed by the processor, which other work disturbs least.
"""

import sys
from contextlib import suppress
from statistics import geometric_mean

from threadpoolctl import threadpool_limits

import blackwell_exact as bx
from benchmarks import peers
from benchmarks.instances import fractions
from benchmarks.timing import Row, best_time, processor_time
from blackwell_exact.budget import stopped_after

SEED = 9043  # of the pairs. Draw another, and other sizes, after tuning the code on them.
LIMIT = 20  # seconds for each answer, ours or a peer's
QUESTIONS = {bx.dominates: "dominance", bx.deficiency_bounds: "bounds", bx.deficiency: "exact"}

sys.set_int_max_str_digits(0)  # SoPlex prints long fractions


class Contest:
    def __init__(self, name: str, counts, limit: float = LIMIT) -> None:
        self.limit = limit
        self.name, self.counts, self._runs, self._ours = name, counts, {}, {}

    def timed(self, question):
        """Our time, from two matrices of counts to the checked answer, and that answer."""
        answers = []

        def ask():
            answers[:] = [question(*map(bx.Experiment.from_counts, self.counts))]

        if question not in self._ours:
            self._ours[question] = self.limit, None
            with suppress(bx.Undecided), threadpool_limits(1), stopped_after(self.limit):
                self._ours[question] = (
                    best_time(ask, peers.CALLS, peers.REPEATED, processor_time),
                    answers[0],
                )
        return self._ours[question]

    def row(self, question, kind: str = "") -> Row:
        """Beside the "exact" peers, the "float" ones, "any", "SoPlex" alone, or none.

        Whoever is cut off counts at the limit. If all are wrong, there is nothing to beat.
        """
        (ours, answer), measures = self.timed(question), question is not bx.dominates
        exact, floats = peers.exact_peers(measures), peers.float_peers(measures)
        kinds = {"exact": exact, "float": floats, "any": floats | exact, "": {}}
        best, seconds, notes = "", None, []
        for name, peer in kinds.get(kind, {"SoPlex": exact["SoPlex"]}).items():
            run = self._run(name, peer, measures, seconds or self.limit)
            if run.answer == "failed":
                notes.append(f"{name} fails")
            elif run.answer != "cut off" and _differ(run.answer, answer):
                notes.append(f"{name} is wrong")
            elif seconds is None or run.seconds < seconds:
                best, seconds = name if run.answer != "cut off" else "the limit", run.seconds
        if answer is None:
            notes.append("we are cut off")
        verdict = [] if measures or answer is None else ["yes" if answer else "no"]
        work = f"{QUESTIONS[question]}, {self.name}"
        return Row(work, ours, best, seconds, note="; ".join(verdict + notes))

    def _run(self, name, peer, measures, limit):
        """Only the fastest counts, so a peer need not run on once another has beaten it."""
        earlier = self._runs.get((name, measures))
        if earlier is None or (earlier.answer == "cut off" and earlier.seconds < limit):
            with threadpool_limits(1):
                self._runs[name, measures] = peers.run(peer, *map(fractions, self.counts), limit)
        return self._runs[name, measures]


def _differ(theirs, ours) -> bool:
    return ours is not None and abs(float(theirs) - float(ours)) > 1e-6


def mean_row(work: str, rows: list[Row], peer: str) -> Row:
    rows = [row for row in rows if row.theirs]
    ours, theirs = (geometric_mean(times) for times in zip(*[(r.ours, r.theirs) for r in rows]))
    ratios = [row.theirs / row.ours for row in rows]
    note = f"from {min(ratios):.3g}x to {max(ratios):.3g}x"
    return Row(f"**{work}, geometric mean of {len(rows)}**", ours, peer, theirs, note=note)


def tables(contests: list[Contest], *columns):
    """For each question and kind of peer, a row for each contest and then their mean."""
    for question, kind in columns:
        found = []
        for contest in contests:
            found.append(contest.row(question, kind))
            yield found[-1]
        yield mean_row(QUESTIONS[question], found, kind if kind == "SoPlex" else f"fastest {kind}")
