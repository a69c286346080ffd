"""Audits of many small claims, beside the same calls in a Python loop."""

import random
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import blackwell_exact as bx
from benchmarks.timing import SEED, Row, best_time, command_time

CLAIMS = 10_000
PER_FILE = 100

Rows = list[list[str]]
Case = tuple[Rows, Rows, bool]


def cases(count: int) -> list[Case]:
    """Distinct random pairs with two or three states and signals, and whether P dominates Q."""
    rng = random.Random(SEED)

    def experiment(states: int) -> Rows:
        signals = rng.randint(2, 3)
        counts = [[rng.randint(1, 20) for _ in range(signals)] for _ in range(states)]
        return [[f"{entry}/{sum(row)}" for entry in row] for row in counts]

    pairs = [(experiment(k), experiment(k)) for k in rng.choices((2, 3), k=count)]
    return [(P, Q, bool(bx.dominates(P, Q))) for P, Q in pairs]


def claim(index: int, case: Case, inline: bool) -> str:
    P, Q = (str(rows).replace("'", "") for rows in case[:2])
    test = "dominates" if case[2] else "not dominates"
    if inline:
        return f"- id: pair-{index}\n  check: {test}({P}, {Q})\n"
    return f"- id: pair-{index}\n  let:\n    P: {P}\n    Q: {Q}\n  check: {test}(P, Q)\n"


def write(folder: Path, suite: list[Case], per_file: int, inline: bool = False) -> Path:
    folder.mkdir()
    claims = [claim(index, case, inline) for index, case in enumerate(suite)]
    for start in range(0, len(claims), per_file):
        text = "claims:\n" + "".join(claims[start : start + per_file])
        (folder / f"{start:06}.yaml").write_text(text)
    return folder


def loop(suite: list[Case]) -> bool:
    return all(bx.dominates(P, Q) == expected for P, Q, expected in suite)


def audit_time(folder: Path, repeats: int = 3, **options: object) -> float:
    def run() -> None:
        assert bx.audit(folder, **options)

    return best_time(run, repeats, budget=10)


def rows() -> Iterator[Row]:
    suite = cases(CLAIMS)
    plain = best_time(lambda: loop(suite), 3, budget=10)
    with TemporaryDirectory() as temporary:
        root = Path(temporary)
        folder = write(root / "folder", suite, PER_FILE)
        single = write(root / "single", suite, CLAIMS)
        inline = write(root / "inline", suite, PER_FILE, inline=True)
        one, peer = audit_time(folder, jobs=1), "the same calls in a loop"
        yield Row("10,000 claims in 100 files, one core", one, peer, plain)
        alone = audit_time(single, jobs=1)
        yield Row("10,000 claims in one file, one core", alone, peer, plain)
        yield Row("matrices inside the expressions", audit_time(inline, jobs=1), peer, plain)
        yield Row("100 files, two cores", audit_time(folder, jobs=2), "one core", one)
        yield Row("one file, two cores", audit_time(single, jobs=2), "one core", alone)
        yield Row(
            "`blackwell audit --json`, 10,000 claims", command_time("audit", folder, "--json")
        )
        published = Path(__file__).parents[1] / "cases" / "published.yaml"
        yield Row("`blackwell audit cases/published.yaml`", command_time("audit", published))
