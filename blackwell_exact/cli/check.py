"""`blackwell check`: recheck saved certificates with no solver."""

from pathlib import Path
from typing import Annotated

import typer

from blackwell_exact.budget import stopped_after
from blackwell_exact.errors import InputError, InvalidCertificate, Undecided
from blackwell_exact.kernel.numbers import printable
from blackwell_exact.results import check as recheck

_WORDS = ("VALID", "INVALID", "UNREADABLE", "UNFINISHED")  # by exit status


def check(
    paths: Annotated[list[Path], typer.Argument(help="Certificates, or folders of them.")],
    time_limit: Annotated[
        float | None, typer.Option(min=0, max=10**6, help="Seconds allowed for each certificate.")
    ] = None,
) -> None:
    """Recheck saved certificates, with no solver, and print what each one proves."""
    files = [
        file
        for path in paths
        for file in (sorted(path.rglob("*.json")) if path.is_dir() else [path])
    ]
    if not files:
        raise InputError(f"no certificates (*.json) in {', '.join(map(str, paths))}")
    statuses = [_check_one(file, time_limit) for file in files]
    words = _WORDS if 3 in statuses else _WORDS[:3]
    print(", ".join(f"{statuses.count(at)} {word.lower()}" for at, word in enumerate(words)))
    raise typer.Exit(min(filter(None, statuses), default=0))


def _check_one(file: Path, seconds: float | None) -> int:
    try:
        with stopped_after(seconds):
            status, text = 0, recheck(file).summary()
    except InvalidCertificate as error:
        status, text = 1, str(error)
    except InputError as error:
        status, text = 2, str(error)
    except Undecided as error:
        status, text = 3, str(error)
    print(f"{printable(str(file))}  {_WORDS[status]}")
    for line in text.split("\n"):
        print(f"    {printable(line)}")
    return status
