"""Activations as they arrive (numpy, torch, pandas, sparse, mapped files), read in blocks."""

import mmap
from math import prod
from typing import Any

import numpy as np

from blackwell_exact.decoding.arithmetic import Array
from blackwell_exact.errors import InputError

EPS = float(np.finfo(np.float64).eps)
_BFLOAT16_EPS = 2.0**-7


class Samples:
    """One row for each sample. Further axes are flattened into the features."""

    values: Any
    eps: float  # the relative spacing of the type in which the numbers were stored

    def __init__(self, values: Any, name: str) -> None:
        self.name = name
        if isinstance(values, Samples):
            self.values, self.eps = values.values, values.eps
        else:
            self.values = self._sliceable(values)
            self.eps = _precision(self.values)
        shape = self.values.shape
        if not shape or not prod(shape[1:]):
            raise InputError(f"{name} has no features; give one row of numbers for each sample")
        self.count, self.width = shape[0], prod(shape[1:])

    def _sliceable(self, values: Any) -> Any:
        if hasattr(values, "tocsr"):
            return values.tocsr()
        if isinstance(values, tuple) and any(getattr(part, "ndim", 0) > 1 for part in values):
            raise InputError(f"{self.name} is a tuple of arrays; pass the output that you mean")
        if hasattr(values, "to_numpy") or not hasattr(values, "dtype"):
            return self._numeric(values)
        return values

    def rows(self, start: int, stop: int) -> Array:
        return self._numbers(self.values[start:stop])

    def columns(self, start: int, stop: int) -> Array:
        """Some features of every sample."""
        # Only the slices of the second axis that hold these features are read.
        inner = prod(self.values.shape[2:])
        first, last = start // inner, -(-stop // inner)
        block = self.values[:, first:last] if self.values.ndim > 1 else self.values[:]
        return self._numbers(block)[:, start - first * inner : stop - first * inner]

    def release(self) -> None:
        """Hand a mapped file's pages back, so that resident memory does not grow with the file."""
        owner = getattr(self.values, "bits", self.values)
        while isinstance(owner, np.ndarray) and isinstance(owner.base, np.ndarray):
            owner = owner.base
        # A copy-on-write map would lose its changes.
        if isinstance(owner, np.memmap) and owner.mode != "c" and hasattr(mmap, "MADV_DONTNEED"):
            mapping: Any = owner.base
            if isinstance(mapping, mmap.mmap):
                mapping.madvise(mmap.MADV_DONTNEED)

    def _numbers(self, block: Any) -> Array:
        if hasattr(block, "detach"):
            block = block.detach().cpu()
            block = block.float() if self.eps == _BFLOAT16_EPS else block
        block = self._numeric(block.toarray() if hasattr(block, "toarray") else block)
        return block.reshape(len(block), prod(block.shape[1:]))

    def _numeric(self, values: Any) -> Array:
        if np.ma.is_masked(values):
            raise InputError(f"{self.name} has masked entries; drop or fill those samples")
        try:
            array = np.asarray(values)
            if array.dtype.kind == "O" or array.dtype.name == "bfloat16":
                array = array.astype(np.float64)
        except (TypeError, ValueError, RuntimeError, OverflowError):
            raise InputError(f"{self.name} is not rows of numbers, all of one length") from None
        if array.dtype.kind not in "biuf":
            raise InputError(
                f"{self.name} holds {array.dtype.name} values; real numbers are needed"
            )
        return array


def require_finite(rows: Array, name: str, first_row: int = 0, first_column: int = 0) -> None:
    if not np.isfinite(rows).all():
        row, column = np.argwhere(~np.isfinite(rows))[0]
        raise InputError(
            f"{name} has the value {rows[row, column]} in row {first_row + row + 1}, "
            f"column {first_column + column + 1}; drop or fill that sample"
        )


def _precision(values: Any) -> float:
    name = str(values.dtype).removeprefix("torch.")
    if name == "bfloat16":
        return _BFLOAT16_EPS
    if isinstance(values.dtype, np.dtype):
        name = values.dtype.name
    known = float(np.finfo(name).eps) if name in ("float16", "float32") else EPS
    return getattr(values, "eps", known)
