"""`blackwell order`: the whole partial order of a set of experiments."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from blackwell_exact.cli.options import Certificate, Json, Plot, Solver, refuse_overwriting
from blackwell_exact.cli.tables import load, paths, with_table_options
from blackwell_exact.errors import InputError

_TABLE_SUFFIXES = (".csv", ".tsv", ".npy", ".xlsx")


@with_table_options
def order(
    files: Annotated[list[str], typer.Argument(help="Tables, or folders of them.")],
    as_json: Json = False,
    certificate: Certificate = None,
    plot: Plot = None,
    solver: Solver = None,
    **reading: Any,
) -> None:
    """Give the whole partial order of a set of experiments. --plot draws its Hasse diagram."""
    from blackwell_exact.order.partial_order import partial_order
    from blackwell_exact.reports.comparison import note_lines

    tables = [table for argument in files for table in _tables_in(argument)]
    refuse_overwriting(paths(tables), certificate, plot)
    experiments, notes = load(tables, reading)
    result = partial_order(experiments, solver=solver)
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
    data = {"names": result.names, "classes": result.classes, "edges": result.edges}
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
