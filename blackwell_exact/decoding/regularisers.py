"""The regulariser G of a linear readout, which maximises z^T X w / M - w^T G w / 2."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Regulariser:
    """G = a C + b I, with C the covariance of the representation. Neither may be negative."""

    a: Any = 0
    b: Any = 1


IDENTITY = Regulariser(0, 1)  # gives CKA and Procrustes
COVARIANCE = Regulariser(1, 0)  # gives CCA; Regulariser(1, ridge) gives GULP
ENSD = "ensd"  # G = (Tr C^2 / Tr C) I
