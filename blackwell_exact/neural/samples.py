"""Activations and labels as they arrive: checked once, and then read a block at a time."""

from typing import Any

import numpy as np


def as_array(values: Any) -> np.ndarray:
    """A numpy array from anything like one, such as a tensor of any type on any device."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        if values.is_floating_point() and values.element_size() < 4:
            values = values.float()  # numpy has no bfloat16
    return np.asarray(values)
