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
    scale, unit = (1, "s") if value >= 1 else (1e3, "ms") if value >= 1e-3 else (1e6, "µs")
    return f"{three_digits(value * scale)} {unit}"


def three_digits(value: float) -> str:
    return f"{float(f'{value:.3g}'):,g}"


def line(row: Row) -> str:
    ratio = "" if row.theirs is None else f"{three_digits(row.theirs / row.ours)}x"
    cells = [row.work, seconds(row.ours), row.peer, seconds(row.theirs), ratio, row.note]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    for topic in sys.argv[1:] or topics():
        print(f"\n### {topic}\n\n| work | ours | peer | theirs | ratio | note |")
        print("|---" * 6 + "|")
        for row in import_module(f"benchmarks.{topic}").rows():
            print(line(row), flush=True)
