"""`blackwell check`: recheck saved certificates with no solver."""

from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from blackwell_exact.budget import TIME_LIMIT, Watchdog
from blackwell_exact.cli.options import AllowData, exit_status
from blackwell_exact.errors import InputError
from blackwell_exact.kernel.__main__ import FAILURES, STATUSES, confirm, report, status_of
from blackwell_exact.kernel.reading import decode, load

_STANDINGS = {"confirmed": 0, "stale": 1, "missing": 1, "uncertified": 3}


def check(
    paths: Annotated[list[Path], typer.Argument(help="Certificates, or folders of them.")],
    claims: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="Each claim here, as it reads now, must have one."),
    ] = None,
    allow_data: AllowData = None,
    time_limit: Annotated[
        float, typer.Option(min=0, max=10**6, help="Seconds for each certificate; 0 is no limit.")
    ] = TIME_LIMIT,
) -> None:
    """Recheck saved certificates, with no solver, and print what each one proves.

    Exit status: 0 confirmed, 1 invalid, stale or missing, 2 unreadable, 3 not settled.
    """
    files = [
        file
        for path in paths
        for file in (sorted(path.rglob("*.json")) if path.is_dir() else [path])
    ]
    if not (files or claims):
        raise InputError(f"no certificates (*.json) in {', '.join(map(str, paths))}")
    statuses, stated = [], []
    with closing(Watchdog(time_limit)) as watchdog:
        for file in files:
            try:
                with watchdog:
                    status, text = 0, confirm(fact := decode(load(file)))
                stated += [fact] * bool(claims and fact.kind == "stated-claim")
            except FAILURES as error:
                status, text = status_of(error)
            report(f"{file}  {STATUSES[status]}", text)
            statuses.append(status)
    words = STATUSES if 3 in statuses else STATUSES[:3]
    print(", ".join(f"{statuses.count(at)} {word.lower()}" for at, word in enumerate(words)))
    if claims:
        statuses += _against(claims, allow_data or [], stated, time_limit)
    raise exit_status(statuses)


def _against(paths: list[Path], allowed: list[Path], valid: list[Any], seconds: float) -> list[int]:
    from blackwell_exact.claims.audit import claim_files
    from blackwell_exact.claims.certificates import held_against

    counts = Counter[str]()
    for claim, standing, reason in held_against(claim_files(paths, allowed, []), valid, seconds):
        print(end="" if counts else "\n")
        counts[standing] += 1
        report(f"{claim.file}:{claim.line}  {claim.id}  {standing.upper()}", reason)
    if not counts:
        raise InputError(f"no claims found in {', '.join(map(str, paths))}")
    print("claims:", ", ".join(f"{counts[standing]} {standing}" for standing in _STANDINGS))
    return [_STANDINGS[standing] for standing in counts]
