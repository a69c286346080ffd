"""A sheet of an .xlsx workbook as rows of cells."""

import re
import warnings
import zipfile
from contextlib import closing
from datetime import date, time, timedelta
from itertools import chain
from pathlib import Path
from typing import Any

from openpyxl import load_workbook

from blackwell_exact.errors import InputError, suggestion
from blackwell_exact.files.tables.grid import Grid, spelt
from blackwell_exact.kernel import limits

WORKBOOK_BYTES = 50_000_000  # once unzipped
WORKBOOK_TAGS = 2_000_000  # of its XML, about four for a filled cell
WORKBOOK_CELLS = 2_000_000  # empty ones included


def xlsx_grid(path: Path, sheet: str | None) -> Grid:
    try:
        if path.exists() and not path.is_file():
            raise InputError("not a plain file")
        has_formulas, stale = _inspect(path)
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            with _opened(path, data_only=True) as book:
                title, grid = _chosen_sheet(book, sheet)
                if has_formulas:
                    with _opened(path, data_only=False) as formulas:
                        _refuse_uncalculated(book[title], formulas[title], stale)
            return grid
    except InputError:
        raise
    except Exception as error:  # a damaged workbook can raise nearly anything inside openpyxl
        cause = getattr(error, "strerror", None) or f"not an .xlsx workbook ({str(error)[:120]})"
        raise InputError(cause) from None


def _opened(path: Path, data_only: bool) -> closing[Any]:
    return closing(load_workbook(path, read_only=True, data_only=data_only, keep_links=False))


def _inspect(path: Path) -> tuple[bool, bool]:
    """Are there formulas, and is their calculation left to the next reader? Refuses bombs."""
    has_formulas = stale = False
    with zipfile.ZipFile(path) as archive:
        members, tags = archive.infolist(), 0
        unzipped = sum(member.file_size for member in members)
        limits.at_most(WORKBOOK_BYTES, unzipped, "bytes in the unzipped workbook")
        for member in members:
            with archive.open(member) as stream:
                part = stream.read(member.file_size + 1)  # the declared size may be false
            tags += part.count(b"<")
            limits.at_most(WORKBOOK_TAGS, tags, "XML tags in the workbook")
            if b"<!ENTITY" in part.replace(b"\0", b""):
                raise InputError("the workbook defines XML entities, which spreadsheets never do")
            has_formulas |= bool(re.search(rb"[<:]f[ >]", part))
            stale |= bool(re.search(rb'fullCalcOnLoad="(1|true)"', part))
    return has_formulas, stale


def _refuse_uncalculated(values: Any, formulas: Any, stale: bool) -> None:
    """A library that writes a formula saves nothing as its value, or a 0."""
    formulas.reset_dimensions()
    for saved, written in zip(chain.from_iterable(values), chain.from_iterable(formulas)):
        blank = saved.value is None and saved.data_type == "n"
        if written.data_type == "f" and (blank or (stale and saved.value == 0)):
            raise InputError(
                f"the formula in {written.coordinate} was never calculated; open the workbook in "
                "a spreadsheet program, recalculate and save it, or write values"
            )


def _chosen_sheet(book: Any, name: str | None) -> tuple[str, Grid]:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    listed = ", ".join(map(repr, sheets))
    if name is not None and name not in sheets:
        raise InputError(f"no sheet {name!r} among {listed}{suggestion(name, sheets)}")
    visible = [title for title, sheet in sheets.items() if sheet.sheet_state == "visible"]
    cells = 0
    for title in visible if name is None else [name]:
        grid, width = Grid([], [], "row"), 0
        sheets[title].reset_dimensions()  # some programs record them wrongly
        for line, values in enumerate(sheets[title].iter_rows(values_only=True), 1):
            if any(row := list(map(_sheet_cell, values))):
                grid.rows.append(row)
                grid.lines.append(line)
            width, cells = max(width, len(row)), cells + len(row) + 1
            limits.at_most(WORKBOOK_CELLS, max(cells, width * len(grid.rows)), "cells")
        grid.rows = [row + [""] * (width - len(row)) for row in grid.rows]
        if name is not None or len(visible) == 1:
            return title, grid
        if any(sum(map(bool, row)) > 1 for row in grid.rows):  # not empty, nor a page of prose
            choose = spelt("sheet", "NAME")
            grid.notes.append(f"read sheet {title!r} of {listed}; {choose} picks another")
            return title, grid
    raise InputError(f"found no table; choose among {listed} with {spelt('sheet', 'NAME')}")


def _sheet_cell(value: Any) -> str:
    if isinstance(value, date | time | timedelta):  # what a spreadsheet makes of a typed 1/2
        return f"the date {str(value).removesuffix(' 00:00:00')}"
    return "" if value is None else str(value).strip()
