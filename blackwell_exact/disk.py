"""The one way that files are written."""

import os
from collections.abc import Iterable
from pathlib import Path

from blackwell_exact.errors import InputError


def write_atomically(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Leave the old file or the whole new one, never a part."""
    file = Path(path).resolve()
    if file.exists() and not file.is_file():
        raise InputError(f"cannot write {path}: it is not a plain file")
    draft = file.with_name(f".{os.urandom(8).hex()}.part")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def refuse_overwriting(inputs: Iterable[str | Path], *outputs: Path | None) -> None:
    read = set(map(os.path.realpath, inputs))
    for output in outputs:
        if output is not None and os.path.realpath(output) in read:
            raise InputError(f"{output} is one of the tables or arrays; name another file to write")
