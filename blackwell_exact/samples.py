"""Activations as they arrive (numpy, torch, pandas, sparse, mapped files), read in parts."""

import mmap
import os
from dataclasses import dataclass, replace
from math import prod
from typing import Any, Self

import numpy as np

from blackwell_exact.errors import InputError

EPS = float(np.finfo(np.float64).eps)
_SPACINGS = {"bfloat16": 2.0**-7, "float16": 2.0**-10, "float32": 2.0**-23}


def as_array(values: Any) -> np.ndarray:
    """A numpy array from anything like one, such as a tensor of any type on any device."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        if values.is_floating_point() and values.element_size() < 4:
            values = values.float()  # numpy has no bfloat16
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values)


@dataclass(frozen=True, eq=False)
class Samples:
    """Some rows of an array that may be far larger than memory. Further axes are the features."""

    array: Any
    name: str
    eps: float = EPS  # the relative spacing of the type in which the numbers were stored
    rows: np.ndarray | None = None  # None is all of them

    @classmethod
    def of(cls, values: Any, name: str) -> Self:
        if isinstance(values, Samples):
            return cls(values.array, name, values.eps, values.rows)
        array = _sliceable(values, name)
        if not array.shape or not prod(array.shape[1:]):
            raise InputError(
                f"{name} has no features: its shape is {tuple(array.shape)}; "
                "give one row of numbers for each sample"
            )
        kind = getattr(array.dtype, "name", None) or str(array.dtype).removeprefix("torch.")
        return cls(array, name, _SPACINGS.get(kind, EPS))

    def __len__(self) -> int:
        return int(self.array.shape[0]) if self.rows is None else len(self.rows)

    @property
    def features(self) -> int:
        return int(prod(self.array.shape[1:]))

    def subset(self, indices: np.ndarray) -> Self:
        return replace(self, rows=indices if self.rows is None else self.rows[indices])

    def raw(self, part: slice = slice(None)) -> np.ndarray:
        """These rows in their own shape and type."""
        return _numbers(self.array[self._index(part)], self.name)

    def flat(self, part: slice = slice(None)) -> np.ndarray:
        return self.raw(part).reshape(-1, self.features)

    def columns(self, start: int, stop: int) -> np.ndarray:
        """Some features of every sample."""
        if self.array.ndim == 1:
            return self.flat()
        # Only the slices of the second axis that hold these features are read.
        inner = prod(self.array.shape[2:])
        first, last = start // inner, -(-stop // inner)
        block = _numbers(self.array[self._index(slice(None)), first:last], self.name)
        return block.reshape(len(self), -1)[:, start - first * inner : stop - first * inner]

    def release(self) -> None:
        """Hand a mapped file's pages back, so that resident memory does not grow with the file."""
        owner = self.array
        while isinstance(owner, np.ndarray) and isinstance(owner.base, np.ndarray):
            owner = owner.base
        # A copy-on-write map would lose its changes.
        if isinstance(owner, np.memmap) and owner.mode != "c" and hasattr(mmap, "MADV_DONTNEED"):
            mapping: Any = owner.base
            if isinstance(mapping, mmap.mmap):
                mapping.madvise(mmap.MADV_DONTNEED)

    def _index(self, part: slice) -> slice | np.ndarray:
        return part if self.rows is None else self.rows[part]


def _sliceable(values: Any, name: str) -> Any:
    if hasattr(values, "tocsr"):
        return values.tocsr()
    if isinstance(values, str | os.PathLike):
        raise InputError(f"{name} is a path; open it with blackwell_exact.read_array")
    if isinstance(values, tuple) and any(getattr(part, "ndim", 0) > 1 for part in values):
        raise InputError(f"{name} is a tuple of arrays; pass the output that you mean")
    if hasattr(values, "to_numpy") or not hasattr(values, "dtype"):
        return _numbers(values, name)
    return values


def _numbers(values: Any, name: str) -> np.ndarray:
    if np.ma.isMaskedArray(values) and values.mask.any():
        raise InputError(f"{name} has masked entries; drop or fill those samples")
    try:
        array = as_array(values)
        if array.dtype.kind == "O":  # as pandas gives for mixed columns; whole numbers stay whole
            array = np.array(array.tolist())
        if array.dtype.name in ("object", "bfloat16"):
            array = array.astype(np.float64 if array.dtype == object else np.float32)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        raise InputError(
            f"{name}: the samples differ in shape or are not numbers; give rows of one length"
        ) from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name}: expected real numbers, not values of type {array.dtype}")
    return array
