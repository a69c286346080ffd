"""One label for each sample: from an array file, a text file, or a column of a CSV file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from blackwell_exact import limits
from blackwell_exact.disk import read_text
from blackwell_exact.errors import InputError
from blackwell_exact.files.arrays import Source, chosen_name, read_array, split_source

Cells = list[tuple[int, str]]  # each with the number of its line

LINES = 10_000_000

_HEADINGS = {"label", "labels", "class", "target", "y"}
_MISSING = {"", "nan", "NaN", "NA", "n/a", "N/A", "#N/A", "<NA>"}
_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.0+)?|-?[0-9]\.[0-9]{18}e\+0[0-9]")


def read_labels(source: Source) -> np.ndarray:
    """The labels in a file. `FILE:NAME` picks one of several arrays or columns."""
    file, column = split_source(source)
    suffix = file.suffix.lower()
    if suffix not in (".txt", ".csv", ".tsv"):
        return np.asarray(read_array(source))
    text = read_text(file).rstrip("\n ")
    try:
        limits.at_most(LINES, text.count("\n"), "lines")
        if not text or "\0" in text:
            raise InputError("there are no labels in UTF-8 text here")
        return _typed(_present(_in_lines(text) if suffix == ".txt" else _in_column(text, column)))
    except (InputError, csv.Error) as error:
        raise InputError(f"{file}: {error}") from None


def _in_lines(text: str) -> Cells:
    return _without_heading(list(enumerate(map(str.strip, text.rstrip().split("\n")), 1)))


def _in_column(text: str, name: str | None) -> Cells:
    def rows(delimiter: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)

    delimiter = max(",;\t", key=lambda each: len(next(rows(each))))
    top = [cell.strip() for cell in next(rows(delimiter))] or [""]
    at, cells = _column(top, name), []
    for line, row in enumerate(rows(delimiter), 1):
        if len(top) > 1 and not "".join(row).strip():
            continue  # in a single column, an empty row is a missing label
        if len(row or [""]) != len(top):
            raise InputError(
                f"line {line} has {len(row)} cells but line 1 has {len(top)}; remove any title, "
                "and quote any label that holds the delimiter"
            )
        cells.append((line, row[at].strip() if row else ""))
    return cells[1:] if name is not None or len(top) > 1 else _without_heading(cells)


def _column(top: list[str], name: str | None) -> int:
    if name is None:
        likely = [at for at, heading in enumerate(top) if heading.casefold() in _HEADINGS]
        if len(top) == 1 or len(likely) == 1:
            return likely[0] if likely else 0
    chosen = chosen_name(name, top[not top[0] :], "column")  # pandas leaves its index unnamed
    if top.count(chosen) > 1:
        raise InputError(f"two columns are headed {chosen!r}")
    return top.index(chosen)


def _without_heading(cells: Cells) -> Cells:
    """A first cell that never recurs is a heading, since a label of one sample is of no use."""
    counts, first = Counter(cell for _, cell in cells), cells[0][1]
    is_heading = counts[first] == 1 and len(counts) < len(cells) and first not in _MISSING
    return cells[is_heading:]


def _present(cells: Cells) -> list[str]:
    for line, cell in cells:
        if cell in _MISSING:
            found = f": {cell} is a missing label" if cell else " is empty where its label belongs"
            raise InputError(f"line {line}{found}; give every sample a label, and remove any title")
    return [cell for _, cell in cells]


def _typed(labels: list[str]) -> np.ndarray:
    """Whole numbers, also as pandas and numpy.savetxt write them, are the labels of a .npy file."""
    if all(_WHOLE.fullmatch(label) and float(label).is_integer() for label in set(labels)):
        return np.array(labels, float).astype(np.int64)
    return np.array(labels, np.dtypes.StringDType())
