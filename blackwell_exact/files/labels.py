"""Labels, and the texts or images that they label, from a column of a file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Set
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from blackwell_exact.errors import InputError
from blackwell_exact.files.arrays import Source, chosen_name, read_array, split_source
from blackwell_exact.files.tables.text import delimiter_of
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.reading import read_text

LINES = 10_000_000
_INPUT_HEADINGS = {"text", "texts", "sentence", "image", "path"}
_IMAGES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")

Cells = list[tuple[int, str]]  # each with the number of its line

_HEADINGS = {"label", "labels", "class", "target", "y"}
_MISSING = {"", "nan", "NaN", "NA", "n/a", "N/A", "#N/A", "<NA>"}
# 1.000 may be a thousand, and so stays text.
_WHOLE = re.compile(r"-?(?:0|[1-9][0-9]{0,14})(?:\.0|\.00|\.0{4,})?|-?[0-9]\.[0-9]{18}e\+0[0-9]")


def read_labels(source: Source) -> np.ndarray:
    """Read one label for each sample, as numbers or strings.

    A missing label is refused. In a single column, a first line that never recurs is a heading.

    Parameters
    ----------
    source
        An array file, or a `.txt`, `.csv` or `.tsv` file. Write `FILE:NAME` for one of several
        arrays or columns, unless it is the column headed label, labels, class, target or y.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> from pathlib import Path
    >>> _ = Path("pets.csv").write_text("text,label\\nIt purrs,cat\\nIt barks,dog\\n")
    >>> bx.read_labels("pets.csv").tolist()
    ['cat', 'dog']
    """
    file, column = split_source(source)
    if file.suffix.lower() not in (".txt", ".csv", ".tsv"):
        return np.asarray(read_array(source))
    with _text_of(file) as text:
        is_list = file.suffix.lower() == ".txt"
        return _typed(_present(_in_lines(text) if is_list else _in_column(text, column, _HEADINGS)))


def read_inputs(source: Source) -> list[str] | list[Path]:
    """A column of texts, or of the paths of images from the file's folder."""
    file, column = split_source(source)
    with _text_of(file) as text:
        cells = _in_column(text, column, _INPUT_HEADINGS, headed=True)
        for line in (line for line, cell in cells if not cell):
            raise InputError(f"line {line} is empty where its text or image belongs")
    values = [cell for _, cell in cells]
    are_images = all(value.lower().endswith(_IMAGES) for value in values)
    return [file.parent / value for value in values] if are_images else values


@contextmanager
def _text_of(file: Path) -> Iterator[str]:
    text = read_text(file).rstrip("\n ")
    try:
        limits.at_most(LINES, text.count("\n"), "lines")
        if not text or "\0" in text:
            raise InputError("there are no labels in UTF-8 text here")
        yield text
    except (InputError, csv.Error) as error:
        raise InputError(f"{file}: {error}") from None


def _in_lines(text: str) -> Cells:
    return _without_heading(list(enumerate(map(str.strip, text.rstrip().split("\n")), 1)))


def _in_column(text: str, name: str | None, usual: Set[str], headed: bool = False) -> Cells:
    rows = _rows(text, delimiter_of(io.StringIO(text), among=",;\t"))
    start = _heading_row(rows, {name.casefold()} if name else usual)
    if len(rows[start][1]) == 1:  # then any other mark belongs to a label
        rows = _rows(text, ",")
    (first, top), cells = rows[start], []
    at = _column(top, name, usual)
    for line, row in rows[start:]:
        if len(top) > 1 and not any(row):
            continue  # in a single column, an empty row is a missing label
        if len(row) != len(top):
            raise InputError(
                f"line {line} has {len(row)} cells but line {first} has {len(top)}; remove any "
                "title, and quote any label that holds the delimiter"
            )
        cells.append((line, row[at]))
    if not cells[1:]:
        raise InputError("there is only one line, so there are no samples to compare")
    return cells[1:] if headed or name is not None or len(top) > 1 else _without_heading(cells)


def _rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    return [(reader.line_num, [cell.strip() for cell in row] or [""]) for row in reader]


def _heading_row(rows: list[tuple[int, list[str]]], wanted: Set[str]) -> int:
    """Under a title, the row that has the wanted heading. A label of that name would recur."""
    for at, (_, row) in enumerate(rows[:10]):
        for heading in (cell for cell in row if cell.casefold() in wanted):
            if not at or sum(heading in each for _, each in rows) == 1:
                return at
    return 0


def _column(top: list[str], name: str | None, usual: Set[str]) -> int:
    if name is None:
        likely = [at for at, heading in enumerate(top) if heading.casefold() in usual]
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
