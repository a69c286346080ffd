"""`python -m benchmarks [TOPIC...]`: time the product beside its peers, as Markdown tables."""

import sys
from importlib import import_module
from pathlib import Path

from benchmarks.timing import Row


def topics() -> list[str]:
    files = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    return [file.stem for file in files if "\ndef rows(" in file.read_text()]


def seconds(value: float | None) -> str:
    if value is None:
        return ""
    scale, unit = next(
        pair
        for pair in ((1, "s"), (1e3, "ms"), (1e6, "µs"))
        if value * pair[0] >= 1 or pair[0] == 1e6
    )
    return f"{float(f'{value * scale:.3g}'):g} {unit}"


def line(row: Row) -> str:
    ratio = target = ""
    if row.theirs is not None:
        ratio = f"{float(f'{row.theirs / row.ours:.3g}'):,g}x"
        if row.target is not None:
            target = f"{row.target:.3g}x, {'met' if row.theirs / row.ours >= row.target else '**missed**'}"
    cells = [row.work, seconds(row.ours), row.peer, seconds(row.theirs), ratio, target, row.note]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    for topic in sys.argv[1:] or topics():
        print(f"\n### {topic}\n\n| work | ours | peer | theirs | ratio | target | note |")
        print("|---" * 7 + "|")
        for row in import_module(f"benchmarks.{topic}").rows():
            print(line(row), flush=True)
