"""Numbers and tables as people read them: in text, HTML and LaTeX."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from blackwell_exact.kernel.numbers import as_text, decimal, printable, show

_MOST_SHOWN = 16  # rows, and columns, on a screen
_LATEX_ESCAPES = str.maketrans(
    {char: "\\" + char for char in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
)


def show_with_decimal(value: Any) -> str:
    """'1/6 (0.1667)', leaving the decimal out where it would say nothing new."""
    shown = show(value)
    return f"{shown} ({decimal(value)})" if isinstance(value, Fraction) and "/" in shown else shown


def latex_text(text: str) -> str:
    escaped = printable(text.replace("\n", " ")).translate(_LATEX_ESCAPES)
    return re.sub(r"\\textasciitilde\{\}(?=-?[0-9])", r"\\ensuremath{\\approx}", escaped)


def latex_number(value: Any) -> str:
    shown = show(value)
    if isinstance(value, Fraction | int) and shown.startswith("~"):
        mantissa, _, exponent = shown[1:].partition("e")
        return rf"\approx {mantissa}" + (rf"\times 10^{{{int(exponent)}}}" if exponent else "")
    if isinstance(value, Fraction) and value.denominator != 1:
        return "-" * (value < 0) + rf"\frac{{{abs(value.numerator)}}}{{{value.denominator}}}"
    return shown if isinstance(value, Fraction | int) else rf"\text{{{latex_text(shown)}}}"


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
            if isinstance(value, Fraction | int) and shown.startswith("~"):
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
        grid = self._grid(None)
        body = " \\\\\n".join(" & ".join(map(latex_number, row)) for row in grid)
        columns = "c" * len(self.rows[0])
        if self.top:
            body = body.replace(" \\\\\n", " \\\\ \\hline\n", 1)
        array = f"\\begin{{array}}{{{'l|' * bool(self.side)}{columns}}}\n{body}\n\\end{{array}}"
        return array if self.side or self.top else f"\\left({array}\\right)"

    def _grid(self, most: int | None) -> list[list[Any]]:
        grid = [list(self.rows[index][:most]) for index in range(len(self.rows))[:most]]
        if self.side:
            grid = [[name, *row] for name, row in zip(self.side, grid)]
        return [[""] * bool(self.side) + list(self.top[:most]), *grid] if self.top else grid

    def _omission(self, most: int) -> list[str]:
        height, width = len(self.rows), len(self.rows[0])
        return [f"(the top left of {height} x {width})"] if max(height, width) > most else []
