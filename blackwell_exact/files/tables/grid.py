"""What every format is read into: rows of cells, as text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

LINES = 5_000_000


@dataclass
class Grid:
    """The cells of a file as text, before anything is known of their roles."""

    rows: list[list[str]]
    lines: list[int]  # where each row stands in the file
    unit: str = "line"
    columns: list[int] = field(default_factory=list)  # and each column, once they are squared off
    header: bool | None = None  # where the format itself says so
    names: bool | None = None
    either_way: bool = False  # the format does not say whether the states are rows or columns
    notes: list[str] = field(default_factory=list)
    repeats: dict[int, int] = field(default_factory=dict)  # of lines that stand for their copies

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    def keep_columns(self, kept: Sequence[int]) -> None:
        self.rows = [[row[at] for at in kept] for row in self.rows]
        self.columns = [self.columns[at] for at in kept]
