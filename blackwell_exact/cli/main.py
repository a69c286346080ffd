"""The `blackwell` command. Each subcommand lives in its own module and loads its work on use."""

import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from blackwell_exact.errors import InputError
from blackwell_exact.kernel.numbers import printable

COMMANDS = {  # each with its module
    "compare": "compare",
    "audit": "audit",
    "check": "check",
    "order": "compare",
    "generate": "generate",
    "bridge": "bridge",
    "similarity": "bridge",
    "examples": "generate",
}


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


def main() -> None:
    app = typer.Typer(
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    app.callback()(_options)
    for name in [name for name in COMMANDS if name in sys.argv[1:2]] or COMMANDS:
        app.command(name)(getattr(import_module(f"blackwell_exact.cli.{COMMANDS[name]}"), name))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot spell
    try:
        app(prog_name="blackwell")
    except InputError as error:
        print(*map(printable, f"error: {error}".split("\n")), sep="\n", file=sys.stderr)
        sys.exit(2)
