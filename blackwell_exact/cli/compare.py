"""`blackwell compare` and `blackwell order`: how two experiments, or many, are related."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from blackwell_exact.budget import SECONDS
from blackwell_exact.cli.options import (
    Certificate,
    Json,
    Order,
    Plot,
    Solver,
    load,
    with_table_options,
)
from blackwell_exact.errors import InputError
from blackwell_exact.model.experiment import Experiment
from blackwell_exact.model.problem import Prior, read_prior

Seconds = Annotated[
    float, typer.Option(help="Time for each search in the orders that may need a long one.")
]
_TABLE_SUFFIXES = (".csv", ".tsv", ".npy", ".xlsx")


@with_table_options
def compare(
    first: Annotated[str, typer.Argument(help="A table with one row for each state.")],
    second: Annotated[str, typer.Argument(help="CSV, text, LaTeX, JSON, .npy or .xlsx.")],
    orders: Annotated[
        bool,
        typer.Option("--orders", help="Try the weaker orders too, and give each one's epsilon."),
    ] = False,
    as_json: Json = False,
    latex: Annotated[bool, typer.Option("--latex", help="Print LaTeX.")] = False,
    certificate: Certificate = None,
    certificates: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Save a certificate of each answer."),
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
    seconds: Seconds = SECONDS,
    **reading: Any,
) -> None:
    """Say which of two experiments is more informative, and why.

    Each is a table of probabilities, such as a test or a privacy mechanism,
    with a row for each state (input) and a column for each signal (output).
    A mechanism that is less informative is more private, against any attacker.
    """
    from blackwell_exact.order import dominance
    from blackwell_exact.reports.comparison import ComparisonReport, measure

    if as_json and latex:
        raise InputError("choose either --json or --latex")
    if orders and any(each is not None for each in (certificate, prior, exact, solver)):
        raise InputError(
            "--orders takes --certificates DIR, but not --certificate, --prior, --exact, "
            "--bounds or --solver"
        )
    experiments, notes = load([first, second], reading)
    (name, P), (rival, Q) = experiments.items()
    if orders:
        from blackwell_exact.information.ladder import compare_orders
        from blackwell_exact.reports.ladder import LadderReport

        ladder = compare_orders(P, Q, seconds=seconds, names=(name, rival))
        table = LadderReport(ladder, notes, (P, Q))
        if certificates:
            table.save(certificates)
        if plot:
            _draw(dominance.compare(P, Q, names=(name, rival)), picture, None, plot)
        _print(table, as_json, latex)
        raise typer.Exit(3 if table.is_open else 0)
    weights = None if prior is None else _read_weights(prior, P)
    comparison = dominance.compare(P, Q, solver=solver, names=(name, rival))
    if certificate:
        comparison.save(certificate)
    if plot:
        _draw(comparison, picture, weights, plot)
    forward = measure(comparison.forward, weights, exact, solver)
    backward = measure(comparison.backward, weights, exact, solver)
    if certificates:
        comparison.save(certificates / "relation.json")
        for way, direction in (("forward", forward), ("backward", backward)):
            proof = direction.dominance if direction.shortfall is None else direction.shortfall
            proof.save(certificates / f"deficiency-{way}.json")
    _print(ComparisonReport(comparison, (forward, backward), weights, notes), as_json, latex)


def _draw(comparison: Any, picture: str, prior: Prior | None, file: Path) -> None:
    from blackwell_exact.reports.pictures import plot_comparison

    plot_comparison(comparison, picture, prior).save(file)


def _print(report: Any, as_json: bool, latex: bool) -> None:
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


@with_table_options
def order(
    files: Annotated[list[str], typer.Argument(help="Tables, or folders of them.")],
    order: Order = "dominates",
    as_json: Json = False,
    certificate: Certificate = None,
    plot: Plot = None,
    solver: Solver = None,
    seconds: Seconds = SECONDS,
    **reading: Any,
) -> None:
    """Give the whole partial order of a set of experiments.

    --plot draws its Hasse diagram.
    """
    from blackwell_exact.information.ladder import order_named, partial_order
    from blackwell_exact.reports.comparison import note_lines

    tables = [table for argument in files for table in _tables_in(argument)]
    experiments, notes = load(tables, reading, order_named(order).shares_states)
    result = partial_order(experiments, order=order, solver=solver, seconds=seconds)
    if certificate:
        result.save(certificate)
    if plot:
        from blackwell_exact.reports.pictures import plot_hasse

        plot_hasse(result).save(plot)
    if not as_json:
        print("\n\n".join([result.summary(), *note_lines(notes)]))
        return
    below = {
        name: [result.names[other] for other in lower if other != index]
        for index, (name, lower) in enumerate(zip(result.names, result.value))
    }
    data = {
        "order": order_named(order).name,
        "names": result.names,
        "classes": result.classes,
        "edges": result.edges,
    }
    print(json.dumps(data | {"dominates": below, "solved": result.solved, "notes": notes}))


def _tables_in(argument: str) -> list[str]:
    if not Path(argument).is_dir():
        return [argument]
    tables = [
        str(file)
        for file in sorted(Path(argument).glob("[!.~]*"))
        if file.suffix.lower() in _TABLE_SUFFIXES
    ]
    if not tables:
        raise InputError(f"no {', '.join(_TABLE_SUFFIXES)} files in {argument}; name the tables")
    return tables
