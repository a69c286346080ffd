"""A picture for each audited claim that has something to draw."""

from os import PathLike
from pathlib import Path

from blackwell_exact.certificates.facts.curves import CurveAbove
from blackwell_exact.certificates.facts.order import Garbling, OrderFact, Separation
from blackwell_exact.certificates.format import from_data
from blackwell_exact.claims.outcome import Audit, Outcome
from blackwell_exact.errors import InvalidCertificate
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.order.dominance import Comparison, Dominance
from blackwell_exact.reports.details import records
from blackwell_exact.reports.figures import Picture, plain
from blackwell_exact.reports.pictures import plot_comparison, plot_truth


def save_audit_plots(audit: Audit, folder: str | PathLike[str]) -> list[Path]:
    """Write one PNG for each claim that has a truth set or compares two experiments."""
    written = []
    for outcome, stem in zip(audit.outcomes, audit.certificate_names()):
        if (picture := picture_of(outcome)) is not None:
            written.append(Path(folder) / f"{stem}.png")
            picture.save(written[-1])
    return written


def picture_of(outcome: Outcome) -> Picture | None:
    if outcome.truth_set is not None:
        return plot_truth(outcome)
    answer = _first_pair(outcome)
    if answer is None:
        return None
    picture = plot_comparison(answer)
    pair = answer.forward if isinstance(answer, Comparison) else answer
    entries = f"P = {plain(pair.P.inline(), 44)},  Q = {plain(pair.Q.inline(), 44)}"
    picture.suptitle(f"{plain(outcome.id, 70)}: {outcome.verdict}\n{entries}", fontweight="normal")
    return picture


def _first_pair(outcome: Outcome) -> Comparison | Dominance | None:
    """The first pair that the certificate orders, in both directions if it has both."""
    kinds = Garbling.kind, CurveAbove.kind, Separation.kind
    orders = (record for record in records(outcome.certificate) if record.get("kind") in kinds)
    if (first := next(orders, None)) is None:
        return None
    reverse = next((r for r in orders if (r["Q"], r["P"]) == (first["P"], first["Q"])), None)
    try:
        forward = _answer(from_data(OrderFact, first), ("P", "Q"))
        if reverse is None:
            return forward
        return Comparison(forward, _answer(from_data(OrderFact, reverse), ("Q", "P")))
    except InvalidCertificate:  # its entries are functions of parameters, not numbers
        return None


def _answer(fact: OrderFact, names: tuple[str, str]) -> Dominance:
    return Dominance(fact, Experiment(fact.P), Experiment(fact.Q), names)
