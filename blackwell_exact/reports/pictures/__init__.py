"""Pictures of experiments and of results. Each function returns a `Picture`, with `.save(path)`.

Lines are drawn in floats. Every number written on a picture is computed exactly.
"""

from blackwell_exact.reports.pictures.comparison import plot_comparison
from blackwell_exact.reports.pictures.curves import plot_testing_curves
from blackwell_exact.reports.pictures.garbling import plot_garbling
from blackwell_exact.reports.pictures.hasse import plot_hasse
from blackwell_exact.reports.pictures.posteriors import plot_posteriors
from blackwell_exact.reports.pictures.risk import plot_risk
from blackwell_exact.reports.pictures.truth import plot_truth

__all__ = [
    "plot_comparison",
    "plot_garbling",
    "plot_hasse",
    "plot_posteriors",
    "plot_risk",
    "plot_testing_curves",
    "plot_truth",
]
