"""`blackwell audit`: judge the claims in files, notes and folders."""

from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

import typer

from blackwell_exact.budget import TIME_LIMIT
from blackwell_exact.cli.options import AllowData, progress_bar
from blackwell_exact.disk import not_as_input, write_atomically
from blackwell_exact.errors import InputError
from blackwell_exact.kernel.reading import read_text


def _option(help: str, metavar: str | None = None, *names: str) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, show_default=False)


def _print_schema(wanted: bool) -> None:
    if wanted:
        print(read_text(Path(__file__).parents[1] / "claims" / "schema.json"), end="")
        raise typer.Exit


def audit(
    paths: Annotated[list[Path], typer.Argument(help="Claim files, Markdown notes, or folders.")],
    json: Annotated[bool, _option("Print the report as JSON.", None, "--json")] = False,
    verbose: Annotated[
        bool, _option("List and explain every claim.", None, "--verbose", "-v")
    ] = False,
    quiet: Annotated[bool, _option("Show only the unexpected.", None, "--quiet", "-q")] = False,
    select: Annotated[
        list[str] | None, _option("Judge only these ids; * matches.", "ID", "--select", "-k")
    ] = None,
    jobs: Annotated[
        int | None, _option("Processes (default: all cores).", "N", "--jobs", "-j")
    ] = None,
    time_limit: Annotated[
        float | None, _option(f"For each claim (default: {TIME_LIMIT:g}; 0: none).", "SECONDS")
    ] = None,
    scheduler: Annotated[str | None, _option("Run on this Dask cluster.", "ADDRESS")] = None,
    allow_data: AllowData = None,
    since: Annotated[Path | None, _option("Show changes from a --json report.", "FILE")] = None,
    certificates: Annotated[Path | None, _option("Save each certificate here.", "DIR")] = None,
    markdown: Annotated[Path | None, _option("Write a Markdown report.", "FILE")] = None,
    junit: Annotated[Path | None, _option("Write JUnit XML.", "FILE")] = None,
    html: Annotated[Path | None, _option("Write one self-contained page.", "FILE")] = None,
    latex: Annotated[Path | None, _option("Write a section for a paper.", "FILE")] = None,
    plot: Annotated[Path | None, _option("Save pictures here.", "DIR")] = None,
    progress: Annotated[bool | None, _option("Show progress (default: on a terminal).")] = None,
    schema: Annotated[
        bool,
        typer.Option(
            "--schema",
            help="Print claim files' JSON Schema.",
            callback=_print_schema,
            is_eager=True,
        ),
    ] = False,
) -> None:
    """Prove or refute the claims in files, notes and folders.

    One file gets a line for each claim, and several files get a line each.
    The exit status is 0 if all is as expected, 1 for a verdict against an
    expect, 2 for bad input, and 3 for an open claim.
    """
    from blackwell_exact.claims.audit import audit as judge
    from blackwell_exact.reports import json_report, text

    if latex:
        _refuse_other_text(latex)
    earlier = json_report.read_report(since) if since else None
    with progress_bar(progress) as advance:
        result = judge(
            paths,
            select=select or (),
            jobs=jobs,
            time_limit=time_limit,
            scheduler=scheduler,
            allow_data=allow_data or (),
            progress=advance,
        )
    partial = bool(select) or result.interrupted
    changed = None if earlier is None else json_report.changes(earlier, result, partial)
    with not_as_input(), ExitStack() as outputs:  # one that fails does not cost the others
        if plot:
            from blackwell_exact.reports.pictures.claims import save_audit_plots

            outputs.callback(save_audit_plots, result, plot)
        reports = {"markdown": markdown, "junit": junit, "html": html, "latex": latex}
        for form, file in reports.items():
            if file:
                outputs.callback(_write_report, result, form, file)
        if certificates:
            from blackwell_exact.claims.certificates import save_all

            outputs.callback(save_all, result, certificates)
        if json:
            print(json_report.render(result, verbose, changed), end="")
        else:
            print(text.render(result, verbose, quiet, bool(select)), end="")
            if changed is not None:
                print(f"\n{len(changed)} changed since {since}", *changed, sep="\n    ")
    raise typer.Exit(130 if result.interrupted else result.exit_status)


def _refuse_other_text(file: Path) -> None:
    """The file may be the paper itself, or a claim file after what was taken for a switch."""
    from blackwell_exact.reports.latex import FIRST_LINE

    with not_as_input(), suppress(OSError):
        start = file.read_bytes()[: len(FIRST_LINE)] if file.is_file() else b""
        if start not in (b"", FIRST_LINE.encode()):
            raise InputError(
                f"--latex would replace {file}, which is not an earlier audit; name a new file"
            )


def _write_report(result: Any, form: str, file: Path) -> None:
    module = import_module(f"blackwell_exact.reports.{'latex' if form == 'latex' else 'documents'}")
    write_atomically(file, getattr(module, f"render_{form}")(result))
