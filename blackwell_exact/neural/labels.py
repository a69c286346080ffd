"""The samples' labels, numbers or strings, as codes with names."""

from typing import Any, NamedTuple

import numpy as np

from blackwell_exact.errors import InputError
from blackwell_exact.samples import Samples, as_array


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
