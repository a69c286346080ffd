"""Activations as they arrive (numpy, torch, pandas, sparse, mapped files), read in parts."""

import mmap
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np

from blackwell_exact.errors import InputError

EPS = float(np.finfo(np.float64).eps)
_SPACINGS = {"bfloat16": 2.0**-7, "float16": 2.0**-10, "float32": 2.0**-23}


def bfloat16() -> np.dtype[Any]:
    import ml_dtypes  # slow to load

    kind: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
    return kind


def as_array(values: Any) -> np.ndarray:
    """A numpy array from anything like one, such as a tensor of any type on any device."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        if values.is_floating_point() and values.element_size() < 4:
            values = values.float()
    array = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array


@dataclass(frozen=True, eq=False)
class Samples:
    """Some rows of an array that may be far larger than memory. Further axes are the features."""

    array: Any
    name: str
    eps: float = EPS  # the relative spacing of the type in which the numbers were stored
    rows: np.ndarray | None = None  # None is all of them
    headings: tuple[Any, ...] = ()  # a DataFrame's columns

    @classmethod
    def of(cls, values: Any, name: str) -> Self:
        if isinstance(values, Samples):
            return cls(values.array, name, values.eps, values.rows, values.headings)
        array = _sliceable(values, name)
        if not array.shape or not prod(array.shape[1:]):
            raise InputError(
                f"{name} has no features: its shape is {tuple(array.shape)}; "
                "give one row of numbers for each sample"
            )
        kind = getattr(array.dtype, "name", None) or str(array.dtype).removeprefix("torch.")
        return cls(
            array, name, _SPACINGS.get(kind, EPS), None, tuple(getattr(values, "columns", ()))
        )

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

    def require_headings(self, earlier: tuple[Any, ...]) -> None:
        if earlier and self.headings and earlier != self.headings:
            raise InputError(f"{self.name}: the columns changed in name or order; keep them alike")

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
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError, RuntimeError, OverflowError):
        raise InputError(
            f"{name}: the samples differ in shape or are not numbers; give rows of one length"
        ) from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name}: expected real numbers, not values of type {array.dtype}")
    return array


def common_length(layers: Sequence[Samples]) -> int:
    for layer in layers:
        if len(layer) != len(layers[0]):
            raise InputError(
                f"{layers[0].name} has {len(layers[0])} samples but {layer.name} has {len(layer)}; "
                "rows are samples, and both must list the same ones in the same order"
            )
    return len(layers[0])


def require_finite(
    rows: np.ndarray, name: str, samples: Any = None, first_feature: int = 0
) -> None:
    """`samples` numbers the rows, if they are part of a larger array."""
    if not np.isfinite(rows).all():
        row, column = np.argwhere(~np.isfinite(rows))[0]
        raise InputError(
            f"{name}: sample {row if samples is None else samples[row]} has the value "
            f"{rows[row, column]} at feature {first_feature + column} (counting from 0); "
            "drop or fill that sample"
        )


def matching(pattern: str, names: Iterable[str]) -> list[str]:
    """In a pattern, * stands for any text without a dot."""
    expression = re.compile(re.escape(pattern).replace(r"\*", "[^.]*"))
    return [name for name in names if name and expression.fullmatch(name)]


class Grouped(NamedTuple):
    """Labels of samples that are not independent within a group, such as the tokens of a text.

    Confidence bounds then count groups and not samples, and concern one random member of a random
    group. `labels` and `groups` each have an entry for each sample.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> labels, texts = [0, 0, 1, 1] * 50, [at // 2 for at in range(200)]
    >>> bx.neural.compare(labels, labels, bx.neural.Grouped(labels, texts)).notes[0]
    'The samples come in 100 groups, ...'
    """

    labels: Any
    groups: Any


class Labels(NamedTuple):
    """Sample i has the label `names[codes[i]]`."""

    names: tuple[str, ...]
    codes: np.ndarray

    @classmethod
    def of(cls, given: Any) -> "Labels":
        if isinstance(given, Labels):
            return given
        try:
            values = as_array(given)
        except ValueError:
            raise InputError("the labels differ in shape; give one label for each sample") from None
        if values.dtype.kind == "U" and isinstance(given, list | tuple):
            values = np.array(given, object)  # among strings, numpy would spell NaN as a label
        values = values[:, 0] if values.shape[1:] == (1,) else values
        if values.ndim != 1 or not len(values):
            raise InputError(
                f"the labels have shape {values.shape}; give one label for each sample "
                "(from one-hot rows, by argmax)"
            )
        if values.dtype.kind in "iu" and values.min() >= 0 and values.max() < 1 << 16:
            values = values.astype(np.intp, copy=False)  # counting is far quicker than sorting
            present = np.bincount(values) > 0
            codes = values if present.all() else (np.cumsum(present) - 1)[values]
            return cls(tuple(map(str, np.flatnonzero(present))), codes)
        for sample, label in enumerate(values.tolist() if values.dtype.kind in "fO" else ()):
            if not isinstance(label, str) and str(label) in ("nan", "None", "<NA>"):
                raise InputError(f"the label of sample {sample} is missing (NaN or None)")
        values = values.astype(str) if values.dtype.kind == "O" else values
        names, codes = np.unique(values, return_inverse=True)
        return cls(tuple(map(_label_name, names.tolist())), codes)

    def subset(self, indices: np.ndarray) -> "Labels":
        return Labels(self.names, self.codes[indices])

    def notes(self) -> list[str]:
        """Labels that may be one label, typed in two ways."""
        seen: dict[str, str] = {}
        pairs = [(seen.setdefault("".join(n.casefold().split()), n), n) for n in self.names]
        return [f"The labels {a!r} and {b!r} were kept apart." for a, b in pairs if a != b]

    def ranks(self) -> np.ndarray:
        """For each sample, how many earlier ones have its label."""
        order = np.argsort(self.codes.astype(np.min_scalar_type(len(self.names))), kind="stable")
        sizes, ranks = self.sizes(), np.empty(len(order), np.intp)
        ranks[order] = np.arange(len(order)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        return ranks

    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.names))


def _label_name(label: Any) -> str:
    if isinstance(label, bytes):
        return label.decode(errors="backslashreplace")
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)
