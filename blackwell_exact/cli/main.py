"""The `blackwell` command. Each subcommand lives in its own module and loads its work on use."""

import errno
import gc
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

_EXPERIMENTS, _CLAIMS, _NETWORKS = "Experiments", "Claims", "Trained networks"
COMMANDS = {  # each with its module, and its heading in the help
    "examples": ("generate", _CLAIMS),
    "audit": ("audit", _CLAIMS),
    "words": ("vocabulary", _CLAIMS),
    "check": ("check", _CLAIMS),
    "lean": ("lean", _CLAIMS),
    "compare": ("compare", _EXPERIMENTS),
    "order": ("compare", _EXPERIMENTS),
    "generate": ("generate", _EXPERIMENTS),
    "bridge": ("bridge", _NETWORKS),
    "similarity": ("bridge", _NETWORKS),
}
_FIRST_STEPS = (
    "To start, run `blackwell examples` and then `blackwell audit cases`.\n\n"
    "`blackwell COMMAND --help` explains a command."
)
# No input is ever written over. For these options, the refusal comes as soon as it is read.
_OUTPUTS = ("certificate", "html", "junit", "latex", "markdown", "output", "plot")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(import_module("importlib.metadata").version("blackwell-exact"))
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version)
    ] = False,
) -> None:
    """Decide Blackwell's order exactly, with certificates that anyone can recheck.

    An experiment is a table of probabilities: rows are states, columns signals.
    One dominates another if noise can turn its signal into the other's.
    """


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
        outputs = [options.get(name) for name in _OUTPUTS]
        protect_inputs([each for each in outputs if each and each is not True])  # True is a flag
        command(**options)

    return run


def main() -> None:
    gc.set_threshold(50_000)  # start-up makes many objects and no garbage
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(epilog=_FIRST_STEPS)(_options)
    for name in [name for name in COMMANDS if name in sys.argv[1:2]] or COMMANDS:
        home, heading = COMMANDS[name]
        command = getattr(import_module(f"blackwell_exact.cli.{home}"), name)
        app.command(name, rich_help_panel=heading)(_guarded(command))
    sys.stdout, sys.stderr = _sturdy(sys.stdout), _sturdy(sys.stderr)
    try:
        app(prog_name="blackwell")
    except (InputError, Overwriting) as error:
        _fail(error)
    finally:
        gc.freeze()  # or Python would search every module for garbage on its way out
        print(end="", flush=True)
        if failure := _Redirected.failures.get(1):
            _fail(f"cannot write to standard output: {failure}")


def _fail(reason: object) -> None:
    print(*map(printable, f"error: {reason}".split("\n")), sep="\n", file=sys.stderr)
    sys.exit(2)
