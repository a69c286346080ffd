"""`blackwell examples`: copy the bundled claims and tables out, to run and to edit."""

import os
import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from blackwell_exact.disk import write_atomically
from blackwell_exact.errors import InputError
from blackwell_exact.model.display import printable


def examples(
    folder: Annotated[Path, typer.Argument(help="Where to put them.")] = Path("cases"),
) -> None:
    """Copy the bundled examples into a folder. Files that are already there are kept."""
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
