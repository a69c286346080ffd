"""A folder of claims' certificates."""

from pathlib import Path

from blackwell_exact.claims.outcome import Audit
from blackwell_exact.results import save


def save_all(result: Audit, folder: Path, partial: bool) -> None:
    for outcome, name in zip(result.outcomes, result.certificate_names()):
        if outcome.certificate:
            save(outcome.certificate, folder / f"{name}.json")
