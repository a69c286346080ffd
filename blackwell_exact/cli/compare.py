"""`blackwell compare`: the relation of two experiments, its witnesses, and both deficiencies."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from blackwell_exact.cli.options import Certificate, Json, Plot, Solver, refuse_overwriting
from blackwell_exact.cli.tables import load, paths, with_table_options
from blackwell_exact.errors import InputError
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.problem import Prior, read_prior


@with_table_options
def compare(
    first: Annotated[str, typer.Argument(help="A table with one row for each state.")],
    second: Annotated[str, typer.Argument(help="CSV, TSV, text, JSON, .npy or .xlsx.")],
    as_json: Json = False,
    latex: Annotated[bool, typer.Option("--latex", help="Print LaTeX.")] = False,
    certificate: Certificate = None,
    certificates: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save certificates of the relation and the deficiencies."),
    ] = None,
    plot: Plot = None,
    picture: Annotated[
        Literal["all", "curves", "posteriors", "garbling", "risk"],
        typer.Option(help="What --plot draws."),
    ] = "all",
    prior: Annotated[
        str | None,
        typer.Option(metavar="WEIGHTS", help="Weight the deficiencies: 1/4,3/4 or a=1/4,b=3/4."),
    ] = None,
    exact: Annotated[
        bool | None,
        typer.Option("--exact/--bounds", help="Deficiencies; by default bounds on large input."),
    ] = None,
    solver: Solver = None,
    **reading: Any,
) -> None:
    """Say which of two experiments is more informative, with witnesses and deficiencies."""
    from blackwell_exact.order import dominance
    from blackwell_exact.reports.comparison import ComparisonReport, measure

    if as_json and latex:
        raise InputError("choose either --json or --latex")
    refuse_overwriting(paths([first, second]), certificate, plot)
    experiments, notes = load([first, second], reading)
    (name, P), (rival, Q) = experiments.items()
    weights = None if prior is None else _read_weights(prior, P)
    comparison = dominance.compare(P, Q, solver=solver, names=(name, rival))
    if certificate:
        comparison.save(certificate)
    if plot:
        from blackwell_exact.reports.pictures import plot_comparison

        plot_comparison(comparison, picture, weights).save(plot)
    forward = measure(comparison.forward, weights, exact, solver)
    backward = measure(comparison.backward, weights, exact, solver)
    if certificates:
        comparison.save(certificates / "relation.json")
        for way, direction in (("forward", forward), ("backward", backward)):
            proof = direction.dominance if direction.shortfall is None else direction.shortfall
            proof.save(certificates / f"deficiency-{way}.json")
    report = ComparisonReport(comparison, (forward, backward), weights, notes)
    print(json.dumps(report.data()) if as_json else report.latex() if latex else report.text())


def _read_weights(text: str, experiment: Experiment) -> Prior:
    parts = [part.strip() for part in (text.split(",") if "," in text else text.split())]
    by_name = {name.strip(): weight for name, _, weight in (p.rpartition("=") for p in parts)}
    if "=" in text and len(by_name) < len(parts):
        raise InputError("--prior: name each state once, as in sick=1/10,well=9/10")
    try:
        return read_prior(by_name if "=" in text else parts, len(experiment), experiment.states)
    except InputError as error:
        raise InputError(f"--prior: {error}") from None
