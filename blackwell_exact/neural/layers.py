"""The samples' labels, and a layer's activations, scanned a block at a time in threads."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from blackwell_exact.budget import Progress, silent
from blackwell_exact.errors import InputError
from blackwell_exact.samples import Samples, as_array

T = TypeVar("T")

_BLOCK_VALUES = 1 << 20
_MOST_THREADS = 8  # each holds a block, so this also bounds the memory


class Labels(NamedTuple):
    """Sample i has the label `names[codes[i]]`."""

    names: tuple[str, ...]
    codes: np.ndarray

    def subset(self, indices: np.ndarray) -> "Labels":
        return Labels(self.names, self.codes[indices])

    def notes(self) -> list[str]:
        """Labels that may be one label, typed in two ways."""
        seen: dict[str, str] = {}
        pairs = [(seen.setdefault("".join(n.casefold().split()), n), n) for n in self.names]
        return [f"The labels {a!r} and {b!r} were kept apart." for a, b in pairs if a != b]

    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.names))


def labels_for(samples: Samples, given: Any) -> Labels:
    labels = given if isinstance(given, Labels) else _encoded(given)
    if len(labels.codes) != len(samples):
        heading = " (is the first label a heading?)" * (len(labels.codes) == len(samples) + 1)
        raise InputError(
            f"{samples.name}: there are {len(samples):,} samples but {len(labels.codes):,} labels; "
            f"the first axis must run over the same samples in both{heading}"
        )
    return labels


def _encoded(given: Any) -> Labels:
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
        values = values.astype(np.intp, copy=False)
        present = np.bincount(values) > 0
        codes = values if present.all() else (np.cumsum(present) - 1)[values]
        return Labels(tuple(map(str, np.flatnonzero(present))), codes)
    if values.dtype.kind in "fO":
        missing = list(map(_is_missing, values.tolist()))
        if any(missing):
            raise InputError(f"the label of sample {missing.index(True)} is missing (NaN or None)")
    names, codes = np.unique(
        values.astype(str) if values.dtype.kind == "O" else values, return_inverse=True
    )
    return Labels(tuple(map(_name, names.tolist())), codes)


def _is_missing(label: Any) -> bool:
    return not isinstance(label, str) and str(label) in ("nan", "None", "<NA>")


def _name(label: Any) -> str:
    if isinstance(label, bytes):
        return label.decode(errors="backslashreplace")
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


@dataclass(frozen=True, eq=False)
class Layer(Samples):
    """Samples that the kernels scan, reporting their progress."""

    progress: Progress = silent

    @classmethod
    def of(cls, values: Any, name: str = "the activations", progress: Progress = silent) -> Self:
        if isinstance(values, cls):
            return values
        layer = super().of(values, name)
        if not len(layer):
            raise InputError(f"{name} has no samples; give a row for each")
        return replace(layer, progress=progress)

    def thinned(self, most: int) -> Self:
        return self if len(self) <= most else self.subset(_scattered(len(self), most))

    def block(self, part: slice = slice(None)) -> np.ndarray:
        """These rows, flattened, as float32 if that is exact and otherwise as float64."""
        raw = self.flat(part)
        kind = np.float32 if np.can_cast(raw.dtype, np.float32) else np.float64
        block = np.require(raw, kind, ["C", "A"]).view()
        block.flags.writeable = False  # so that one compiled kernel serves files and memory
        return block

    def words(self, part: slice) -> np.ndarray:
        """The block as bits that are equal where the values are: adding 0.0 removes -0.0."""
        return (self.block(part).astype(np.float64) + 0.0).view(np.uint64)

    def parts(self, size: int | None = None) -> list[slice]:
        size = size or max(1, _BLOCK_VALUES // self.features)
        return [slice(start, start + size) for start in range(0, len(self), size)]

    def scan(self, step: str, work: Callable[[slice], T], size: int | None = None) -> Iterator[T]:
        """`work` on each block of rows, in threads, with the results in order."""
        parts = self.parts(size)
        for done, result in enumerate(_in_threads(work, parts), 1):
            self.progress(f"{step} {self.name}", done, len(parts))
            yield result

    def refuse_non_finite(self, part: slice = slice(None)) -> None:
        block = self.block(part)
        if not np.isfinite(block).all():
            row, feature = np.argwhere(~np.isfinite(block))[0]
            sample = (range(len(self)) if self.rows is None else self.rows)[part][row]
            raise InputError(
                f"{self.name}: sample {sample} has the value {block[row, feature]} at feature "
                f"{feature} (counting from 0); remove samples with NaN or infinite activations"
            )


def _scattered(count: int, most: int) -> np.ndarray:
    """A fixed choice of indices, in order. Even steps could fall in with a cycle in the labels."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))


def _in_threads(work: Callable[[slice], T], parts: list[slice]) -> Iterator[T]:
    """The kernels release the GIL. Unlike numba's own thread pools, this is safe with a fork."""
    from numba import config

    threads = min(getattr(config, "NUMBA_NUM_THREADS", os.cpu_count() or 1), _MOST_THREADS)
    if threads == 1 or len(parts) == 1:
        yield from map(work, parts)
        return
    with _blas().limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[T]] = deque()
        for part in parts:
            pending.append(pool.submit(work, part))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  the kernels' BLAS, which must be loaded to be limited
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
