"""Numbers and tables as people read them: in text, HTML and LaTeX."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from blackwell_exact.kernel.numbers import as_text, decimal, printable, show
from blackwell_exact.model.latex import latex_number, latex_text
from blackwell_exact.model.numbers import is_rounded

_MOST_SHOWN = 16  # rows, and columns, on a screen
# What fits on a page of LaTeX's article class, with a digit as the unit of width.
_PAGE_WIDTH, _PAGE_ROWS, _WIDEST_CELL = 60, 20, 26


def show_with_decimal(value: Any) -> str:
    """'1/6 (0.1667)', leaving the decimal out where it would say nothing new."""
    shown = show(value)
    return f"{shown} ({decimal(value)})" if isinstance(value, Fraction) and "/" in shown else shown


def spell_list(value: Any) -> str:
    """A number, or a list or matrix of them, exactly and as a claim would write it."""
    if isinstance(value, Fraction | int):
        return as_text(value)
    return f"[{', '.join(map(spell_list, value))}]"


@dataclass(frozen=True)
class Table:
    """Rows of numbers or words, with optional names down the side and across the top."""

    rows: Any
    side: tuple[str, ...] | None = None
    top: tuple[str, ...] | None = None

    def text(self) -> str:
        grid = [[printable(show(cell)) for cell in row] for row in self._grid(_MOST_SHOWN)]
        widths = [max(map(len, column)) for column in zip(*grid)]
        lines = ["  ".join(map(str.rjust, row, widths)) for row in grid]
        return "\n".join(lines + self._omission(_MOST_SHOWN))

    def html(self) -> str:
        from html import escape

        def cell(value: Any, is_name: bool) -> str:
            shown = escape(printable(show(value)))
            if is_name:
                return f"<th>{shown}</th>"
            if is_rounded(value):
                return f'<td title="{escape(as_text(value))}">{shown}</td>'
            return f"<td>{shown}</td>"

        caption = "".join(f"<caption>{note}</caption>" for note in self._omission(_MOST_SHOWN))
        rows = [
            "".join(
                cell(v, bool((self.top and not i) or (self.side and not j)))
                for j, v in enumerate(row)
            )
            for i, row in enumerate(self._grid(_MOST_SHOWN))
        ]
        return f"<table>{caption}<tr>{'</tr><tr>'.join(rows)}</tr></table>"

    def latex(self) -> str:
        """The whole table, for math mode with amsmath."""
        return self._array([list(map(latex_number, row)) for row in self._grid(None)])

    def latex_displays(self) -> str:
        """The whole table as displayed mathematics, in as many parts as it takes to fit a page."""
        displays = [f"\n{note}\n" * bool(note) + rf"\[{x}\]" for note, x in self.latex_blocks()]
        return "\n".join(displays)

    def latex_blocks(
        self, cell: Callable[[Any], str] = latex_number, most: int | None = None
    ) -> Iterator[tuple[str, str]]:
        """Arrays that each fit a page, with words that say which part each is, if not the whole."""
        grid, side, top = self._grid(most), int(bool(self.side)), int(bool(self.top))
        widths = [min(max(map(_width, column)), _WIDEST_CELL) + 2 for column in zip(*grid)]
        starts = [side]
        for column in range(side + 1, len(widths)):
            if sum(widths[:side] + widths[starts[-1] : column + 1]) > _PAGE_WIDTH:
                starts.append(column)
        height, width = len(self.rows), len(self.rows[0])
        for first in range(top, len(grid), _PAGE_ROWS):
            rows = grid[first : first + _PAGE_ROWS]
            for start, stop in zip(starts, [*starts[1:], len(widths)]):
                part = [row[:side] + row[start:stop] for row in grid[:top] + rows]
                note = (
                    f"Rows {first - top + 1} to {first - top + len(rows)} of {height}, "
                    f"columns {start - side + 1} to {stop - side} of {width}:"
                ) * ((len(rows), stop - start) != (height, width))
                cells = [
                    [
                        _folded(x, latex_number if i < top or j < side else cell)
                        for j, x in enumerate(row)
                    ]
                    for i, row in enumerate(part)
                ]
                yield note, self._array(cells)

    def _array(self, cells: list[list[str]]) -> str:
        lines = [" & ".join(row) for row in cells]
        has_fractions = any(r"\frac" in line for line in lines)  # which would touch
        body = (" \\\\[2pt]\n" if has_fractions else " \\\\\n").join(lines[bool(self.top) :])
        strut = r"\rule{0pt}{2.6ex}" * has_fractions
        body = f"{lines[0]} \\\\ \\hline\n{strut}{body}" if self.top else body
        columns = "l|" * bool(self.side) + "c" * (len(cells[0]) - bool(self.side))
        array = f"\\begin{{array}}{{{columns}}}\n{body}\n\\end{{array}}"
        return array if self.side or self.top else f"\\left({array}\\right)"

    def _grid(self, most: int | None) -> list[list[Any]]:
        grid = [list(self.rows[index][:most]) for index in range(len(self.rows))[:most]]
        if self.side:
            grid = [[name, *row] for name, row in zip(self.side, grid)]
        return [[""] * bool(self.side) + list(self.top[:most]), *grid] if self.top else grid

    def _omission(self, most: int) -> list[str]:
        height, width = len(self.rows), len(self.rows[0])
        return [f"(the top left of {height} x {width})"] if max(height, width) > most else []


def latex_paragraphs(summary: str, tables: Mapping[str, Table]) -> str:
    shown = [f"{latex_text(title)}:\n{table.latex_displays()}" for title, table in tables.items()]
    return "\n\n".join([*map(latex_text, summary.splitlines()), *shown])


def _width(cell: Any) -> int:
    """In digits, roughly. A fraction is stacked, and a letter beyond ASCII may be spelt out."""
    shown = show(cell)
    if isinstance(cell, Fraction | int):
        return max(map(len, shown.split("/"))) + 2 * (cell < 0) + 2 * is_rounded(cell)
    return sum(9 if char > "\u03ff" else 2 if char.isupper() else 1 for char in shown)


def _folded(value: Any, cell: Callable[[Any], str]) -> str:
    """A cell that is too wide goes on several lines."""
    if _width(value) <= _WIDEST_CELL:
        return cell(value)
    breakable = latex_text(show(value), 10)
    return rf"\parbox[t]{{{_WIDEST_CELL // 2}em}}{{\raggedright {breakable}\strut}}"
