"""The one way that files are written, which never lets a command write over what it has read.

Python reports each file that it opens, so no reader and no command has to remember to check.
"""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from blackwell_exact.errors import InputError

Place = str | os.PathLike[str]
Identity = tuple[int, int]  # of a file, under whatever name or link

_inputs: set[Identity] = set()
_outputs: dict[Identity, Place] | None = None  # those that exist; None outside a command
_COUNTED = ContextVar("counted", default=True)


class Overwriting(BaseException):
    """No InputError, which a reader or a claim would take for a fault of its own, and go on."""


def write_atomically(path: Place, content: str | bytes) -> None:
    """Leave the old file or the whole new one, never a part."""
    file = Path(os.path.realpath(path))
    if os.path.lexists(file) and not os.path.isfile(file):
        raise InputError(f"cannot write {path}: it is not a plain file")
    if _identity(file) in _inputs:
        raise InputError(_refusal(path))
    draft = file.with_name(f".{os.urandom(8).hex()}.part")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.touch()
            with suppress(OSError):  # a private file stays private
                shutil.copymode(file, draft)
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def protect_inputs(outputs: Sequence[Place]) -> None:
    """From now on, refuse to write a file that was read, and to read one of these outputs."""
    global _outputs
    if len(set(map(os.path.realpath, outputs))) < len(outputs):
        raise InputError("two options name the same file to write; give each its own")
    _outputs = {identity: path for path in outputs if (identity := _identity(path))}
    on_reading(note_input)


def on_reading(report: Callable[[str], None]) -> None:
    """Report each file that this process opens to read, for as long as it lives."""

    def hook(event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and _COUNTED.get():
            path, _, flags = details
            if not (isinstance(path, int) or flags & os.O_WRONLY):
                report(os.fsdecode(path))

    sys.addaudithook(hook)


def note_input(path: Place) -> None:
    if _outputs is not None and (identity := _identity(path)):
        _inputs.add(identity)
        if identity in _outputs:
            raise Overwriting(_refusal(_outputs[identity]))


def replaces_files() -> bool:
    return bool(_outputs)


@contextmanager
def not_as_input() -> Iterator[None]:
    """For a look at files that may be our own earlier output."""
    token = _COUNTED.set(False)
    try:
        yield
    finally:
        _COUNTED.reset(token)


def _identity(path: Place) -> Identity | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino


def _refusal(path: Place) -> str:
    return f"{path} is one of the files that this command reads; name another file to write"
