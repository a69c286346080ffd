"""`blackwell lean`: write claims, certificates and laws as a file that Lean checks."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from blackwell_exact.budget import TIME_LIMIT
from blackwell_exact.cli.options import AllowData, exit_status
from blackwell_exact.disk import write_atomically
from blackwell_exact.errors import InputError
from blackwell_exact.kernel.__main__ import report

_STATUSES = {"exported": 0, "invalid": 1, "error": 2, "not exported": 3, "cited": 3}


def lean(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The .lean file.")],
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Claim files, certificates, or folders.")
    ] = None,
    laws: Annotated[bool, typer.Option("--laws", help="State and prove the laws too.")] = False,
    allow_data: AllowData = None,
    time_limit: Annotated[
        float, typer.Option(min=0, max=10**6, help="Seconds for each claim; 0 is no limit.")
    ] = TIME_LIMIT,
) -> None:
    """Write one Lean file that proves the verdicts, so that none needs trust in this program.

    Exit status: 0 exported, 1 invalid or against an expect, 2 bad input, 3 some are left out.
    """
    from blackwell_exact.lean.document import document, entries

    if not (paths or laws):
        raise InputError("name some claim files or certificates, or give --laws")
    found = list(entries(paths or [], allow_data or [], time_limit))
    write_atomically(output, document(found, laws))
    for each in found:
        if each.unexpected or _STATUSES[each.standing]:
            against = ", against its expect" * each.unexpected
            report(f"{each.place}  {each.id}  {each.standing.upper()}{against}", each.detail)
    counts = Counter(each.detail if each.theorem else each.standing for each in found)
    shown = {"proved": "proved", "refuted": "refuted, and so negated", "error": "in error"}
    parts = [
        f"{counts[x]} {shown.get(x, x)}" for x in dict.fromkeys([*shown, *_STATUSES]) if counts[x]
    ]
    print(f"{', '.join(['the laws'] * laws + parts)}. To check the file, run: lean {output}")
    statuses = [1 if each.unexpected else _STATUSES[each.standing] for each in found]
    raise exit_status(statuses)
