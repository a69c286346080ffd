"""Finding and reading the claim files under the paths that a user names."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from blackwell_exact import limits
from blackwell_exact.claims.language.words import Access
from blackwell_exact.claims.reader import ClaimFile, read_claims, unreadable
from blackwell_exact.disk import read_text
from blackwell_exact.errors import InputError

CHARACTERS = 20_000_000  # of a claim file

_NOTES = (".md", ".markdown")
_SUFFIXES = (".yaml", ".yml", ".json", *_NOTES)
_CLAIM_KEY = re.compile(r"""\b(?:claims?|check|cited)["']?\s*:""")
_ESCAPE = re.compile(r"\\\\|(\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})")
_OUR_OUTPUT = re.compile(r'\s*\{\s*"format":\s*"blackwell-exact')


def claim_files(
    paths: Iterable[Path], allow_data: Iterable[Path], skipped: list[str]
) -> Iterator[ClaimFile]:
    """Each file once, in order. A folder's other YAML and JSON files are listed in `skipped`."""
    paths, allowed, seen = list(paths), [folder.resolve() for folder in allow_data], set()
    for path in paths:
        if not os.path.exists(path):
            raise InputError(f"{path}: no such file or folder")
    for path in paths:
        in_folder = path.is_dir()
        root = (path if in_folder else path.parent).resolve()
        for file in _files_under(path) if in_folder else [path]:
            if (real := os.path.realpath(file)) not in seen:
                seen.add(real)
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


def _read(file: Path, access: Access, skipped: list[str] | None) -> Iterator[ClaimFile]:
    is_note = file.suffix.lower() in _NOTES
    try:
        text = read_text(file)
        if skipped is not None and not is_note and not _holds_claims(text):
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


def _holds_claims(text: str) -> bool:
    return bool(_CLAIM_KEY.search(text)) and not _OUR_OUTPUT.match(text)
