"""The progress bar of a long command."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from blackwell_exact.neural.progress import Progress, silent


@contextmanager
def progress_bar(shown: bool | None) -> Iterator[Progress]:
    """One bar on standard error, for whichever step is running. None shows it on a terminal."""
    if not (sys.stderr.isatty() if shown is None else shown):
        yield silent
        return
    from rich import progress
    from rich.console import Console

    step = progress.TextColumn("{task.description}", markup=False)
    columns = step, progress.BarColumn(), progress.MofNCompleteColumn()
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=console.is_terminal) as bar:
        task = bar.add_task("", total=None)
        yield lambda name, done, total: bar.update(
            task, description=name, completed=done, total=total
        )
