"""Delimited text as rows of cells."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from blackwell_exact import limits
from blackwell_exact.errors import InputError
from blackwell_exact.files.tables.grid import LINES, Grid
from blackwell_exact.files.tables.numbers import is_number, is_value

_DELIMITERS = "\t;|, "  # a tie goes to the earlier: 1,0;0,5 has two cells
_SAMPLED = 40  # lines, and cells of each, that choose the delimiter
_PRINTED_ARRAY = re.compile(r"\s*\[[\[\s]*[0-9.]")
_RULE = re.compile(r"[|+ :]*+[-=]{3}[-=|+ :]*+|```\w*")  # of a table pasted from Markdown
_COMMENT = re.compile(r"#(\s|$)")


def text_grid(text: str, long: bool) -> Grid:
    if "\0" in text:
        raise InputError("this is not UTF-8 text; save the table as CSV in UTF-8, or as .xlsx")
    if _PRINTED_ARRAY.match(text):
        text = re.sub(r"\] *+,? *+\[|;", "\n", text).replace("],", "").translate({91: "", 93: ""})
    limits.at_most(LINES, text.count("\n"), "lines")
    limits.at_most(limits.MATRIX_ENTRIES, max(map(text.count, _DELIMITERS)), "delimiters")
    lines, numbers, repeats = _distinct(text.split("\n"), collapse=long)
    comments = {
        at: line for at, line in zip(numbers, lines) if line[:1] == "#" and _COMMENT.match(line)
    }
    lines = [
        "" if at in comments or _RULE.fullmatch(line) else line for at, line in zip(numbers, lines)
    ]
    sample = [line[:20_000] for line in islice(filter(str.strip, lines), _SAMPLED)]
    delimiter = max(_DELIMITERS, key=lambda each: _fit(sample, each, long))
    grid = Grid([], [], repeats=repeats)
    for line, row in _split(lines, delimiter):
        grid.rows.append(row)
        grid.lines.append(numbers[line - 1])
    if comments and grid.rows:
        _use_comments(grid, comments, delimiter)
    return grid


def _distinct(lines: list[str], collapse: bool) -> tuple[list[str], Sequence[int], dict[int, int]]:
    """Lines, their numbers and their repeats. Observations recur, so each is parsed only once."""
    middle = Counter(lines[_SAMPLED:-_SAMPLED] if collapse else ())
    if not middle or any(line.count('"') % 2 for line in chain(lines[:_SAMPLED], middle)):
        return lines, range(1, len(lines) + 1), {}  # an odd quote joins lines into one cell
    end = len(lines) - _SAMPLED
    first_at = dict(zip(lines[end - 1 : _SAMPLED - 1 : -1], range(end, 0, -1)))
    repeats = {first_at[line]: count for line, count in middle.items()}
    numbers = [*range(1, _SAMPLED + 1), *repeats, *range(end + 1, len(lines) + 1)]
    return [lines[number - 1] for number in numbers], numbers, repeats


def _split(lines: Sequence[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    if delimiter == " ":
        lines = [line.replace("\t", " ").strip() for line in lines]
    reader = csv.reader((f"{line}\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := list(map(str.strip, row))):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}; is a quote left open?") from None


def _fit(sample: Sequence[str], delimiter: str, long: bool) -> tuple[int, int]:
    """How many lines the delimiter splits into numbers, and how many it splits at all."""
    try:
        rows = [row[:_SAMPLED] for _, row in _split(sample, delimiter) if len(row) > 1]
    except InputError:
        return 0, 0
    numeric = sum(
        all(map(is_value, rest)) and any(map(is_number, rest)) and first[-1:] not in (",", ";")
        for first, *rest in rows
    )
    # Titles and names hold spaces too, so spaces delimit only if nothing else will do.
    return 0 if long else numeric, int(bool(rows)) if delimiter == " " else len(rows)


def _use_comments(grid: Grid, comments: dict[int, str], delimiter: str) -> None:
    """numpy.savetxt writes its header as a comment, just above the numbers."""
    above = grid.lines[0] - 1
    for _, names in _split([comments.get(above, "#")[1:]], delimiter):
        first = grid.rows[0]
        if (
            len(names) == len(first)
            and all(map(is_number, first))
            and not any(map(is_value, names))
        ):
            grid.rows.insert(0, names)
            grid.lines.insert(0, above)
            grid.notes.append(f"the comment on line {above} was read as the header")
            del comments[above]
    if comments:
        grid.notes.append(f"comments were skipped, the first on line {min(comments)}")
