"""Counterexample search and generated suites, through the library, a claim file and the command."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import Row, best_time, command_time
from blackwell_exact import search
from blackwell_exact.claims.audit import audit_text
from blackwell_exact.order.dominance import dominates
from blackwell_exact.results import check

REPRODUCTION = """
claims:
  - id: reproduction-gives-zero-penalty
    for_all:
      - A in {0}(networks(points=range(2, 6)))
      - r in {0}(representations(A))
    assume: reproduces(r, A, affine)
    check: penalty(r, A, affine) == 0
    expect: refuted
"""
GARBLING = """
claims:
  - id: garbling-loses
    for_all:
      - P in experiments(2, 2, {0})
      - K in garblings(P, 2, {0})
    check: dominates(P, garble(P, K))
"""
TOO_LARGE = """
claims:
  - id: never-worse-than-chance
    for_all: P in experiments(3, 4, 100)
    check: risk(P) <= 2/3
"""


def audited(text: str, verdict: str):
    (outcome,) = audit_text(text).outcomes
    assert outcome.verdict == verdict, outcome.explanation
    return outcome


def reproduction_rows() -> Iterator[Row]:
    for label, word in (("any networks", ""), ("nondegenerate networks", "nondegenerate")):
        text = REPRODUCTION.format(word)
        with TemporaryDirectory() as folder:
            (Path(folder) / "claim.yaml").write_text(text)
            seconds = command_time("audit", folder)
        work = f'refute "reproduction gives penalty zero", {label}, whole command'
        yield Row(work, seconds, note=audited(text, "refuted").scope.split(", where")[0])


def exhaustion_rows(denominator: int) -> Iterator[Row]:
    space, text = search.experiments(2, 2, denominator), GARBLING.format(denominator)
    work = f"exhaust {space.count**2:,} instances"

    def sentence(P, K):
        return dominates(P, P @ K)

    loop = best_time(lambda: all(sentence(*pair) for pair in product(space, space)), 3)
    library = best_time(lambda: search.for_all(sentence, P=space, K=space), 3)
    yield Row(f"{work}, library", library, "a bare loop", loop)
    claim = best_time(lambda: audited(text, "proved"), 3)
    yield Row(f"{work}, claim file", claim, "a bare loop", loop)
    certificate = audited(text, "proved").certificate
    yield Row(f"{work}, recheck the certificate", best_time(lambda: check(certificate), 3))


def rows() -> Iterator[Row]:
    yield from reproduction_rows()
    for denominator in (4, 8):
        yield from exhaustion_rows(denominator)
    yield Row("give up on 5 x 10^15 experiments", best_time(lambda: audited(TOO_LARGE, "open"), 3))
    for count, signals in ((5, 4), (50, 4), (5, 40)):
        work = f"generate {8 * count} cases with {signals} signals"
        yield Row(work, best_time(partial(search.generate, count=count, signals=signals), 3))
    yield Row("generate the default suite, whole command", command_time("generate"))
