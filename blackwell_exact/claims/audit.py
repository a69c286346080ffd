"""Judge the claims in files, notes and folders: the library's side of `blackwell audit`."""

from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from os import PathLike
from pathlib import Path
from typing import Any

from blackwell_exact.claims.batch import Batch
from blackwell_exact.claims.judge import judge_all, rare_collections
from blackwell_exact.claims.language.words import Access
from blackwell_exact.claims.outcome import Audit
from blackwell_exact.claims.reader import UNREADABLE, ClaimFile, read_claims
from blackwell_exact.claims.sources import claim_files
from blackwell_exact.errors import InputError, suggestion

Place = str | PathLike[str]


def audit(
    *paths: Place | Iterable[Place],
    select: str | Iterable[str] = (),
    jobs: int | None = None,
    time_limit: float | None = None,
    scheduler: str | None = None,
    allow_data: Place | Iterable[Place] = (),
    progress: Callable[[int, int], object] | None = None,
) -> Audit:
    """Judge every claim under the paths. Ctrl-C returns the outcomes so far.

    `select` keeps the ids that match any of its patterns, such as "bsc-*". `jobs` is the number of
    processes: by default one for a short audit, and one for each core once it proves longer.
    A claim still running after `time_limit` seconds is open. `scheduler` is a Dask address.
    Claims read data from the audited folders and those in `allow_data`. `progress` is called with
    the numbers of claims judged and read so far.
    """
    places = [Path(path) for given in paths for path in _listed(given)]
    batch, result = Batch(jobs, time_limit, scheduler, progress), Audit([])
    files = claim_files(places, map(Path, _listed(allow_data)), result.skipped)
    patterns = _listed(select)
    try:
        with rare_collections():
            batch.run(_selected(files, patterns) if patterns else files)
    except KeyboardInterrupt:
        result.interrupted = True
    result.outcomes = batch.outcomes()
    if not (result.outcomes or result.interrupted):
        raise InputError(
            f"no claims found in {', '.join(map(str, places))}; a claim file has a list under "
            "'claims:', and a note has a fence tagged claims"
        )
    return result


def audit_text(text: str, folder: Place = ".", name: str = "<text>") -> Audit:
    """Judge, in this process, the claims in some YAML. Its data files lie in `folder`."""
    root = Path(folder).resolve()
    pieces = read_claims(text, name, Access(root, (root,)))
    return Audit([outcome for piece in pieces for outcome in judge_all(piece)])


def _listed(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | PathLike) else list(given)


def _selected(files: Iterable[ClaimFile], patterns: list[str]) -> Iterator[ClaimFile]:
    """A file that cannot be read is kept, since the wanted claim may be in it."""
    files = list(files)
    ids = {claim.id for file in files for claim in file.claims}
    wanted = {UNREADABLE}
    for pattern in patterns:
        matches = {id for id in ids if id == pattern or fnmatchcase(id, pattern)}
        if not matches and UNREADABLE not in ids:
            raise InputError(f"no claim has the id {pattern!r}{suggestion(pattern, ids)}")
        wanted |= matches
    for file in files:
        yield file._replace(claims=[x for x in file.claims if x.id in wanted])
