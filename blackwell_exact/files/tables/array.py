"""A .npy or .npz array as rows of cells."""

from pathlib import Path
from typing import Any

import numpy as np

from blackwell_exact import limits
from blackwell_exact.errors import InputError
from blackwell_exact.files.arrays import read_array
from blackwell_exact.files.tables.grid import Grid
from blackwell_exact.files.tables.options import TableOptions, spelt
from blackwell_exact.model.numbers import as_text, float_meaning


def array_grid(path: Path, options: TableOptions) -> Grid:
    array = read_array(path)
    if array.ndim != 2 or array.dtype.kind not in "biufU" or not all(array.shape):
        raise InputError(f"expected a 2-D array of numbers, not {array.dtype} {array.shape}")
    limits.at_most(limits.MATRIX_ENTRIES, array.shape[0] * array.shape[1], "cells")
    distinct, places = np.unique(array, return_inverse=True)
    texts = np.array([_array_cell(value, options) for value in distinct], dtype=object)
    rows = texts[places].reshape(array.shape).tolist()
    return Grid(rows, list(range(1, len(rows) + 1)), "row", header=False, names=False)


def _array_cell(value: Any, options: TableOptions) -> str:
    if value.dtype.kind != "f":
        return str(int(value) if value.dtype.kind == "b" else value)
    if options.digits or not abs(value) < float("inf"):
        return repr(float(value))
    meaning = float_meaning(value)
    if meaning is None:
        raise InputError(
            f"the float {value} is neither a short decimal nor a small fraction; "
            f"round on request with {spelt('digits', '9')}, or save counts"
        )
    return as_text(meaning)
