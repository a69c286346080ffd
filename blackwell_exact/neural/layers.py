"""A layer's activations, scanned a block at a time in threads."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np
from numba import config

from blackwell_exact.budget import Progress, silent
from blackwell_exact.errors import InputError
from blackwell_exact.lp.threads import one_blas_thread
from blackwell_exact.model.display import Table
from blackwell_exact.neural import compiled
from blackwell_exact.samples import Labels, Samples, require_finite

S = TypeVar("S")
T = TypeVar("T")
Model = Any  # a torch module, or the name or folder of a Hugging Face model
Data = Any  # a batch, a Dataset, or an iterable of batches
Tokenizer = Any  # what turns texts into a model's inputs
CellChoice = Any  # a discretizer, its name, a function, or a pair of those

_BLOCK_VALUES = 1 << 20
_MOST_THREADS = 8  # each holds a block, so this also bounds the memory


class WholeTable(Table):
    """A model's later layers must not be cut off, as the corner of a large matrix may be."""

    def _grid(self, most: int | None) -> list[list[Any]]:
        return super()._grid(None)

    def _omission(self, most: int) -> list[str]:
        return []


def labels_for(samples: Samples, given: Any) -> Labels:
    labels = Labels.of(given)
    if len(labels.codes) != len(samples):
        heading = " (is the first label a heading?)" * (len(labels.codes) == len(samples) + 1)
        raise InputError(
            f"{samples.name}: there are {len(samples):,} samples but {len(labels.codes):,} labels; "
            f"the first axis must run over the same samples in both{heading}"
        )
    return labels


@dataclass(frozen=True, eq=False)
class Layer(Samples):
    """Samples that the kernels scan, reporting their progress.

    If it `is_pooled`, the values are only a part or a summary of the layer that has this name.
    """

    progress: Progress = silent
    is_pooled: bool = False

    @classmethod
    def of(cls, values: Any, name: str = "the activations", progress: Progress = silent) -> Self:
        if isinstance(values, cls):
            return values
        layer = super().of(values, name)
        if not len(layer):
            raise InputError(f"{name} has no samples; give a row for each")
        return replace(layer, progress=progress)

    def thinned(self, most: int) -> Self:
        return self if len(self) <= most else self.subset(scattered(len(self), most))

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
        for done, result in enumerate(in_threads(work, parts), 1):
            self.progress(f"{step} {self.name}", done, len(parts))
            yield result

    def hashes(self) -> np.ndarray:
        return np.concatenate([compiled.row_hashes(self.words(part)) for part in self.parts()])

    @cached_property
    def is_rich(self) -> bool:
        """Do its features take so many values that samples would seldom be equal by chance?"""
        ordered = np.sort(self.thinned(max(64, _BLOCK_VALUES // self.features)).block(), axis=0)
        values = 1 + np.count_nonzero(np.diff(ordered, axis=0), axis=0)
        return bool(np.log(values).sum() > np.log(10 * len(self)))

    @cached_property
    def originals(self) -> np.ndarray:
        """For each sample, the first one with the same values."""
        # Nearly all samples differ in a few features already, and need not be read in full.
        few = Layer(self.columns(0, min(self.features, 4)), self.name)
        _, groups, sizes = np.unique(few.hashes(), return_inverse=True, return_counts=True)
        found = np.arange(len(self))
        if len(rows := np.flatnonzero(sizes[groups] > 1)):
            _, firsts, groups = np.unique(
                self.subset(rows).hashes(), return_index=True, return_inverse=True
            )
            found[rows] = rows[firsts[groups]]
        return found

    def refuse_non_finite(self, part: slice = slice(None)) -> None:
        samples = range(len(self)) if self.rows is None else self.rows
        require_finite(self.block(part), self.name, samples[part])


def scattered(count: int, most: int) -> np.ndarray:
    """A fixed choice of indices, in order. Even steps could fall in with a cycle in the labels."""
    return np.sort(np.random.default_rng(0).choice(count, min(count, most), replace=False))


def in_threads(work: Callable[[S], T], jobs: Sequence[S]) -> Iterator[T]:
    """The kernels release the GIL. Unlike numba's own thread pools, this is safe with a fork."""
    threads = min(vars(config)["NUMBA_NUM_THREADS"], _MOST_THREADS, len(jobs))
    if threads <= 1:
        yield from map(work, jobs)
        return
    with one_blas_thread(), ThreadPoolExecutor(threads) as pool:
        yield from pool.map(work, jobs)
