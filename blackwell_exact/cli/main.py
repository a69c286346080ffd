"""The `blackwell` command. Each subcommand lives in its own module and loads its work on use."""

import io
import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from blackwell_exact.errors import InputError
from blackwell_exact.model.display import printable

COMMANDS = ("compare", "audit", "check", "order", "generate", "bridge", "similarity", "examples")


def main() -> None:
    app = typer.Typer(
        help="Decide Blackwell's order exactly, with certificates that anyone can recheck.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    app.callback()(lambda: None)  # keeps the subcommand's name required when only one is loaded
    for name in [name for name in COMMANDS if name in sys.argv[1:2]] or COMMANDS:
        if find_spec(f"blackwell_exact.cli.{name}"):
            app.command(name)(getattr(import_module(f"blackwell_exact.cli.{name}"), name))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name that the terminal cannot spell
    try:
        app(prog_name="blackwell")
    except InputError as error:
        print(*map(printable, f"error: {error}".split("\n")), sep="\n", file=sys.stderr)
        sys.exit(2)
