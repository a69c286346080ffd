"""Pictures of experiments and of results. Each function returns a `Picture`, with `.save(path)`.

Lines are drawn in floats. Every number written on a picture is computed exactly.
"""

from blackwell_exact.reports.pictures.claims import plot_truth
from blackwell_exact.reports.pictures.hasse import plot_hasse
from blackwell_exact.reports.pictures.pairs import (
    plot_comparison,
    plot_garbling,
    plot_posteriors,
    plot_risk,
    plot_testing_curves,
)

__all__ = [
    "plot_comparison",
    "plot_garbling",
    "plot_hasse",
    "plot_posteriors",
    "plot_risk",
    "plot_testing_curves",
    "plot_truth",
]
