"""Judge the claims in files, notes and folders: the library's side of `blackwell audit`."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from blackwell_exact.budget import TIME_LIMIT, Progress, silent
from blackwell_exact.claims.batch import Batch
from blackwell_exact.claims.judge import rare_collections
from blackwell_exact.claims.outcome import Audit
from blackwell_exact.claims.reader import UNREADABLE, ClaimFile, read_claims, unreadable
from blackwell_exact.claims.worker import Judge
from blackwell_exact.disk import Place, not_as_input, note_input, replaces_files
from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.kernel import limits
from blackwell_exact.kernel.reading import read_text
from blackwell_exact.language.run import Access

CHARACTERS = 20_000_000  # of a claim file

_NOTES = (".md", ".markdown", ".mdx", ".qmd", ".rmd")
_SUFFIXES = (".yaml", ".yml", ".json", *_NOTES)
_KEY = re.compile(r"""\b([^\W\d]{4,8})["']?\s*[:\N{FULLWIDTH COLON}]""")
_FILE_ARGUMENT = re.compile(r"""[(,]\s*\\?["']([^"'\n]+?\.\w+)[\\:"']""")
_ESCAPE = re.compile(r"\\\\|(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})")
# What we wrote earlier, unless someone has put claims in it, or what the shell has just emptied.
_OUR_OUTPUT = re.compile(
    r'\s*\{\s*"format":\s*"blackwell-exact'
    r"|## Audit\n\n\d+ proved(?!.*(?:```|~~~)[ {.]*claim)|\Z",
    re.DOTALL | re.IGNORECASE,
)


def audit(
    *paths: Place | Iterable[Place],
    select: str | Iterable[str] = (),
    jobs: int | None = None,
    time_limit: float | None = None,
    scheduler: str | None = None,
    allow_data: Place | Iterable[Place] = (),
    progress: Progress | None = None,
) -> Audit:
    """Judge every claim in some claim files, Markdown notes and folders.

    Each claim is proved, refuted, left open, taken as cited, or found to be in error. This is
    what `blackwell audit` calls. Ctrl-C returns the outcomes so far.

    Parameters
    ----------
    *paths
        Files and folders, or lists of them. Folders are read with all that is under them.
    select
        Judge only the claims whose ids match one of these patterns, such as "bsc-*".
    jobs
        The number of processes. By default there is one for a short audit, and one for each core
        once the audit proves longer.
    time_limit
        A claim still running after this many seconds is open. The default is 600, and 0 sets no
        limit.
    scheduler
        The address of a Dask scheduler, to judge the claims on its cluster.
    allow_data
        Folders from which claims may read tables, besides the audited ones.
    progress
        A function to call with the step, the number of claims judged and the number read.

    Returns
    -------
    Audit
        The outcomes in file order, which `result[id]` also finds by id. It is true when every
        claim came out as expected.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     text = "claims:\\n- id: coin\\n  check: risk(bsc(1/4)) == 1/4"
    ...     _ = Path(folder, "note.yaml").write_text(text)
    ...     result = bx.audit(folder)
    >>> bool(result), result["coin"].verdict
    (True, 'proved')
    """
    places = [Path(path) for given in paths for path in _listed(given)]
    batch, result = Batch(jobs, time_limit, progress or silent), Audit([])
    files = claim_files(places, map(Path, _listed(allow_data)), result.skipped)
    patterns = _listed(select)
    try:
        with rare_collections():
            wanted = _selected(files, patterns) if patterns else files
            batch.run(_kept(wanted, result.sources), scheduler)
    except KeyboardInterrupt:
        result.interrupted = True
    result.outcomes = batch.outcomes()
    if not (result.outcomes or result.interrupted):
        raise InputError(
            f"no claims found in {', '.join(map(str, places))}; a claim file has a list under "
            "'claims:', and a note has a fence tagged claims"
        )
    return result


def audit_text(
    text: str, folder: Place = ".", name: str = "<text>", time_limit: float = TIME_LIMIT
) -> Audit:
    """Judge the claims in a text, which is written as a claim file is.

    Parameters
    ----------
    text
        YAML or JSON, with a list under `claims`.
    folder
        Where the tables that the claims read lie. They may read nothing outside it.
    name
        What reports call the text, in place of a file's name.
    time_limit
        A claim still running after this many seconds is open. The claims are judged in this
        process, so a solver's call is not cut short.

    Returns
    -------
    Audit
        The outcomes, as `audit` gives them.

    Examples
    --------
    >>> import blackwell_exact as bx
    >>> result = bx.audit_text('''
    ... claims:
    ...   - id: noise-helps
    ...     check: risk(bsc(1/4)) < risk(bsc(1/10))
    ...     expect: refuted
    ... ''')
    >>> result["noise-helps"].headline()
    '<text>:3  noise-helps  REFUTED, as expected (this instance)'
    >>> result["noise-helps"].explanation[1:]
    ('the left side is 1/4', 'the right side is 1/10')
    """
    root = Path(folder).resolve()
    pieces = list(read_claims(text, name, Access(root, (root,))))
    with closing(Judge(time_limit)) as here:
        return Audit([x for piece in pieces for x in here.judge(piece)], sources=pieces)


def _kept(files: Iterable[ClaimFile], sources: list[ClaimFile]) -> Iterator[ClaimFile]:
    for file in files:
        sources.append(file)
        yield file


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


def claim_files(
    paths: Iterable[Path], allow_data: Iterable[Path], skipped: list[str]
) -> Iterator[ClaimFile]:
    """Each file once, in order. A folder's other YAML and JSON files are listed in `skipped`."""
    allowed = [folder.resolve() for folder in allow_data]
    found: dict[str, tuple[Path, Path, bool]] = {}
    for path in paths:
        if not os.path.exists(path):
            raise InputError(f"{path}: no such file or folder")
        in_folder = path.is_dir()
        root = (path if in_folder else path.parent).resolve()
        note_input(path)
        for file in _files_under(path) if in_folder else [path]:
            found.setdefault(os.path.realpath(file), (file, root, in_folder))
    for file, *_ in found.values() if replaces_files() else ():
        with suppress(InputError):  # refuse before any work, and for claims that are never reached
            for name in set(_FILE_ARGUMENT.findall(_text_of(file))):
                note_input(file.parent / name)
    for file, root, in_folder in found.values():
        access = Access(file.parent.resolve(), (root, *allowed))
        yield from _read(file, access, skipped if in_folder else None)


def _files_under(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: {error.strerror}")

    files = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        files += [Path(parent, x) for x in names if x.lower().endswith(_SUFFIXES) and x[0] != "."]
    return sorted(files)


def _text_of(file: Path) -> str:
    """A file that we wrote may be written again, and any other is an input."""
    text = None
    try:
        with not_as_input():
            return (text := read_text(file))
    finally:
        if text is None or not _OUR_OUTPUT.match(text):
            note_input(file)


def _read(file: Path, access: Access, skipped: list[str] | None) -> Iterator[ClaimFile]:
    is_note = file.suffix.lower() in _NOTES
    try:
        text = _text_of(file)
        if skipped is not None and (_OUR_OUTPUT.match(text) or not (is_note or _has_keys(text))):
            skipped.append(str(file))
            return
        limits.at_most(CHARACTERS, len(text), "characters in a claim file")
    except InputError as error:
        yield ClaimFile(access, [], [unreadable(str(file), error)])
    else:
        if file.suffix.lower() == ".json":
            text = _ESCAPE.sub(_joined, text)
        yield from read_claims(text, str(file), access, is_note)


def _joined(match: re.Match[str]) -> str:
    """JSON spells a character such as an emoji as two escapes, which YAML does not allow."""
    return str(json.loads(f'"{match[1]}"')) if match[1] else match[0]


def _has_keys(text: str) -> bool:
    """A near miss counts, so that the reader names the mistake."""
    return any(_is_claim_key(match[1].lower()) for match in _KEY.finditer(text))


@lru_cache
def _is_claim_key(key: str) -> bool:
    if key in ("claims", "check", "cited"):
        return True
    from difflib import get_close_matches

    return bool(get_close_matches(key, ["claims"], cutoff=0.82))  # "calims", but not "aims"
