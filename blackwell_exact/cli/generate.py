"""`blackwell generate` and `blackwell examples`: cases to run and to edit."""

import os
import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

import typer

from blackwell_exact.cli.options import Order
from blackwell_exact.disk import note_input, write_atomically
from blackwell_exact.errors import InputError
from blackwell_exact.kernel.numbers import printable

_BY_SUFFIX = {".json": "json", ".py": "pytest"}
_KINDS = (
    "dominates, dominated, equivalent, incomparable, inside, outside and, in Blackwell's order, "
    "boundary, equal-risk, stitching"
)


def generate(
    kind: Annotated[
        list[str] | None,
        typer.Option(
            "--kind", "--relation", help=f"One of {_KINDS}. Repeat for more; default all."
        ),
    ] = None,
    order: Order = "dominates",
    count: Annotated[int, typer.Option(help="Cases of each kind.")] = 5,
    states: Annotated[int, typer.Option(help="States of both experiments.")] = 3,
    signals: Annotated[int, typer.Option(help="Signals of P.")] = 4,
    target_signals: Annotated[int | None, typer.Option(help="Signals of Q; default as P.")] = None,
    denominator: Annotated[
        int | None, typer.Option(help="Random rows are in multiples of 1 over this.")
    ] = None,
    margin: Annotated[
        str | None,
        typer.Option(help="How far from the boundary; 1e-9 in Blackwell's order, else 1/100."),
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same cases.")] = 0,
    format: Annotated[
        Literal["claims", "json", "pytest"] | None,
        typer.Option(help="Default: by the output's ending, else claims."),
    ] = None,
    function: Annotated[
        str | None, typer.Option(help="For pytest: the function to test, as module:name.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write here instead of printing.")
    ] = None,
) -> None:
    """Write seeded test pairs with certified answers."""
    from blackwell_exact.search import suite_formats, suites

    form = format or _BY_SUFFIX.get(output.suffix.lower() if output else "", "claims")
    if function is not None:
        if form != "pytest":
            raise InputError("--function needs --format pytest, or an output that ends in .py")
        suite_formats.import_line(function)  # refuse a bad name before the work
        note_input(function.partition(":")[0].replace(".", "/") + ".py")
    cases = suites.generate(
        kind or None,
        count,
        order=order,
        states=states,
        signals=signals,
        target_signals=target_signals,
        denominator=denominator,
        margin=margin,
        seed=seed,
    )
    text = getattr(suite_formats, f"as_{form}")(cases, *[function] if function else [])
    if output is None:
        print(text, end="")
    else:
        write_atomically(output, text)
        print(f"wrote {len(cases):,} case{'s' * (len(cases) != 1)} to {output}")


def examples(
    folder: Annotated[Path, typer.Argument(help="Where to put them.")] = Path("cases"),
) -> None:
    """Copy the bundled claims and tables into a folder, to try.

    Files that are already there are kept.
    """
    bundle = _bundle()
    files = [file.relative_to(bundle) for file in sorted(bundle.rglob("*")) if file.is_file()]
    new = [file for file in files if not os.path.lexists(folder / file)]
    for file in new:
        write_atomically(folder / file, (bundle / file).read_bytes())
    kept = f"; kept {len(files) - len(new)} that were already there" * (len(new) < len(files))
    print(f"Copied {len(new)} files to {printable(str(folder))}{kept}. Try:")
    tables = [folder / "tables" / name for name in ("lab_test.csv", "rapid_test.csv")]
    for command in (["audit", folder], ["compare", *tables]):
        print(f"  blackwell {printable(shlex.join(map(str, command)))}")


def _bundle() -> Path:
    """A wheel ships cases/ as a package of its own; a checkout has it beside the source."""
    package = find_spec("blackwell_exact_cases")
    installed = package.submodule_search_locations if package else None
    for place in [*map(Path, installed or ()), Path(__file__).parents[2] / "cases"]:
        if (place / "tables").is_dir():
            return place
    raise InputError("this installation has no bundled examples; install the package again")
