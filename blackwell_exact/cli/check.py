"""`blackwell check`: recheck saved certificates with no solver."""

from pathlib import Path
from typing import Annotated

import typer

from blackwell_exact.certificates.storage import check as recheck
from blackwell_exact.errors import InputError, InvalidCertificate
from blackwell_exact.model.display import printable


def check(
    paths: Annotated[list[Path], typer.Argument(help="Certificates, or folders of them.")],
) -> None:
    """Recheck saved certificates, with no solver, and print what each one proves."""
    files = [
        file
        for path in paths
        for file in (sorted(path.rglob("*.json")) if path.is_dir() else [path])
    ]
    if not files:
        raise InputError(f"no certificates (*.json) in {', '.join(map(str, paths))}")
    statuses = list(map(_check_one, files))
    print(f"{statuses.count(0)} valid, {statuses.count(1)} invalid, {statuses.count(2)} unreadable")
    raise typer.Exit(1 if 1 in statuses else max(statuses))


def _check_one(file: Path) -> int:
    try:
        status, word, text = 0, "VALID", recheck(file).summary()
    except InvalidCertificate as error:
        status, word, text = 1, "INVALID", str(error)
    except InputError as error:
        status, word, text = 2, "UNREADABLE", str(error)
    print(f"{printable(str(file))}  {word}")
    for line in text.split("\n"):
        print(f"    {printable(line)}")
    return status
