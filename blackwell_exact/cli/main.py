"""The `blackwell` command. Each subcommand lives in its own module and loads its work on use."""

import errno
import io
import sys
from collections.abc import Callable
from functools import wraps
from importlib import import_module
from typing import Annotated, Any, ClassVar

import typer

from blackwell_exact.disk import Overwriting, protect_inputs
from blackwell_exact.errors import InputError
from blackwell_exact.kernel.numbers import printable

COMMANDS = {  # each with its module
    "compare": "compare",
    "audit": "audit",
    "check": "check",
    "lean": "lean",
    "order": "compare",
    "generate": "generate",
    "bridge": "bridge",
    "similarity": "bridge",
    "examples": "generate",
}
# No input is ever written over. For these options, the refusal comes as soon as it is read.
_OUTPUTS = ("certificate", "html", "junit", "markdown", "output", "plot")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(import_module("importlib.metadata").version("blackwell-exact"))
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Decide Blackwell's order exactly, with certificates that anyone can recheck."""


class _Redirected(io.FileIO):
    """A stream whose failure does not cut a command short of the files that it is to write."""

    failures: ClassVar[dict[int, str | None]] = {}  # by descriptor

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # no fault: the reader had enough
                self.failures[self.fileno()] = error.strerror
            return len(data)


def _sturdy(stream: Any) -> Any:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    if not stream.isatty():
        raw = _Redirected(stream.fileno(), "w", closefd=False)
        stream = io.TextIOWrapper(io.BufferedWriter(raw), stream.encoding, line_buffering=True)
    stream.reconfigure(errors="backslashreplace")  # a name that the encoding cannot spell
    return stream


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**options: Any) -> None:
        protect_inputs([options[name] for name in _OUTPUTS if options.get(name)])
        command(**options)

    return run


def main() -> None:
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_options)
    for name in [name for name in COMMANDS if name in sys.argv[1:2]] or COMMANDS:
        module = import_module(f"blackwell_exact.cli.{COMMANDS[name]}")
        app.command(name)(_guarded(getattr(module, name)))
    sys.stdout, sys.stderr = _sturdy(sys.stdout), _sturdy(sys.stderr)
    try:
        app(prog_name="blackwell")
    except (InputError, Overwriting) as error:
        _fail(error)
    finally:
        print(end="", flush=True)
        if failure := _Redirected.failures.get(1):
            _fail(f"cannot write to standard output: {failure}")


def _fail(reason: object) -> None:
    print(*map(printable, f"error: {reason}".split("\n")), sep="\n", file=sys.stderr)
    sys.exit(2)
